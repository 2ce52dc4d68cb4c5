"""HTTP and WebSocket as bytes, for tests of what client libraries will not send."""

import http.client
import io
import json
import socket
import ssl
import struct

from harness import PATIENCE, pb, read_frame

HOST = "Host: localhost"
DIG = json.dumps({"strokes": [{"op": "dig", "center": [0, 0, 900], "radius": 1}]}).encode()
EDITS = "/v1/worlds/demo/edits"
# The key and its answer are the example of RFC 6455.
HANDSHAKE = ["Connection: keep-alive, Upgrade", "Upgrade: WebSocket", "Sec-WebSocket-Version: 13",
             "Sec-WebSocket-Key: dGhlIHNhbXBsZSBub25jZQ=="]
ACCEPT = "s3pPLMBiTxaQ9kYGzzhZRbK+xOo="
CONTINUATION, TEXT, BINARY, CLOSE, PING, PONG = 0, 1, 2, 8, 9, 10


def lines(*texts):
    return "".join(f"{text}\r\n" for text in [*texts, ""]).encode("latin-1")


def request(target="/healthz", *headers, method=None, body=None):
    length = [] if body is None else [f"Content-Length: {len(body)}"]
    method = method or ("GET" if body is None else "POST")
    return lines(f"{method} {target} HTTP/1.1", HOST, *headers, *length) + (body or b"")


def chunked(target, pieces, *headers, method="POST", trailers=(), extension=b""):
    chunks = b"".join(b"%X%s\r\n%s\r\n" % (len(piece), extension, piece) for piece in pieces)
    head = request(target, "Transfer-Encoding: chunked", *headers, method=method)
    return head + chunks + b"0\r\n" + lines(*trailers)


class Raw:
    """One connection. With a certificate to trust, it is TLS."""

    def __init__(self, port, certificate=None, receive_buffer=None):
        self.socket = socket.socket()
        self.socket.settimeout(PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if receive_buffer:
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer)
        self.socket.connect(("127.0.0.1", port))
        if certificate:
            self.socket = ssl.create_default_context(cafile=certificate).wrap_socket(
                self.socket, server_hostname="127.0.0.1", suppress_ragged_eofs=False)
        self.stream = self.socket.makefile("rb")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        self.stream.close()
        self.socket.close()

    def send(self, *pieces):
        self.socket.sendall(b"".join(pieces))
        return self

    def half_close(self):
        socket.socket.shutdown(self.socket, socket.SHUT_WR)

    def reply(self, to_head=False):
        """The next response's headers, with its `status` and `body`."""
        version, status, _ = self.stream.readline().split(b" ", 2)
        reply = http.client.parse_headers(self.stream)
        reply.status = int(status)
        size = 0 if to_head else int(reply.get("Content-Length", 0))
        reply.body = self.stream.read(size)
        assert version == b"HTTP/1.1" and len(reply.body) == size
        assert len(set(reply.keys())) == len(reply) and ("Date" in reply or reply.status == 100)
        return reply

    def has_ended(self):
        return self.stream.read() == b""

    def flood(self, data, most=1 << 28):
        """Sends `data` over and over until the server stops taking it, and gives how many bytes."""
        self.socket.settimeout(0.5)
        sent = 0
        try:
            while sent < most:
                sent += self.socket.send(data[sent % len(data):])
        except TimeoutError:
            pass
        self.socket.settimeout(PATIENCE)
        return sent


def error_of(reply):
    return json.loads(reply.body)["error"]


def ws_frame(opcode, payload=b"", final=True, mask=b"mask", flags=0):
    size, masked = len(payload), 0x80 * bool(mask)
    length = (bytes([masked | size]) if size < 126 else
              struct.pack(">BH", masked | 126, size) if size < 65536 else
              struct.pack(">BQ", masked | 127, size))
    if mask:
        payload = bytes(byte ^ mask[at % 4] for at, byte in enumerate(payload))
    return bytes([0x80 * final | flags | opcode]) + length + mask + payload


class WebSocket(Raw):
    def open(self, *early, query=""):
        reply = self.send(request(f"/v1/socket{query}", *HANDSHAKE), *early).reply()
        assert (reply.status, reply["Sec-WebSocket-Accept"]) == (101, ACCEPT)
        return self

    def frame(self):
        """The next frame's opcode and payload."""
        first, size = self.stream.read(2)
        assert first >> 4 == 8 and size < 128
        if size >= 126:
            least, size = (126, 65536)[size - 126], int.from_bytes(
                self.stream.read((2, 8)[size - 126]), "big")
            assert size >= least
        return first & 15, self.stream.read(size)

    def close_code(self):
        """Reads to the end. The replies that came before the Close are left in `replies`."""
        self.replies = []
        while (frame := self.frame())[0] != CLOSE:
            assert frame[0] == BINARY
            self.replies += replies_in(frame[1])
        assert self.has_ended()
        return int.from_bytes(frame[1][:2], "big")


def replies_in(message):
    stream = io.BytesIO(message)
    return [pb.Reply.FromString(body) for body in iter(lambda: read_frame(stream), None)]
