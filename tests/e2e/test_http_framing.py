"""Where HTTP requests start and end: pipelines, bodies, limits, deadlines and half-closing."""

import email.utils
import itertools
import json
import random
import re
import select
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
from clustering import cluster
from harness import FULL, wait_until
from raw_http import DIG, EDITS, HOST, Raw, chunked, error_of, lines, request
from securing import certify

BRICK = "/v1/worlds/demo/tiles/0/{}/0/0.brick"
ALLOWED = "https://play.example"


def post(*headers, rest=b""):
    return lines(f"POST {EDITS} HTTP/1.1", HOST, *headers) + rest


def resident_kib(server):
    status = Path(f"/proc/{server.process.pid}/status").read_text()
    return int(re.search(r"VmRSS:\s*(\d+)", status)[1])


# ---- Pipelines ----


def cut(chance, data, most):
    places = sorted(chance.sample(range(1, len(data)), min(chance.randint(0, most), len(data) - 1)))
    return [data[start:end] for start, end in zip([0, *places], [*places, len(data)])]


def any_request(chance, world):
    """A valid request, and a check of its reply. `world` is followed as the server should."""
    noise = chance.sample(["X-Auth: v", "A:", "Accept:\t*/* ", "Cookie: " + "c" * 3000, "te: gzip",
                           "Connection: Upgrade, HTTP2-Settings\r\nUpgrade: h2c", "Hos: x",
                           "X-Note: GET / HTTP/1.1"], chance.randrange(3))
    prefix = chance.choice(["", "", "http://localhost", "HTTP://localhost:1"])

    def with_body(method, path, body):
        if chance.random() < 0.5:
            return request(prefix + path, *noise, method=method, body=body)
        return chunked(prefix + path, cut(chance, body, 4), *noise, method=method,
                       trailers=chance.choice([[], ["Origin: null", "Host: other"]]),
                       extension=chance.choice([b"", b";a=b", b';q="x y"']))

    kind, revision = chance.randrange(7), world["revision"]
    if kind == 0:
        world["revision"] += 1
        return (with_body("POST", EDITS, DIG + b"\r\n \n" * chance.randrange(3)),
                lambda reply: json.loads(reply.body)["revision"] == revision + 1)
    if kind == 1:
        return (request(prefix + "/v1/worlds/demo", *noise),
                lambda reply: json.loads(reply.body)["revision"] == revision)
    if kind == 2:
        x = chance.randrange(len(world["bricks"]))
        return (request(prefix + BRICK.format(x), *noise),
                lambda reply: reply.body == world["bricks"][x])
    if kind == 3:
        return (request(prefix + BRICK.format(chance.randrange(999)), *noise, method="HEAD"),
                lambda reply: (reply.status, reply["Content-Length"]) == (200, "85750"))
    if kind == 4:
        path = f"/nowhere-{chance.random()}"
        return (with_body("PUT", path, request()),
                lambda reply: reply.status == 404 and path in error_of(reply)["message"])
    if kind == 5:
        return with_body("GET", "/healthz", request("/no")), lambda reply: reply.body == b"ok\n"
    return b"\r\n" + request(prefix + "/readyz", *noise), lambda reply: reply.body == b"ok\n"


@pytest.mark.parametrize("has_tls", [False, True], ids=["plain", "tls"])
def test_any_pipeline_cut_anywhere_gets_one_right_reply_for_each(start, tmp_path, has_tls):
    certificate, flags = certify(tmp_path) if has_tls else (None, [])
    server, chance = start(*flags), random.Random(12)
    with Raw(server.http_port, certificate) as web:
        world = {"revision": 0,
                 "bricks": [web.send(request(BRICK.format(x))).reply().body for x in range(3)]}
    for _ in range(1500 if FULL else 60):
        asked = [any_request(chance, world) for _ in range(chance.choice([1, 2, 5, 24]))]
        says_close = chance.random() < 0.5
        data = b"".join(each for each, _ in asked) + request("/", "Connection: close") * says_close
        with Raw(server.http_port, certificate) as web:
            for piece in cut(chance, data, chance.choice([0, 3, 40])):
                web.send(piece)
                time.sleep(chance.choice([0, 0.001]))
            if not says_close:
                web.half_close()
            for sent, is_right in asked:
                assert is_right(web.reply(to_head=sent.startswith(b"HEAD"))), sent
            assert not says_close or web.reply()["Connection"] == "close"
            assert web.has_ended()


def test_a_request_may_be_cut_at_every_byte(server):
    data = chunked("/healthz", [b"a\r\n", b" b"], "Accept: a", method="GET", trailers=["T: u"])
    with Raw(server.http_port) as web:
        for at in range(1, len(data)):
            web.send(data[:at])
            time.sleep(0.001)
            assert web.send(data[at:]).reply().status == 200


def test_pipelined_bodies_are_each_answered(server):
    with Raw(server.http_port) as web:
        web.send(request(), request(method="GET", body=b"x"), request(EDITS, body=DIG) * 2)
        assert [web.reply().status for _ in range(4)] == [200] * 4


def test_a_client_that_pipelines_and_never_reads_holds_little(start):
    server = start()
    asked = request(BRICK.format(0))
    with Raw(server.http_port, receive_buffer=4096) as web:
        brick = web.send(asked).reply().body
        before = resident_kib(server)
        assert web.flood(asked * 1000) < 1 << 25
        assert server.metric("http_requests_total") < 100
        assert resident_kib(server) - before < 8192
        assert all(web.reply().body == brick for _ in range(120))


# ---- Requests that cannot be read ----

SMUGGLED = request(EDITS, body=DIG)
CHUNKS = b"%x\r\n%s\r\n0\r\n\r\n" % (len(DIG), DIG)
LENGTH, CHUNKED = f"Content-Length: {len(DIG)}", "Transfer-Encoding: chunked"
UNREADABLE = {
    "bare CR": (400, post(f"A: b\r{LENGTH}", rest=DIG)),
    "bare CR first": (400, b"\r" + post(LENGTH, rest=DIG)),
    "bare LF": (400, post(f"A: b\n{LENGTH}", rest=DIG)),
    "bare LF after the first line": (400, post(LENGTH, rest=DIG).replace(b"\r\n", b"\n", 1)),
    "bare LF last": (400, post(LENGTH)[:-2] + b"\n" + DIG),
    "folded": (400, post("A: b", " c", LENGTH, rest=DIG)),
    "folded by a tab": (400, post("A: b", "\tc", LENGTH, rest=DIG)),
    "folded at once": (400, post("Transfer-Encoding:", " chunked", rest=CHUNKS)),
    "folded trailer": (400, chunked(EDITS, [DIG], trailers=["A: b", " c"])),
    "space before the colon": (400, post(LENGTH.replace(":", " :"), rest=DIG)),
    "no name": (400, post(": x", LENGTH, rest=DIG)),
    "NUL": (400, post("A: b\0", LENGTH, rest=DIG)),
    "two lengths": (400, post(LENGTH, "Content-Length: 0", rest=DIG)),
    "a list of lengths": (400, post(f"{LENGTH}, {len(DIG)}", rest=DIG)),
    "signed length": (400, post(LENGTH.replace(" ", " +"), rest=DIG)),
    "length past 64 bits": (400, post(f"Content-Length: {2**64 + len(DIG)}", rest=DIG)),
    "length and chunks": (400, post(LENGTH, CHUNKED, rest=CHUNKS)),
    "chunks and length": (400, post(CHUNKED, LENGTH, rest=CHUNKS)),
    "empty coding": (400, post("Transfer-Encoding:", LENGTH, rest=DIG)),
    "chunked not last": (400, post(CHUNKED + ", gzip", rest=CHUNKS)),
    "chunked twice": (400, post(CHUNKED, CHUNKED, rest=CHUNKS)),
    "chunks in 1.0": (400, post(CHUNKED, rest=CHUNKS).replace(b"HTTP/1.1", b"HTTP/1.0")),
    "long chunk": (400, post(CHUNKED, rest=CHUNKS.replace(b"}\r\n", b"}xx"))),
    "chunk size ends in LF": (400, post(CHUNKED, rest=CHUNKS.replace(b"\r\n", b"\n", 1))),
    "two hosts": (400, post(HOST, LENGTH, rest=DIG)),
    "two origins": (400, post(f"Origin: {ALLOWED}", "Origin: null", LENGTH, rest=DIG)),
    "not HTTP": (400, b"KARST\1\0\0"),
    "another coding": (501, post("Transfer-Encoding: gzip, chunked", rest=CHUNKS)),
    "HTTP/2": (505, b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"),
    "HTTP/0.9": (505, b"GET /\r\n\r\n"),
    "long cookie": (431, post("Cookie: " + "c" * 20000, LENGTH, rest=DIG)),
    "many headers": (431, post(*["A: b"] * 2000, LENGTH, rest=DIG)),
    "long trailer": (431, chunked(EDITS, [DIG], trailers=["A: " + "b" * 20000])),
    "long extension": (431, chunked(EDITS, [DIG], extension=b";" + b"e" * 20000)),
    "long URL": (414, request("/" + "u" * 20000)),
    "long body": (413, request(EDITS, body=DIG.ljust(256 * 1024 + 1))),
    "long chunks": (413, chunked(EDITS, [DIG, b" " * 131072, b" " * 131072])),
    "huge chunk": (413, post(CHUNKED, rest=b"1\r\n{\r\n" + b"f" * 16 + b"\r\n")),
}


@pytest.mark.parametrize("name", UNREADABLE)
def test_a_request_without_a_sure_end_is_refused_and_nothing_follows(server, name):
    status, data = UNREADABLE[name]
    edits = server.metric("edits_total")
    with Raw(server.http_port) as web:
        web.send(request(), data, SMUGGLED)
        assert web.reply().status == 200
        reply = web.reply()
        assert (reply.status, reply["Connection"]) == (status, "close") and error_of(reply)["code"]
        assert web.has_ended()
    assert server.metric("edits_total") == edits


def test_limits_are_exact(server):
    room = 8192 - len(request("/healthz", "A: "))
    full = DIG.ljust(256 * 1024)
    for data, status in [(request("/healthz", "A: " + "b" * room), 200),
                         (request("/healthz", "A: " + "b" * (room + 1)), 431),
                         (request(EDITS, body=full), 200),
                         (chunked(EDITS, [full[at:at + 1] for at in range(len(full))]), 200)]:
        with Raw(server.http_port) as web:
            assert web.send(data).reply().status == status


def test_a_page_can_read_every_refusal(start):
    server = start("--cors-origins", ALLOWED)
    for status, header in [(413, "Content-Length: 9999999"), (431, "Cookie: " + "c" * 20000),
                           (415, "Content-Encoding: gzip"), (400, "A: b\r\n c")]:
        with Raw(server.http_port) as web:
            reply = web.send(post(f"Origin: {ALLOWED}", header)).reply()
        assert (reply.status, reply["Access-Control-Allow-Origin"]) == (status, ALLOWED)
    with Raw(server.http_port) as web:
        tile = web.send(request(BRICK.format(0), f"Origin: {ALLOWED}")).reply()
    assert tile["Vary"] == "Origin, Accept-Encoding"
    assert abs(email.utils.parsedate_to_datetime(tile["Date"]).timestamp() - time.time()) < 99


# ---- Heads that can be read ----


def test_no_header_hides_the_next(server):
    names = ["X-Auth", "X", "Or", "Origi", "Origins", "Get", "Hos", "Content-", "x" * 99]
    with Raw(server.http_port) as web:
        for name in names:
            web.send(request("/healthz", f"{name}: v", "oRIGIN: http://o.example "))
            assert "'http://o.example'" in error_of(web.reply())["message"], name


@pytest.mark.parametrize("first_line, host, status", [
    ("GET http://localhost/healthz", "rebound.example", 200),
    ("GET http://rebound.example/healthz", "localhost", 403),
    ("GET http://localhost", "localhost", 200),
    ("GET https://[::1]:1?", "localhost", 200),
    ("GET http://localhost:1@rebound.example/healthz", "localhost", 400),
    ("GET http://localhost/healthz", "no host", 400),
    ("GET ftp://localhost/healthz", "localhost", 400),
    ("GET /healthz", None, 400),
    ("GET /healthz", "localhost:1/x", 400),
    ("GET //v1/./x/..%2Fworlds//%64emo/?min_revision=%30&&", "localhost", 200),
    ("GET /../healthz", "localhost", 200),
    ("GET /healthz%", "localhost", 400),
    ("GET /healthz%4", "localhost", 400),
    ("GET /healthz%00", "localhost", 400),
    ("GET /v1/worlds/demo?min_revision=0%00", "localhost", 400),
    ("GET *", "localhost", 400),
    ("OPTIONS *", "localhost", 204),
    ("PATCH /healthz", "localhost", 405),
])
def test_targets_and_hosts(server, first_line, host, status):
    with Raw(server.http_port) as web:
        web.send(lines(f"{first_line} HTTP/1.1", *[f"Host: {host}"] * bool(host)), request())
        assert (web.reply().status, web.reply().body) == (status, b"ok\n")


def test_http_1_0_closes_unless_asked_not_to(server):
    with Raw(server.http_port) as web:
        kept = web.send(lines("GET /healthz HTTP/1.0", "Connection: Keep-Alive")).reply()
        web.send(lines(f"POST {EDITS} HTTP/1.0", "Expect: 100-continue", LENGTH), DIG)
        last = web.reply()
        assert [(each.status, each["Connection"]) for each in (kept, last)] == [
            (200, "keep-alive"), (200, "close")]
        assert web.has_ended()


@pytest.mark.parametrize("version, headers, answer", [
    ("1.1", ["Connection:\tclose\t"], "close"),
    ("1.1", ["Connection: TE", "Connection: a ,\tCLOSE\t, b"], "close"),
    ("1.1", ["Connection: closed"], None),
    ("1.1", ["Proxy-Connection: close"], None),
    ("1.0", ["Connection: keep-alive\t"], "keep-alive"),
    ("1.0", ["Connection: keep-alive, close"], "close"),
    ("1.0", ["Proxy-Connection: keep-alive"], "close"),
])
def test_the_connection_header_alone_decides_on_closing(server, version, headers, answer):
    with Raw(server.http_port) as web:
        web.send(lines(f"GET /healthz HTTP/{version}", HOST, *headers), request())
        assert web.reply()["Connection"] == answer
        assert web.has_ended() if answer == "close" else web.reply().status == 200


def test_head_has_the_headers_of_get_and_no_content(server):
    with Raw(server.http_port) as web:
        for path in "/", "/no", "/v1/worlds/demo/edits", BRICK.format(77):
            web.send(request(path, method="HEAD"), request(path))
            head, got = web.reply(to_head=True), web.reply()
            del head["Date"], got["Date"]
            assert (head.status, head.items()) == (got.status, got.items()) and got.body


def test_100_continue_comes_only_for_a_body_that_is_wanted(server):
    with Raw(server.http_port) as web:
        assert web.send(post("Expect: 100-Continue", LENGTH)).reply().status == 100
        assert web.send(DIG).reply().status == 200
    for status, data in [(413, post("Expect: 100-continue", "Content-Length: 9999999")),
                         (403, post("Expect: 100-continue", "Origin: null", LENGTH)),
                         (417, post("Expect: miracles", LENGTH))]:
        with Raw(server.http_port) as web:
            assert web.send(data).reply().status == status and web.has_ended()


def test_a_full_port_still_answers_a_liveness_probe(start):
    server = start("--max-connections", 1)
    with Raw(server.http_port) as first:
        assert first.send(request()).reply().status == 200
        silent = [Raw(server.http_port) for _ in range(40)]
        assert server.http("GET", "/healthz").status == 429
        assert server.http("GET", "/healthz", Karst_Probe="liveness").status == 200
        assert server.http("GET", "/readyz", Karst_Probe="liveness").status == 429
        for each in silent:
            each.close()


# ---- Time ----


def test_a_request_has_one_deadline_however_it_trickles(start):
    server = start("--http-seconds", 1)
    starts = [post("Content-Length: 999"), post(CHUNKED, rest=b"fff\r\n"), b"GET /"]
    slow, idle = [Raw(server.http_port).send(data) for data in starts], Raw(server.http_port)
    idle.send(request(), b"\r\n").reply()
    for _ in range(300):
        unanswered = [web for web in slow if not select.select([web.socket], [], [], 0)[0]]
        if not [web.send(b"x") for web in unanswered]:
            break
        time.sleep(0.1)
    assert not unanswered
    for web in slow:
        with web:
            reply = web.reply()
            assert reply.status == 408 and "http_seconds" in error_of(reply)["message"]
            assert web.has_ended()
    with idle:
        assert idle.has_ended()


def test_a_client_that_stops_reading_is_closed_but_a_slow_one_is_served(start):
    server = start("--http-seconds", 2)
    asked = request(BRICK.format(0)) * 40
    with Raw(server.http_port, receive_buffer=4096) as stalled, Raw(server.http_port) as slow:
        stalled.send(asked)
        slow.send(asked)
        for _ in range(40):
            assert slow.reply().status == 200
            time.sleep(0.06)
        wait_until(lambda: server.metric("http_connections") == 1)


def test_a_request_that_is_cut_off_does_nothing(server):
    edits = server.metric("edits_total")
    with Raw(server.http_port) as web:
        web.send(request(), request(EDITS, body=DIG + b" ")[:-1]).half_close()
        assert (web.reply().status, web.reply().status) == (200, 400) and web.has_ended()
    assert server.metric("edits_total") == edits


def leave_at_once(web, x):
    web.send(request(BRICK.format(x)))


def leave_with_more_asked(web, x):
    web.send(request(BRICK.format(x)), request() * 99)


def leave_after_half_closing(web, x):
    web.send(request(BRICK.format(x))).half_close()
    web.stream.read(1)


def test_work_is_dropped_for_a_client_that_left_but_not_for_one_that_half_closed(start):
    server = start("--workers", 1, "--query-work", 1 << 24)
    rays = json.dumps({"queries": [
        {"kind": "ray", "position": [0, row, 80], "direction": [1, 0, 0], "distance": 4096}
        for row in range(30)]}).encode()
    places = itertools.count()

    def is_dropped(leave):
        """The one worker is kept busy meanwhile, so that the tile has to wait."""
        before = server.metric("tiles_cancelled_total")
        with ExitStack() as stack:
            hogs = [stack.enter_context(Raw(server.http_port)).send(
                request("/v1/worlds/demo/queries", body=rays)) for _ in range(8)]
            with Raw(server.http_port) as web:
                leave(web, next(places))
            with Raw(server.http_port) as staying:
                staying.send(request(BRICK.format(next(places))), request(EDITS, body=DIG))
                staying.half_close()
                assert (len(staying.reply().body), staying.reply().status) == (85750, 200)
                assert staying.has_ended()
            assert all(hog.reply().status == 200 for hog in hogs)
        return server.metric("tiles_cancelled_total") == before + 1

    for leave in leave_at_once, leave_with_more_asked, leave_after_half_closing:
        wait_until(lambda: is_dropped(leave))


def test_draining_answers_a_request_that_is_under_way(start):
    server = start("--drain-seconds", 600)
    with Raw(server.http_port) as busy, Raw(server.http_port) as idle:
        assert busy.send(post("Expect: 100-continue", LENGTH)).reply().status == 100
        server.process.terminate()
        wait_until(lambda: not cluster.answers(server.http_port))
        reply = busy.send(DIG).reply()
        assert (reply.status, reply["Connection"]) == (200, "close")
        assert server.process.wait() == 0 and idle.has_ended()
