"""Sends made-up clicks to a server, a little out of order and some of them twice.

Usage: send_clicks.py HOST:PORT SECONDS
"""
import http.client
import json
import random
import sys
import time
import uuid


def click() -> str:
    return json.dumps({
        "click_id": uuid.uuid4().hex,
        "ad_id": random.choice([1, 1, 1, 2, 2, 3]),
        "cost": random.randint(1, 300) / 100,
        "ts": int((time.time() - random.uniform(0, 0.8)) * 1000),
    })


def main(address: str, seconds: float) -> None:
    connection = http.client.HTTPConnection(address)
    accepted = duplicates = 0
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        clicks = [click() for _ in range(200)]
        connection.request("POST", "/v1/streams/clicks", "\n".join(clicks + random.sample(clicks, 4)))
        reply = json.load(connection.getresponse())
        if "error" in reply:
            sys.exit(reply["error"]["message"])
        accepted += reply["accepted"]
        duplicates += reply["duplicates"]
        time.sleep(0.1)
    print(f"\nThe server accepted {accepted} clicks and dropped {duplicates} duplicates.")


if __name__ == "__main__":
    main(sys.argv[1], float(sys.argv[2]))
