"""Long requests give way and stop, and replies and old revisions stay within their caps."""

import itertools
import json
import time
from contextlib import ExitStack

import pytest

import costly
from digging import UNIT, edit, faulty, stroke
from harness import BUILD, cube, frame, pb, read_frame, wait_until
from raw_http import BINARY, Raw, WebSocket, replies_in, request, ws_frame

SLICES = 'stage_seconds_count{stage="errand"}'
MIB = 1 << 20


def start_long(server, link, batch):
    """Gives the request's id once it has had a slice."""
    before = server.metric(SLICES)
    sent = link.send(run_queries=batch)
    wait_until(lambda: server.metric(SLICES) > before)
    return sent


@pytest.mark.parametrize("batch", [costly.spawns(), costly.spawns(5, 192)], ids=["many", "far"])
def test_a_long_batch_gives_way_and_stops_when_its_client_leaves(start, batch):
    server = start("--workers", 1)
    hog = server.link()
    start_long(server, hog, batch)
    assert server.link().hashes("demo", cube(2))
    assert hog.call(ping=pb.Ping()).HasField("pong"), "the batch is still unanswered"
    hog.close()
    wait_until(lambda: server.metric("jobs") == server.metric("reply_bytes") == 0)


@pytest.mark.parametrize("name", ["paths", "maps"])
def test_a_search_or_a_map_gives_way_and_stops_when_its_client_leaves(start, name):
    server = start("--workers", 1)
    hog = server.link()
    hog.create("walled", layout=costly.LEVEL)
    edit(hog, "walled", stroke((0, 0, -40), 20))
    before = server.metric(SLICES)
    hog.send(**costly.MESSAGES[name]())
    wait_until(lambda: server.metric(SLICES) > before)
    assert server.link().hashes("demo", cube(1))
    assert hog.call(ping=pb.Ping()).HasField("pong"), "it is still unanswered"
    hog.close()
    wait_until(lambda: server.metric("jobs") == server.metric("reply_bytes") == 0)


def test_a_request_that_pauses_at_its_last_step_is_answered_once(start):
    """With requests of every length waiting for one worker, some slice ends just there."""
    server = start("--workers", 1)
    links = [server.link() for _ in range(2)]
    for count in range(1, 60):
        batch = costly.queries(count, pb.QUERY_OVERLAP, 0, 0, radius=8 * UNIT, height=32 * UNIT)
        sent = [{link.send(run_queries=batch) for _ in range(4)} for link in links]
        for link, ids in zip(links, sent):
            assert {link.receive().id for _ in ids} == ids
            assert link.call(ping=pb.Ping()).HasField("pong")


def test_a_long_batch_is_charged_as_it_runs(start_guarded, signer):
    link = start_guarded("--client-work-ms", 100).link(token=signer.token())
    error = link.call(run_queries=costly.spawns()).error
    assert error.code == pb.ERROR_LIMIT and "client_work_ms" in error.message


@pytest.mark.local_too
def test_a_long_batch_answers_at_one_revision(start):
    server = start()
    link, editor = server.link(), server.link()
    edit(editor, "demo", stroke((0, 0, 900), 4, pb.OP_FILL))
    batch = costly.spawns(6)
    batch.queries.append(pb.Query(kind=pb.QUERY_POINT, z=900 * UNIT))
    link.send(run_queries=batch)
    for op in [pb.OP_DIG, pb.OP_FILL] * 10 + [pb.OP_DIG]:
        edit(editor, "demo", stroke((0, 0, 900), 4, op))
    answers = link.receive().answers
    assert answers.answers[-1].hit == (answers.revision % 2 == 1)


@pytest.mark.parametrize("setting, mib", [("connection_memory_mb", 2), ("reply_memory_mb", 32)])
def test_a_batch_gives_up_a_revision_that_takes_too_much_memory(start, setting, mib):
    server = start("--" + setting.replace("_", "-"), mib)
    hog, editor = server.link(), server.link()
    start_long(server, hog, costly.spawns())
    for op in itertools.islice(itertools.cycle([pb.OP_FILL, pb.OP_DIG]), 200):
        edit(editor, "demo", stroke((0, 0, 900), 48, op))
        if server.metric("jobs") == 0:
            break
    error = hog.receive().error
    assert error.code == pb.ERROR_LIMIT and setting in error.message


def test_long_replies_are_the_same_as_their_parts(start):
    server = start("--connection-memory-mb", 1)  # So they take turns for the memory.
    link = server.link()
    link.create("dense", layout=costly.DENSE)
    halves = [costly.region("dense", (3, -9, z), (70, 70, z + 31)) for z in (-64, -32)]
    for _ in range(3):
        link.send(get_props=costly.region("dense", (3, -9, -64), (70, 70, -1)))
    wholes = [list(link.receive().props.props) for _ in range(3)]
    parts = [prop for half in halves for prop in link.call(get_props=half).props.props]
    assert len(parts) > 1200 and wholes == [parts] * 3
    text = server.http("GET", "/v1/worlds/dense/props?from=3,-9,-64&to=71,71,0").body
    assert [int(prop["id"], 16) for prop in json.loads(text)["props"]] == [p.id for p in parts]
    wait_until(lambda: server.metric("reply_bytes") == 0)


@pytest.mark.parametrize("name", ["too many props", "too large a manifest"])
def test_a_region_that_holds_too_much_is_refused_early(start, name):
    server = start()
    link = server.link()
    link.create("dense", layout=costly.DENSE)
    link.create("maze", layout=costly.MAZE)
    assert link.call(**costly.MESSAGES[name]()).error.code == pb.ERROR_TOO_LARGE


def greeted(server, kind, *requests):
    """A connection that takes little before it is read. All of its requests have been handled."""
    hello = pb.Request(id=1 << 20, hello=pb.Hello(min_version=1, max_version=1))
    data = b"".join(map(frame, [hello, *requests]))
    before = server.metric("requests_total")
    if kind == "tcp":
        raw = Raw(server.port, receive_buffer=4096).send(b"KARST\1\0\0", data)
    else:
        raw = WebSocket(server.http_port, receive_buffer=4096).open(ws_frame(BINARY, data))
    wait_until(lambda: server.metric("requests_total") > before + len(requests))
    return raw


@pytest.mark.parametrize("kind", ["tcp", "websocket"])
def test_waiting_requests_for_edits_are_answered_only_as_they_are_read(start, kind):
    server = start()
    waits = [pb.Request(id=1 + i, get_edits=pb.GetEdits(world="demo", wait=True))
             for i in range(256)]
    with ExitStack() as stack:
        raws = [stack.enter_context(greeted(server, kind, *waits)) for _ in range(8)]
        record = edit(server.link(), "demo", *costly.scattered(250, reach=1e7))
        assert 256 * record.ByteSize() > 4 * MIB
        wait_until(lambda: server.metric("reply_bytes") > 0)
        assert all(server.metric("reply_bytes") < len(raws) * MIB / 2 for _ in range(20))
        replies = []
        while len(replies) < 257:
            replies += (replies_in(raws[0].frame()[1]) if kind == "websocket" else
                        [pb.Reply.FromString(read_frame(raws[0].stream))])
        assert [reply.id for reply in replies[1:]] == list(range(1, 257))
        assert all(reply.edits.edits[0].revision == 1 for reply in replies[1:])


def test_the_connection_that_holds_the_most_is_closed_and_told_why(start):
    server = start("--reply-memory-mb", 32, "--workers", 1)
    modest, greedy = server.link(), server.link()
    start_long(server, modest, costly.spawns())
    points = pb.RunQueries(world="demo", queries=[pb.Query(kind=pb.QUERY_POINT)] * 4096)
    bodies = [pb.Request(run_queries=each).SerializeToString()
              for each in (costly.spawns(), points)]
    greedy.write(b"".join(frame(pb.Request(id=9 + i).SerializeToString() + bodies[i > 1])
                          for i in range(160)))
    error = greedy.receive().error
    assert error.code == pb.ERROR_LIMIT and "reply_memory_mb" in error.message
    assert greedy.receive() is None and modest.call(ping=pb.Ping()).HasField("pong")
    assert server.metric("connections_evicted_total") == 1 and server.metric("reply_bytes") < MIB


@pytest.mark.heavy
def test_http_replies_that_nobody_reads_stay_within_the_cap(start):
    server = start("--reply-memory-mb", 32)
    server.link().create("dense", layout=costly.DENSE)
    path = "/v1/worlds/" + costly.ROUTES["props as JSON"][0]
    with ExitStack() as stack:
        for _ in range(6):
            stack.enter_context(Raw(server.http_port, receive_buffer=4096)).send(request(path))
        while server.metric(SLICES) == 0 or server.metric("jobs") > 0:
            assert server.metric("reply_bytes") <= 32 * MIB
            time.sleep(0.05)
        assert 0 < server.metric("connections_evicted_total") < 6
        assert server.json("GET", "/v1/worlds/demo/props?from=0,0,-64&to=128,128,64")["props"]


def test_a_reply_may_end_while_its_connection_waits_for_a_turn(start, tmp_path):
    server = start(env={**faulty(tmp_path), "LD_PRELOAD": str(BUILD / "tests/slow_sends.so")})
    with ExitStack() as stack:
        clients = [stack.enter_context(Raw(server.http_port)) for _ in range(8)]
        for _ in range(8):
            for client in clients:
                client.send(request("/healthz"))
            assert [client.reply().body for client in clients] == [b"ok\n"] * len(clients)
