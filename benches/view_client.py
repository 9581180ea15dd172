"""Speaks to `gridray view` as its page does, with the standard library alone."""

import base64
import json
import os
import socket
import struct
import threading
from typing import Any
from urllib.parse import urlsplit

Message = dict[str, Any]


class Client:
    """As much of a WebSocket as the viewer uses: whole messages, and short ones to it."""

    def __init__(self, address: str) -> None:
        parts = urlsplit(address)
        self.socket = socket.create_connection((parts.hostname, parts.port or 80), timeout=300)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.reader = self.socket.makefile("rb")
        self.sending = threading.Lock()
        lines = [
            f"GET {parts.path}socket HTTP/1.1",
            f"Host: {parts.netloc}",
            f"Origin: http://{parts.netloc}",
            "Connection: Upgrade",
            "Upgrade: websocket",
            "Sec-WebSocket-Version: 13",
            f"Sec-WebSocket-Key: {base64.b64encode(os.urandom(16)).decode()}",
        ]
        self.socket.sendall("\r\n".join([*lines, "", ""]).encode())
        status = self.reader.readline()
        if b" 101 " not in status:
            raise ConnectionError(status.decode())
        while self.reader.readline().strip():
            pass

    def send(self, **request: Any) -> None:
        text = json.dumps(request).encode()
        short = len(text) < 126
        length = bytes([128 + len(text)]) if short else struct.pack("!BH", 254, len(text))
        with self.sending:
            # A mask of zeros leaves the text as it is.
            self.socket.sendall(b"\x81" + length + bytes(4) + text)

    def receive(self) -> Message:
        """The next message's JSON, with its whole length as `bytes`. An error is raised."""
        _, length = self.reader.read(2)
        if length >= 126:
            length = int.from_bytes(self.reader.read(2 if length == 126 else 8), "big")
        data = self.reader.read(length)
        end = data.find(b"\n")
        message: Message = json.loads(data if end < 0 else data[:end])
        if message["type"] == "error" and message["message"]:
            raise RuntimeError(message["message"])
        return {**message, "bytes": length}

    def wait_for(self, kind: str) -> Message:
        while (message := self.receive())["type"] != kind:
            pass
        return message
