"""Serves the page, and signs a token for the shop of whoever is signed in. No row passes through it."""
import argparse
import os
import secrets
import ssl
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import urlsplit

import jwt

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--weir", default="https://127.0.0.1:7878", help="where browsers find Weir")
parser.add_argument("--port", type=int, default=8443)
parser.add_argument("--cert", default="cert.pem")
parser.add_argument("--key", default="key.pem")
parser.add_argument("--lifetime", type=int, default=300, help="of a token, in seconds")
options = parser.parse_args()

SIGNING_KEY = os.environ["WEIR_SIGNING_KEY"]
FILES = {"/": ("index.html", "text/html"), "/page.js": ("page.js", "text/javascript")}
# This stands for your own sign-in. The shop must never come from something that the browser can choose.
SHOP_OF_LOGIN = {secrets.token_hex(16): shop for shop in ("north", "south")}


def token_for(shop: str) -> str:
    own_rows = {"shop": shop}
    claims = {"exp": int(time.time()) + options.lifetime, "read": {"takings": own_rows}, "send": {"sales": own_rows}}
    return jwt.encode(claims, SIGNING_KEY, "HS256")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        path = urlsplit(self.path).path
        if path in FILES:
            name, kind = FILES[path]
            self.reply(Path(__file__).with_name(name).read_text().replace("https://127.0.0.1:7878", options.weir), kind)
        elif path == "/token" and (shop := SHOP_OF_LOGIN.get(self.headers.get("Login", ""))):
            self.reply(token_for(shop), "text/plain")
        else:
            self.send_error(403)

    def reply(self, text: str, kind: str) -> None:
        self.send_response(200)
        self.send_header("Content-Type", f"{kind}; charset=utf-8")
        self.send_header("Cache-Control", "no-store")
        self.end_headers()
        self.wfile.write(text.encode())


tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
tls.load_cert_chain(options.cert, options.key)
server = ThreadingHTTPServer(("127.0.0.1", options.port), Handler)
server.socket = tls.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
for login, name in SHOP_OF_LOGIN.items():
    print(f"{name}: https://127.0.0.1:{server.server_port}/#{login}", flush=True)
server.serve_forever()
