"""The hybrid mode of libkarst-local: tiles are made in the instance, and karstd keeps the edits."""

import os
import random
import select
import socket
import threading
from contextlib import suppress

import pytest
from digging import any_stroke, edit, edit_all, head, history, stroke, try_edit
from harness import BRIDGE, FULL, Server, cube, karst_json, pb, wait_until
from watching import Watcher, camera

GROUND = (60, 60, -4)


class Cable:
    """Carries connections to a server until it is cut. It counts the bytes that come back."""

    def __init__(self, port):
        self.port, self.is_cut, self.received, self.has_ended = port, False, 0, False
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self.listener.getsockname()[1]}"
        self.thread = threading.Thread(target=self.carry)
        self.thread.start()

    def carry(self):
        others, servers = {}, set()
        while not self.has_ended:
            ready = select.select([self.listener, *others], [], [], 0.01)[0]
            ended = set(others) if self.is_cut else set()
            for end in ready:
                if end is self.listener:
                    near = self.listener.accept()[0]
                    with suppress(OSError):
                        far = socket.create_connection(("127.0.0.1", self.port))
                        others |= {near: far, far: near}
                        servers.add(far)
                    if near not in others:
                        near.close()
                elif end not in ended and not self.pass_on(end, others[end], end in servers):
                    ended |= {end, others[end]}
            for end in ended:
                others.pop(end).close()
        for end in [self.listener, *others]:
            end.close()

    def pass_on(self, source, target, is_reply):
        with suppress(OSError):
            data = source.recv(1 << 16)
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            target.sendall(data)
            self.received += len(data) * is_reply
            return bool(data)
        return False


@pytest.fixture
def hybrid_of():
    made = []

    def start_one(server, token=""):
        cable = Cable(server.port)
        variables = {**os.environ, "BRIDGE_UPSTREAM": cable.address, "BRIDGE_TOKEN": token}
        made.append((cable, Server("unused", "--workers", 2, program=BRIDGE, env=variables)))
        made[-1][1].cable = cable
        return made[-1][1]

    yield start_one
    for cable, hybrid in made:
        cable.has_ended = True
        cable.thread.join()
        hybrid.stop()


def true_hashes(link, keys, world="demo"):
    return [b"" if tile.state == pb.TILE_AIR else tile.hash for tile in link.tiles(world, keys)]


def watch_until_true(watcher, truth, world="demo"):
    """Takes batches until the view shows exactly the server's tiles."""
    revision, digest, _ = head(truth, world)
    while True:
        last = watcher.batches[-1] if watcher.batches else watcher.settle()
        keys = list(watcher.tiles)
        if last.waiting == 0 and last.focus == watcher.focus and last.revision == revision and [
                watcher.tiles[key].hash for key in keys] == true_hashes(truth, keys, world):
            assert last.digest == digest
            return watcher.check_seams()
        watcher.settle()


def height(link, at=GROUND, world="demo"):
    ray = pb.Query(kind=pb.QUERY_RAY, x=at[0] * 256, y=at[1] * 256, z=200 * 256, direction_z=-1,
                   distance=400 * 256)
    return link.call(run_queries=pb.RunQueries(world=world, queries=[ray])).answers.answers[0].z


def dig_at_surface(link, at=GROUND):
    return stroke((*at[:2], height(link, at) / 256), 5)


def test_it_joins_a_dug_world_and_makes_every_tile_and_answer_itself(start, hybrid_of):
    server, chance = start(), random.Random(1)
    truth = server.link()
    edit_all(truth, "demo", [any_stroke(chance, 300) for _ in range(120)] + [stroke(GROUND, 40)])
    link = hybrid_of(server).link()
    watcher = Watcher(link, camera=camera(GROUND))
    watcher.settle()
    region = pb.InRegion(world="demo", region=pb.Region(low_z=-99, high_x=140, high_y=140, high_z=99))
    asked = [{"get_props": region}, {"get_manifest": region},
             {"open_world": pb.OpenWorld(name="demo")}]
    own = [watcher.ask(**body) for body in asked]
    assert server.metric("tiles_requested_total") == 0
    for reply, body in zip(own, asked):
        true = truth.call(**body)
        true.id = reply.id
        assert reply == true and not true.HasField("error")
    watch_until_true(watcher, truth)


def test_a_query_waits_for_all_the_ground_that_it_crosses(start, hybrid_of):
    server = start()
    truth = server.link()
    edit(truth, "demo", *[stroke((x, 0, 900), 9, pb.OP_FILL) for x in (2000, 3000)])
    ray = pb.Query(kind=pb.QUERY_RAY, z=900 * 256, direction_x=1, distance=4096 * 256)
    asked = pb.RunQueries(world="demo", queries=[ray])
    answers = hybrid_of(server).link().call(run_queries=asked).answers
    assert answers == truth.call(run_queries=asked).answers and answers.answers[0].hit


def test_it_digs_among_others_loses_its_link_and_ends_with_the_servers_ground(start, hybrid_of):
    server, chance = start(), random.Random(2)
    truth, hybrid = server.link(), hybrid_of(server)
    watcher, own = Watcher(hybrid.link(), camera=camera(distance=900)), hybrid.link()
    watcher.settle()
    sent = 0
    for turn in range(60 if FULL else 6):
        hybrid.cable.is_cut = turn % 3 == 1
        for _ in range(8):
            own.send(edit=pb.Edit(world="demo", actor="own", strokes=[any_stroke(chance)]))
            sent += 1
            edit(truth, "demo", any_stroke(chance, chance.choice([40, 600, 5000])))
        edit(truth, "demo", stroke([chance.uniform(-900, 900) for _ in "xy"] + [0], 40))
        watcher.move(camera=camera([chance.uniform(-300, 300) for _ in "xy"] + [9], distance=900))
        if not hybrid.cable.is_cut:
            watcher.settle()
    answered = [own.receive().edited.record for _ in range(sent)]
    assert [record for record in history(truth, "demo") if record.actor == "own"] == answered
    watch_until_true(watcher, truth)
    assert head(own, "demo") == head(truth, "demo")


def test_an_edit_shows_before_the_server_has_it(start, hybrid_of):
    server = start()
    truth, hybrid = server.link(), hybrid_of(server)
    link, digger = hybrid.link(), hybrid.link()
    before, dig = height(link), dig_at_surface(truth)
    anchors = pb.Anchors(anchors=[pb.Anchor(x=60, y=60, z=before / 256, radius=8)])
    watcher = Watcher(hybrid.link(), anchors=anchors, event_radius=50)
    watcher.settle()
    hybrid.cable.is_cut = True
    wait_until(lambda: server.metric("tcp_connections") == 1)
    digger.send(edit=pb.Edit(world="demo", strokes=[dig]))
    assert watcher.settle().revision == 0
    predicted, shown = height(link), {key: tile.hash for key, tile in watcher.tiles.items()}
    assert predicted < before == height(truth)
    assert link.call(list_worlds=pb.ListWorlds()).error.code == pb.ERROR_UNAVAILABLE
    hybrid.cable.is_cut = False
    record = digger.receive().edited.record
    assert height(link) == height(truth) == predicted
    assert list(watcher.settle(lambda batch: batch.revision == 1).edits) == [record]
    assert list(shown.values()) == true_hashes(truth, list(shown))


def test_a_refused_edit_is_taken_back(start_guarded, hybrid_of, signer):
    server = start_guarded()
    link = hybrid_of(server, signer.token(rights=["read", "replicate"])).link()
    before = height(link)
    assert try_edit(link, "demo", dig_at_surface(link)).error.code == pb.ERROR_FORBIDDEN
    assert try_edit(link, "demo", stroke(GROUND, 900)).error.code == pb.ERROR_FORBIDDEN
    assert height(link) == before


def test_it_says_why_it_cannot_follow(start_guarded, hybrid_of, signer):
    server = start_guarded()
    for token, world, code, word in [
            (signer.token(rights=["read"]), "demo", pb.ERROR_FORBIDDEN, "replicate"),
            (signer.token(rights=["read", "replicate"]), "none", pb.ERROR_NO_WORLD, "none"),
            ("forged", "demo", pb.ERROR_UNAUTHORIZED, "token")]:
        error = hybrid_of(server, token).link().call(open_world=pb.OpenWorld(name=world)).error
        assert error.code == code and word in error.message


def test_distant_edits_cost_it_next_to_nothing(start, hybrid_of):
    server, chance = start(), random.Random(3)
    truth, hybrid = server.link(), hybrid_of(server)
    watcher = Watcher(hybrid.link(), camera=camera())
    watcher.settle()
    before = hybrid.cable.received
    edit_all(truth, "demo", [stroke((9000 + chance.uniform(0, 99), 0, -9)) for _ in range(600)])
    assert hybrid.link().tiles("demo", cube(1), min_revision=600)[0].revision == 600
    assert hybrid.cable.received - before < 3000 + len(truth.call(
        open_world=pb.OpenWorld(name="demo")).SerializeToString())


def test_other_requests_are_the_servers_to_answer(start, hybrid_of):
    server = start()
    truth, link = server.link(), hybrid_of(server).link()
    assert link.create("made", preset="noise").created
    record = edit(link, "made", stroke((9, 9, 9)), id="once")
    assert try_edit(link, "made", stroke((9, 9, 9)), id="once").edited.repeated
    assert try_edit(link, "made", stroke((1, 1, 1)), dry_run=True).edited.record.revision == 1
    link.call(fork_world=pb.ForkWorld(name="fork", source="made"))
    assert history(link, "fork") == [record]
    assert link.hashes("fork", cube(2)) == truth.hashes("made", cube(2))
    waiting = link.send(get_edits=pb.GetEdits(world="made", after_revision=1, wait=True))
    link.send(cancel=pb.Cancel(request_id=waiting))
    assert link.receive().error.code == pb.ERROR_CANCELLED and link.receive().HasField("done")
    link.call(delete_world=pb.DeleteWorld(name="made"))
    listed = link.call(list_worlds=pb.ListWorlds()).worlds.worlds
    assert [world.name for world in listed] == ["demo", "fork"]


def test_a_world_that_is_replaced_while_it_is_away_is_opened_anew(start, hybrid_of):
    server = start()
    truth, hybrid = server.link(), hybrid_of(server)
    truth.create("w", preset="noise")
    link, digger = hybrid.link(), hybrid.link()
    old = link.hashes("w", cube(2))
    hybrid.cable.is_cut = True
    wait_until(lambda: server.metric("tcp_connections") == 1)
    digger.send(edit=pb.Edit(world="w", strokes=[stroke((0, 0, 0))]))
    wait_until(lambda: link.hashes("w", cube(2)) != old)
    truth.call(delete_world=pb.DeleteWorld(name="w"))
    new = truth.create("w", seed=2, preset="noise")
    hybrid.cable.is_cut = False
    assert digger.receive().error.code == pb.ERROR_DIVERGED
    wait_until(lambda: link.call(open_world=pb.OpenWorld(name="w")).world.id == new.id)
    assert link.hashes("w", cube(2)) == truth.hashes("w", cube(2))
    assert head(truth, "w")[0] == 0


def test_streams_of_hybrid_players_dig_together(start):
    server = start()
    seen = karst_json("load", "demo", "--hybrid", "--route", "dig", "--clients", 3, "--groups", 1,
                      "--seconds", 2, "--pixels", 64, "--distance", 300, "--check", "--server",
                      server.address)
    assert seen["losses"] == 0 and seen["checked_tiles"] > 8
    assert head(server.link(), "demo")[0] == seen["digs"] > 8


def test_a_filter_lists_near_edits_and_names_the_far_zones_of_others(server):
    link = server.link()
    near, far, out = (edit(link, "noise", stroke((x, 0, 0), 20)) for x in (0, 700, 90000))
    boxes = pb.ZoneFilter(near_boxes=[0, -1, -1, -1, 1, 1, 1], far_boxes=[3, -9, -9, -9, 9, 9, 9])
    page = link.call(get_edits=pb.GetEdits(world="noise", filter=boxes)).edits
    assert list(page.edits) == [near] and page.last_skipped == pb.EditRecord(
        revision=3, digest=out.digest, chain=out.chain)
    assert sorted(zip(*[iter(page.far_zones)] * 4)) == sorted(
        (zone.lod, zone.x, zone.y, zone.z) for zone in far.zones if zone.lod == 3) != []
    link.send(get_edits=pb.GetEdits(world="noise", after_revision=1, filter=boxes, wait=True))
    edit(server.link(), "noise", stroke((700, 9, 0)))
    again = edit(server.link(), "noise", stroke((30, 0, 0), 20))
    assert list(link.receive().edits.edits) == [again]
    for bad, code in [([1] * 8, pb.ERROR_BAD_REQUEST), ([1] * 7 * 65, pb.ERROR_TOO_LARGE)]:
        asked = pb.GetEdits(world="noise", filter=pb.ZoneFilter(far_boxes=bad))
        assert link.call(get_edits=asked).error.code == code
