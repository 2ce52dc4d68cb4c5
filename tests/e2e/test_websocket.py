"""WebSocket's handshake, frames and closing, as bytes."""

import random
import struct
import time

import pytest
from harness import FULL, content_of, cube, frame, hash_of, pb, wait_until
from raw_http import (BINARY, CLOSE, CONTINUATION, DIG, EDITS, HANDSHAKE, PING, PONG, TEXT, Raw,
                      WebSocket, replies_in, request, ws_frame)
from securing import certify


def hello(token=""):
    return frame(pb.Request(id=1, hello=pb.Hello(min_version=1, max_version=1,
                                                 token=token.encode())))


def greeted(server, token="", **options):
    web = WebSocket(server.http_port, **options).open(ws_frame(BINARY, hello(token)))
    assert replies_in(web.frame()[1])[0].HasField("welcome")
    return web


def bricks(number, keys):
    wants = [pb.TileWant(lod=lod, x=x, y=y, z=z) for lod, x, y, z in keys]
    return frame(pb.Request(id=number, get_tiles=pb.GetTiles(
        world="demo", product=pb.PRODUCT_DENSITY, tiles=wants)))


@pytest.mark.parametrize("has_tls", [False, True], ids=["plain", "tls"])
def test_messages_may_be_fragmented_and_cut_anywhere(start, tmp_path, has_tls):
    certificate, flags = certify(tmp_path) if has_tls else (None, [])
    server, chance = start(*flags), random.Random(6455)
    for _ in range(300 if FULL else 20):
        count = chance.randrange(1, 9)
        padded = [pb.Request(id=2 + n, open_world=pb.OpenWorld(
            name="n" * chance.choice([1, 100, 300, 70000]))) for n in range(count)]
        left = hello() + b"".join(map(frame, padded)) + bricks(99, cube(2))
        data, pings, opcode = b"", [], BINARY
        while left or opcode == CONTINUATION:
            size, final = chance.choice([0, 1, 125, 126, 5000, 65535, 65536]), chance.random() < 0.5
            data += ws_frame(opcode, left[:size], final, chance.randbytes(4))
            left, opcode = left[size:], BINARY if final else CONTINUATION
            if chance.random() < 0.3:
                pings.append(chance.randbytes(chance.choice([0, 9, 125])))
                data += ws_frame(PING, pings[-1]) + ws_frame(PONG, b"unasked")
        with WebSocket(server.http_port, certificate).open() as web:
            while data:
                size = chance.choice([1, 2, 7, 4096, 100000])
                web.send(data[:size])
                data = data[size:]
                time.sleep(chance.choice([0, 0.001]))
            replies, pongs = [], []
            while len(replies) < 1 + count + 9 or len(pongs) < len(pings):
                opcode, payload = web.frame()
                pongs += [payload] * (opcode == PONG)
                replies += replies_in(payload) if opcode == BINARY else []
            assert pongs == pings
            assert [reply.id for reply in replies] == [*range(1, count + 2), *[99] * 9]
            assert all(hash_of(content_of(each.tile)) == each.tile.hash for each in replies[-9:-1])
            assert web.send(ws_frame(CLOSE, b"\x03\xe8bye")).close_code() == 1000


FAULTS = {
    "unmasked": (1002, ws_frame(BINARY, b"x", mask=b"")),
    "reserved bit": (1002, ws_frame(BINARY, b"x", flags=0x40)),
    "unknown opcode": (1002, ws_frame(3)),
    "stray continuation": (1002, ws_frame(CONTINUATION, b"x")),
    "message within a message": (1002, ws_frame(BINARY, final=False) + ws_frame(BINARY)),
    "fragmented ping": (1002, ws_frame(PING, final=False)),
    "long ping": (1002, ws_frame(PING, bytes(126))),
    "padded length": (1002, b"\x82\xfe\0\1maskx"),
    "half a code": (1002, ws_frame(CLOSE, b"\x03")),
    "reserved code": (1002, ws_frame(CLOSE, struct.pack(">H", 1005))),
    "reason that is not UTF-8": (1007, ws_frame(CLOSE, b"\x03\xe8\xff")),
    "text": (1003, ws_frame(TEXT, b"hello")),
    "huge message": (1009, b"\x82\xff" + struct.pack(">Q", 1 << 40) + b"maskx"),
    "huge request": (1009, ws_frame(BINARY, b"\xff\xff\xff\x7f")),
    "malformed request": (1002, ws_frame(BINARY, b"\1\0\0\0\xff")),
    "the client's own code": (4000, ws_frame(CLOSE, struct.pack(">H", 4000))),
    "no code": (0, ws_frame(CLOSE)),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_gets_its_close_code_and_nothing_after_it_is_served(server, name):
    code, data = FAULTS[name]
    ping = ws_frame(BINARY, frame(pb.Request(id=2, ping=pb.Ping())))
    with greeted(server) as web:
        assert web.send(data, ping).close_code() == code
        assert all(reply.id == 0 and reply.error.message for reply in web.replies)


def test_the_server_says_why_it_ends_a_session(start_guarded, signer):
    server = start_guarded("--hello-seconds", 1, "--idle-seconds", 2, "--max-connections", 4)
    silent, stranger, halved = (WebSocket(server.http_port).open() for _ in range(3))
    idle, excess = greeted(server, signer.token()), WebSocket(server.http_port).open()
    stranger.send(ws_frame(BINARY, hello()))
    halved.half_close()
    for web, code, words in [(excess, 1008, "max_connections"), (stranger, 1008, "token"),
                             (halved, 1002, ""), (silent, 1002, "hello_seconds"),
                             (idle, 1008, "idle_seconds")]:
        with web:
            assert web.close_code() == code
            assert words in "".join(reply.error.message for reply in web.replies)


@pytest.mark.parametrize("drain_seconds", [0, 600])
def test_a_server_that_stops_is_going_away(start, drain_seconds):
    server = start("--drain-seconds", drain_seconds)
    with greeted(server) as web:
        server.process.terminate()
        assert web.close_code() == 1001 and web.replies[-1].error.code == pb.ERROR_UNAVAILABLE
    assert server.process.wait() == 0


def test_a_client_that_never_reads_is_held_up_and_then_let_go(start):
    server = start()
    with greeted(server, receive_buffer=4096) as web:
        assert web.flood(ws_frame(PING, bytes(125)) * 500) < 1 << 25
    with greeted(server, receive_buffer=4096) as web:
        web.send(ws_frame(BINARY, bricks(2, cube(16))))
        wait_until(lambda: server.metric("tiles_generated_total") > 8)
        web.send(ws_frame(CLOSE))
        wait_until(lambda: server.metric("http_connections") == 1)
        assert server.metric("tiles_generated_total") < 2048


def test_catching_up_with_pongs_earns_no_more_time_for_the_hello(start):
    server, count = start("--hello-seconds", 1), 1000
    with WebSocket(server.http_port, receive_buffer=4096).open() as web:
        def is_ended():
            """The pongs overfill the socket, and then all of them are read."""
            web.send(ws_frame(PING, bytes(125)) * count)
            time.sleep(0.05)
            return any(web.frame()[0] == CLOSE for _ in range(count))

        wait_until(is_ended)


def test_news_for_a_client_that_has_closed_does_not_keep_its_connection(start):
    server = start()
    view = pb.OpenView(world="demo", anchors=pb.Anchors(anchors=[pb.Anchor(radius=8)]))
    with greeted(server, receive_buffer=4096) as web:
        web.send(ws_frame(BINARY, frame(pb.Request(id=2, open_view=view)) + bricks(3, cube(16))))
        wait_until(lambda: server.metric("views") == 1
                   and server.metric("tiles_generated_total") > 8)
        time.sleep(0.5)  # The socket fills, so that the server cannot answer the Close.
        web.send(ws_frame(CLOSE))
        wait_until(lambda: server.json("POST", EDITS, DIG) and server.metric("views") == 0)


@pytest.mark.parametrize("path, changes, status", [
    ("/v1/socket?any=1", {}, 101),
    ("/v1/socket", {0: "Connection:\tUpgrade\t"}, 101),
    # This key has spare bits set, as has the one in section 4.1 of RFC 6455.
    ("/v1/socket", {3: "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAB=="}, 101),
    ("/v1/socket", {3: "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAA!=="}, 400),
    ("/v1/socket", {0: "Proxy-Connection: Upgrade"}, 404),
    ("/v1/socket", {2: "Sec-WebSocket-Version: 8"}, 426),
    ("/v1/socket", {3: "Sec-WebSocket-Key: c2hvcnQ="}, 400),
    ("/v1/socket", {3: "A: b"}, 400),
    ("/v1/socket", {0: "A: b"}, 404),
    ("/v1/socket", {1: "Upgrade: h2c"}, 404),
    ("/healthz", {}, 200),
])
def test_the_handshake_is_checked(server, path, changes, status):
    headers = dict(enumerate(HANDSHAKE)) | changes
    with Raw(server.http_port) as web:
        web.send(request(path, *headers.values(), "Sec-WebSocket-Protocol: a, http"))
        reply = web.reply()
        assert reply.status == status
        assert reply["Connection"] == ("Upgrade" if status in (101, 426) else None)
        assert reply["Sec-WebSocket-Version"] == ("13" if status == 426 else None)
        assert reply["Sec-WebSocket-Protocol"] == ("http" if status == 101 else None)
        assert status == 101 or web.send(request()).reply().status == 200
