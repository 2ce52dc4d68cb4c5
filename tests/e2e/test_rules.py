"""Each edit keeps the rules that it was made under, and older clients can follow newer edits."""

import json
import random
from contextlib import closing

import pytest
from cable import Cable
from digging import (UNIT, any_new_stroke, any_stroke, edit, edit_all, head, history, stroke,
                     try_edit)
from harness import PREAMBLE, cube, karst, karst_json, pb
from storing import trim
from watching import Watcher

EDITS = "/v1/worlds/demo/edits"
DIG = {"op": "dig", "center": [40, 0, -20], "radius": 4}


def rules_of(link, world="demo"):
    return [record.rules or 1 for record in history(link, world)]


def bare(record):
    copy = pb.EditRecord.FromString(record.SerializeToString())
    copy.ClearField("strokes")
    return copy


def drop_strokes(reply):
    """Alters a cable so that no edit can be computed."""
    for record in reply.edits.edits:
        record.ClearField("strokes")
    return reply


def pose_as_old(reply):
    if reply.HasField("welcome"):
        reply.welcome.version = 1
    return reply


def test_each_way_to_edit_means_its_rules(start, join):
    server, dig = start(), stroke((40, 0, -20))
    old, new, peer = server.link(), server.link(protocol=2), join(server)
    command = ["edit", "demo", "--server", server.address]
    ways = [(1, lambda: edit(old, "demo", dig)), (2, lambda: edit(new, "demo", dig)),
            (1, lambda: edit(new, "demo", dig, rules=1)),
            (2, lambda: server.json("POST", EDITS, json.dumps({"strokes": [DIG]}))),
            (1, lambda: server.json("POST", EDITS, json.dumps({"strokes": [DIG], "rules": 1}))),
            (2, lambda: karst_json(*command, "--at", "0,0,0")),
            (1, lambda: karst_json(*command, "--at", "0,0,0", "--rules", 1)),
            (1, lambda: karst_json(*command, "--batch", "-",
                                   input=json.dumps({"strokes": [DIG], "rules": 1}))),
            (2, lambda: peer("dig", 9, 9, -9, 3)), (1, lambda: peer("old", 9, 9, -9, 3))]
    for _, way in ways:
        way()
    assert peer("until", len(ways))["digest"] == head(new, "demo")[1]
    listed = server.json("GET", EDITS)
    assert rules_of(new) == [each["rules"] for each in listed["edits"]] == [way[0] for way in ways]
    assert karst_json("world", "history", *command[1:]) == listed

    for link, rules in (old, 2), (new, 3):
        assert try_edit(link, "demo", dig, rules=rules).error.code == pb.ERROR_VERSION
    assert "rules" in str(server.json("POST", EDITS, json.dumps({"strokes": [DIG], "rules": 3}),
                                      status=400))
    only_air = stroke((0, 0, 0), op=pb.OP_FILL, only=pb.ONLY_AIR)
    for link in old, new:
        assert try_edit(link, "demo", only_air, rules=1).error.code == pb.ERROR_BAD_REQUEST


def test_a_retry_gets_its_first_reply_whatever_its_rules(start):
    server, dig = start(), stroke((40, 0, -20), 9)
    first = [edit(server.link(protocol=rules), "demo", dig, id=str(rules)) for rules in (1, 2)]
    server.stop()
    server = start("--edit-volume", 10000)  # The edits would no longer be admitted.
    old, new = server.link(), server.link(protocol=2)
    assert try_edit(new, "demo", dig, id="1").edited == pb.Edited(record=first[0], repeated=True)
    assert try_edit(old, "demo", dig, id="2").edited == pb.Edited(record=bare(first[1]),
                                                                  repeated=True)
    assert try_edit(new, "demo", dig, id="3").error.code == pb.ERROR_TOO_LARGE
    assert try_edit(new, "demo", stroke((0, 0, 0), 1), id="1").error.code == pb.ERROR_ID_REUSED


@pytest.mark.any_store
def test_edits_replay_and_move_under_their_own_rules(start, tmp_path):
    server, chance = start(), random.Random(3)
    link = server.link(protocol=2)

    def moves_as(version, name):
        flags = ["--server", server.address]
        karst_json("world", "export", "demo", tmp_path / name, *flags)
        assert (tmp_path / name).read_bytes()[7] == version
        karst_json("world", "import", tmp_path / name, name, *flags)
        assert head(link, name) == head(link, "demo")

    for turn in range(12):
        rules = 1 if turn < 3 else chance.choice([1, 2])
        edit(link, "demo", (any_stroke, any_new_stroke)[rules - 1](chance, 12), rules=rules)
        if turn == 2:
            moves_as(1, "first")
    moves_as(3, "mixed")
    records = history(link, "demo")
    assert history(link, "mixed") == records and set(rules_of(link)) == {1, 2}
    server.kill()
    server = start()
    link = server.link(protocol=2)
    assert link.call(fork_world=pb.ForkWorld(name="early", source="demo", revision=11)
                     ).world.digest == records[10].digest
    trim(link, "demo", 4)
    moves_as(2, "trimmed")
    kept = link.call(get_edits=pb.GetEdits(world="trimmed", after_revision=3)).edits.edits
    assert [each.rules for each in kept] == [each.rules for each in records[3:]]


def test_protocol_1_gets_the_checksums_of_newer_edits_without_their_strokes(start):
    server, chance = start(), random.Random(4)
    new, waiter = server.link(protocol=2), server.link()
    options = {"anchors": pb.Anchors(anchors=[pb.Anchor(radius=8)]), "event_radius": 200}
    watchers = [Watcher(server.link(protocol=version), **options) for version in (1, 2)]
    for watcher in watchers:
        watcher.settle()
    waiter.send(get_edits=pb.GetEdits(world="demo", wait=True))
    records = [edit(new, "demo", stroke((0, 0, -9 * turn), 6), any_stroke(chance, 9), rules=rules)
               for turn, rules in enumerate([2, 1, 2])]
    expected = [bare(records[0]), records[1], bare(records[2])]
    assert all(record.zones for record in expected)
    assert waiter.receive().edits.edits[0] == expected[0]
    assert history(waiter, "demo") == expected
    for watcher, events in zip(watchers, [expected, records]):
        watcher.settle(lambda batch: batch.revision == 3)
        assert [record for batch in watcher.batches for record in batch.edits] == events
    server.stop()
    server = start()  # They now come from the log.
    assert history(server.link(), "demo") == expected

    # The export of release 0.1.0 would write a file that cannot be imported.
    command = server.link(greet=False)
    command.write(PREAMBLE)
    command.call(hello=pb.Hello(min_version=1, max_version=1, client="karst 0.1.0"))
    world = command.call(open_world=pb.OpenWorld(name="demo")).world
    assert history(command, "demo") == expected
    error = command.call(get_edits=pb.GetEdits(world="demo", world_id=world.id)).error
    assert error.code == pb.ERROR_VERSION and "revision 1" in error.message


def test_every_new_brush_is_the_same_by_command_and_by_json(start):
    server = start()
    server.link().call(fork_world=pb.ForkWorld(name="copy", source="demo"))
    for flags in ["--op smooth --radius 9 --strength 0.5", "--op flatten --radius 9 --normal 1,0,2",
                  "--op fill --box 9,4,2 --pitch 20 --roll -30 --only air",
                  "--shape cylinder --radius 3 --height 9 --yaw 10 --pitch 90",
                  "--op fill --shape cone --radius 6 --top-radius 1 --height 12",
                  "--op paint --material gold --radius 9 --depth 2"]:
        made = karst_json("edit", "demo", "--at", "60,60,-2", *flags.split(), "--server",
                          server.address)
        strokes = server.json("GET", EDITS)["edits"][-1]["strokes"]
        again = server.json("POST", "/v1/worlds/copy/edits", json.dumps({"strokes": strokes}))
        assert made["changed"] and again == made, flags


def test_a_feed_follows_new_brushes_to_the_edge_of_what_it_holds(start, join):
    server, chance = start(), random.Random(7)
    link, peer = server.link(protocol=2), join(server)
    edit_all(link, "demo", [any_new_stroke(chance) for _ in range(40)])
    peer("sculpt", 60, 60, -4, 9)
    end = peer("until", 41)
    assert (end["digest"], end["drift"]) == (head(link, "demo")[1], 0)
    # Its zones of LOD 0 end at x = 152, and further out it has only coarser ones.
    for x in range(130, 400, 12):
        edit(link, "demo", stroke((x, 16, 0), 24, pb.OP_SCULPT, strength=chance.randrange(1, 2048)))
    assert peer("until", head(link, "demo")[0])["drift"] > 0
    keys = [(lod, x, 0, z) for lod in range(4) for x in range(4) for z in (-1, 0)]
    assert [peer("tile", *key) for key in keys] == [h.hex() for h in link.hashes("demo", keys)]


def test_a_feed_loads_again_what_it_cannot_compute(start, join):
    server, chance = start(), random.Random(5)
    link = server.link(protocol=2)
    with closing(Cable(server.port)) as cable:
        cable.alter = drop_strokes
        peer = join(cable)
        for revision in range(5, 20, 5):
            edit_all(link, "demo", [any_stroke(chance) for _ in range(4)])
            peer("dig", revision, 0, -20, 4)
            end = peer("until", revision)
            assert end["digest"] == head(link, "demo")[1]
        assert end["opened"] == 1 and end["drift"] >= end["redrawn"] >= 3
        keys = cube(2) + cube(2, 2)
        assert [peer("tile", *key) for key in keys] == [h.hex() for h in link.hashes("demo", keys)]


@pytest.mark.parametrize("alter", [lambda reply: reply, drop_strokes])
def test_a_hybrid_is_true_of_each_revision_even_if_it_cannot_compute_it(start, hybrid_of, alter):
    server, chance = start(), random.Random(6)
    hybrid = hybrid_of(server, alter=alter)
    truth, links = server.link(protocol=2), [hybrid.link(protocol=each) for each in (1, 2)]
    # Around the second place the instance holds only coarse zones.
    keys = cube(2) + cube(2, 1) + [(2, 7, 0, z) for z in (-1, 0)] + [(1, 15, 0, z) for z in (-1, 0)]
    links[0].hashes("demo", keys)
    for turn in range(12):
        far = stroke((980, 30, 0), 30, pb.OP_SCULPT, strength=chance.choice([-4, 4]) * UNIT)
        record = edit(truth, "demo", far) if turn % 3 == 2 else edit(
            links[turn % 3], "demo", (any_stroke, any_new_stroke)[turn % 3](chance, 20))
        tiles = links[1].tiles("demo", keys, min_revision=record.revision)
        assert [tile.hash for tile in tiles] == truth.hashes("demo", keys)
    assert rules_of(truth) == [1, 2, 2] * 4


def test_no_edit_of_rules_2_goes_to_a_server_that_lacks_them(start, hybrid_of):
    server = start()
    cable = (hybrid := hybrid_of(server, alter=pose_as_old)).cable
    command = ["edit", "demo", "--at", "0,0,0", "--server", cable.address]
    assert "has only rules 1" in karst(*command).stderr
    karst_json(*command, "--rules", 1)
    link = hybrid.link(protocol=2)
    assert try_edit(link, "demo", stroke((0, 0, 0))).error.code == pb.ERROR_VERSION
    edit(link, "demo", stroke((0, 0, 0)), rules=1)
    assert rules_of(server.link()) == [1, 1]
