"""Prints a view's rows and then its changes, until the server stops. Needs python3-websocket.

Usage: watch.py HOST:PORT VIEW
"""
import json
import sys

import websocket


def main(address: str, view: str) -> None:
    socket = websocket.create_connection(f"ws://{address}/v1/ws")
    socket.send(json.dumps({"type": "subscribe", "id": "a", "view": view}))
    while text := socket.recv():
        message = json.loads(text)
        if message["type"] == "error":
            sys.exit(message["error"]["message"])
        if message.get("watermark"):
            print("watermark", message["watermark"])
        for change in message.get("changes", []):
            print(" ", change["op"], json.dumps(change.get("row", change["key"])), flush=True)


if __name__ == "__main__":
    try:
        main(sys.argv[1], sys.argv[2])
    except (KeyboardInterrupt, ConnectionResetError, websocket.WebSocketConnectionClosedException):
        pass
