"""Feeds keep replicas equal to the server."""

import random
import re
import shutil

import pytest

from digging import any_stroke, edit, edit_all, head, history, removed, stroke, try_edit
from harness import BUILD, content_of, cube, pb, run
from storing import trim


def test_snapshots_name_their_terrain_from_protocol_2_on(start):
    server = start()
    edit(server.link(), "demo", stroke((0, 0, 0)))
    server.link().create("other", seed=7, layout=b"{strates: [{archetype: noise}]}")

    def snapshot(protocol, world):
        link = server.link(protocol=protocol)
        assert link.greeting.welcome.version == protocol
        return content_of(link.call(get_zones=pb.GetZones(world=world, zones=[pb.ZoneSum()])).zones)

    old, new = snapshot(1, "demo"), snapshot(2, "demo")
    assert (old[0], new[0], old[1:]) == (1, 2, new[9:]) and len(old) > 100
    # Games save snapshots, so the sum of a terrain must never change.
    assert snapshot(2, "other")[1:9].hex() == "435a0abd786a9cef" != new[1:9].hex()


@pytest.mark.any_store
def test_a_replica_makes_the_servers_tiles(start, join):
    server, chance = start(), random.Random(6)
    link = server.link()
    edit_all(link, "demo", [any_stroke(chance) for _ in range(60)])
    peer = join(server)
    edit_all(link, "demo", [any_stroke(chance) for _ in range(60)])
    assert peer("until", 120)["digest"] == head(link, "demo")[1]
    keys = cube(4) + [key for lod in range(1, 11) for key in cube(2, lod)]
    assert [peer("tile", *key) for key in keys] == [h.hex() for h in link.hashes("demo", keys)]

    far = (0, 62, 0, -1)
    edit(link, "demo", stroke((2000, 10, -10), 9))
    assert peer("tile", *far) == "uncovered"
    peer("focus", 2000, 0, 0)
    assert peer("until", 121)["drift"] == 0
    assert peer("tile", *far) == link.hashes("demo", [far])[0].hex()
    assert peer("tile", 0, 0, 0, 0) == "uncovered"


@pytest.mark.any_store
def test_eight_peers_dig_drop_and_join_late_and_reach_one_digest(start, join):
    server, chance = start(), random.Random(7)
    peers, digs = [join(server) for _ in range(5)], 0
    for _ in range(3):
        for peer in peers * 8:
            peer("dig", *(chance.randint(-25, 25) for _ in range(3)), chance.randint(2, 6))
            digs += 1
        server.kill()
        server = start("--listen", server.address)
        peers.append(join(server))
    for peer in peers:
        peer("until", 0)
    ends, link = [peer("until", digs) for peer in peers], server.link()
    assert {(end["revision"], end["digest"]) for end in ends} == {head(link, "demo")[:2]}
    assert {(end["opened"], end["refused"], end["drift"]) for end in ends} == {(1, 0, 0)}
    assert sum(end["mined"] for end in ends) == sum(map(removed, history(link, "demo"))) > 0


def test_a_restore_forces_a_resync(start, join, tmp_path):
    server = start()
    edit(server.link(), "demo", stroke((10, 0, -5)))
    server.stop()
    shutil.copytree(tmp_path / "data", tmp_path / "backup")
    server = start()
    peer = join(server)
    peer("dig", -10, 0, -5, 5)
    assert peer("until", 2)["opened"] == 1
    server.stop()
    link = start("--listen", server.address, data="backup").link()
    edit_all(link, "demo", [stroke((0, 20, -5)), stroke((0, -20, -5))])
    end = peer("until", 3)
    assert (end["opened"], end["revision"], end["digest"]) == (2, *head(link, "demo")[:2])


def test_a_feed_goes_on_after_a_trim_and_starts_afresh_if_it_lacks_trimmed_edits(start, join):
    server, chance = start(), random.Random(8)
    link, peer = server.link(), join(server)
    edit_all(link, "demo", [any_stroke(chance) for _ in range(3)])
    peer("until", 3)
    trim(link, "demo", 3)
    edit(link, "demo", any_stroke(chance))
    assert peer("until", 4)["opened"] == 1
    for _ in range(5):  # The peer reads nothing meanwhile.
        edit(link, "demo", any_stroke(chance))
    trim(link, "demo", 9)
    assert peer("until", 9)["opened"] == 2
    assert [peer("tile", *key) for key in cube(2)] == [
        each.hex() for each in link.hashes("demo", cube(2))]


@pytest.mark.any_store
def test_a_prediction_shows_at_once_and_a_refusal_takes_it_back(start, join):
    server = start("--edit-volume", 30000)
    peer, key = join(server), (0, 0, 0, -1)
    before = peer("tile", *key)
    server.kill()
    assert peer("dig", 16, 16, -16, 12) > 1000
    assert peer("tile", *key) != before
    start("--listen", server.address, "--edit-volume", 30000)
    assert peer("until", 0)["refused"] == 1
    assert peer("tile", *key) == before


@pytest.mark.any_store
def test_the_example_credits_what_the_server_counted(start):
    server = start()
    result = run(BUILD / "examples/game_server", server.address)
    assert result.returncode == 0, result.stderr
    credits = re.findall(r"player (\d) mined (\d+) ", result.stdout)
    assert {player for player, _ in credits} == set("1234")
    assert sum(int(n) for _, n in credits) == sum(map(removed, history(server.link(), "demo")))


def test_a_feed_detaches_and_undoes(start, join):
    server = start()
    link, peer = server.link(protocol=2), join(server)
    pillar = stroke((30, 30, -30), 3, pb.OP_FILL, shape=pb.SHAPE_CAPSULE, end_x=30 * 256,
                    end_y=30 * 256, end_z=60 * 256)
    built = edit(link, "demo", pillar)
    peer("until", 1)
    piece, = try_edit(link, "demo", stroke((30, 30, 40), 6), detach=True,
                      dry_run=True).edited.detached
    assert peer("cut", 30, 30, 40, 6) == 0
    end = peer("until", 2)
    assert (end["digest"], end["fallen"]) == (head(link, "demo")[1], piece.volumes[0].removed)
    assert peer("back", 2) == 0 and peer("until", 3)["digest"] == built.digest


def test_a_feed_loads_what_an_undo_changed(start, join):
    server = start()
    link, peer = server.link(), join(server)
    edit(link, "demo", stroke((0, 0, -5), 8), actor="bob")
    edit(link, "demo", stroke((6, 0, -5), 8), actor="eve")
    undone = edit(link, "demo", undo=pb.EditFilter(actor="eve"))
    end = peer("until", 3)
    assert (end["digest"], end["drift"], end["opened"]) == (undone.digest, 1, 1)
