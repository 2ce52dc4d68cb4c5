"""libkarst, inside the karst command, against a relay that spoils a real server's replies."""

import json
import socket
import threading

import pytest
from harness import PATIENCE, PREAMBLE, frame, karst, pb, read_frame


def relay(listener, upstream, spoil):
    client, _ = listener.accept()
    with client, client.makefile("rb") as stream:
        upstream.socket.sendall(stream.read(len(PREAMBLE)))
        while body := read_frame(stream):
            upstream.socket.sendall(frame(body))
            for reply in upstream.until_end(pb.Request.FromString(body).id):
                sent = spoil(reply) if reply.HasField("tile") else frame(reply)
                if sent is None:
                    return
                try:
                    client.sendall(sent)
                except ConnectionError:
                    return


def altered(**fields):
    def spoil(reply):
        for name, value in fields.items():
            setattr(reply.tile, name, value)
        return frame(reply)
    return spoil


@pytest.mark.parametrize("spoil, code", [
    (frame, None),
    (altered(hash=bytes(16)), "bad_tile"),
    (altered(data=b"no zstd frame"), "bad_tile"),
    (altered(size=2**32 - 1), "bad_tile"),
    (altered(index=7), "bad_frame"),
    (altered(x=7), "bad_frame"),
    (lambda reply: b"", "bad_frame"),
    (lambda reply: frame(b"\xff" * 9), "bad_frame"),
    (lambda reply: b"\xff" * 4, "too_large"),
    (lambda reply: None, "connection"),
], ids=["whole", "hash", "data", "size", "index", "key", "skipped", "garbage", "long", "closed"])
def test_a_spoiled_reply_is_an_error(server, spoil, code):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE)
        thread = threading.Thread(target=relay, args=(listener, server.link(greet=False), spoil))
        thread.start()
        address = "%s:%d" % listener.getsockname()
        result = karst("tile", "noise", 0, 0, 0, 0, "--json", "--server", address)
        thread.join()
    assert json.loads(result.stdout).get("error", {}).get("code") == code
    assert (result.returncode == 0) == (code is None)


def test_a_silent_server_is_given_up():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = "%s:%d" % listener.getsockname()
        result = karst("world", "list", "--json", "--timeout", 1, "--server", address)
    assert (result.returncode, json.loads(result.stdout)["error"]["code"]) == (3, "timeout")
