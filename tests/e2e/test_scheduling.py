"""Order, merging, cancelling and backpressure."""

import random

import pytest
from harness import FULL, cube, pb, wait_until

NO_CACHES = ["--memory-cache-mb", 0, "--disk-cache-mb", 0]
MANY = cube(16)  # As bricks, far more than the sockets' buffers hold.


def with_noise(server):
    link = server.link()
    link.create("noise", preset="noise")
    return link


def interleaved_hashes(server, keys, seed):
    """Of two layouts' tiles, asked for one by one in a shuffled order."""
    link = with_noise(server)
    wanted = [(world, key) for world in ("demo", "noise") for key in keys]
    random.Random(seed).shuffle(wanted)
    asked = {link.ask(world, [key]): (world, key) for world, key in wanted}
    replies = [link.receive() for _ in range(2 * len(asked))]
    return {asked[reply.id]: reply.tile.hash for reply in replies if reply.tile.hash}


def test_a_tile_does_not_depend_on_the_way_there(start):
    keys = cube(10 if FULL else 4) + cube(3, lod=2) + cube(2, lod=7)
    expected = interleaved_hashes(start("--workers", 1, *NO_CACHES, data="first"), keys, 0)
    assert len(expected) == 2 * len(keys) and len(set(expected.values())) > len(keys)
    for workers in (1, 8, 16):
        server = start("--workers", workers, data=f"data{workers}")
        for cold_then_warm in (1, 2):
            assert interleaved_hashes(server, keys, workers * cold_then_warm) == expected


def test_many_clients_share_one_making_even_if_the_first_leaves(start):
    server = start("--workers", 1, "--disk-cache-mb", 0)
    keys = cube(4)
    first = with_noise(server)
    others = [server.link() for _ in range(99)]
    leaving = first.ask("noise", keys)
    requests = [link.ask("noise", keys) for link in others]
    first.send(cancel=pb.Cancel(request_id=leaving))
    answers = [{r.tile.hash for r in link.until_end(sent)} for link, sent in zip(others, requests)]
    assert len(answers[0]) > 50 and all(answer == answers[0] for answer in answers)
    assert server.metric("tiles_generated_total") == len(keys)


@pytest.mark.parametrize("ending, code", [
    (lambda sent: {"cancel": pb.Cancel(request_id=sent)}, pb.ERROR_CANCELLED),
    (lambda sent: {"delete_world": pb.DeleteWorld(name="noise")}, pb.ERROR_NO_WORLD),
], ids=["cancel", "delete"])
def test_every_tile_of_an_ended_request_is_answered_once(start, ending, code):
    server = start(*NO_CACHES)
    link = with_noise(server)
    sent = link.ask("noise", MANY, pb.PRODUCT_DENSITY)
    link.send(**ending(sent))
    wait_until(lambda: server.metric("tiles_cancelled_total") > 0)
    tiles = [reply.tile for reply in link.until_end(sent) if reply.HasField("tile")]
    assert sorted(tile.index for tile in tiles) == list(range(len(MANY)))
    assert {tile.error.code for tile in tiles if not tile.hash} == {code}
    assert server.metric("tiles_generated_total") < len(MANY) / 2


def test_the_work_of_a_client_that_left_is_dropped(start):
    server = start(*NO_CACHES)
    link = with_noise(server)
    link.ask("noise", MANY, pb.PRODUCT_DENSITY)
    link.receive()
    link.close()
    wait_until(lambda: server.metric("tcp_connections") == server.metric("jobs") == 0)
    assert server.metric("tiles_generated_total") < len(MANY) / 2


def test_a_client_that_stops_reading_holds_nothing_up(start):
    server = start(*NO_CACHES, "--tiles-in-flight", 5000)
    stalled = with_noise(server)
    bulk = stalled.ask("noise", MANY, pb.PRODUCT_DENSITY, priority=pb.PRIORITY_BACKGROUND)
    wait_until(lambda: server.metric("tiles_generated_total") > 0 and server.metric("jobs") == 0)
    assert len(set(server.link().hashes("noise", cube(4)))) > 50
    assert server.metric("tiles_generated_total") < len(MANY) / 2

    refused = stalled.ask("noise", MANY)
    ping = stalled.send(ping=pb.Ping())
    urgent = stalled.ask("noise", [(1, 0, 0, 0)], priority=pb.PRIORITY_URGENT)
    replies = stalled.until_end(urgent)
    others = {reply.id: reply for reply in replies if reply.id != bulk}
    assert len(replies) < len(MANY) / 2, "replies and urgent tiles overtake the queue"
    assert others[ping].HasField("pong")
    assert others[refused].error.code == pb.ERROR_LIMIT


def test_shutdown_with_work_in_flight_is_clean(start):
    server = start("--workers", 4, "--drain-seconds", 0)
    for link in (with_noise(server), server.link()):
        link.ask("noise", MANY, pb.PRODUCT_DENSITY)
        assert link.receive().tile.hash
    server.stop()
    assert server.process.returncode == 0
