"""Brushes, props, detaching and undo are mixed at random, and must keep their promises together."""

import random

import pytest
from digging import MEADOW, any_new_stroke, edit, head, history, region, stroke
from harness import FULL, cube, karst_json, pb
from storing import check, fork, trim

ACTORS = ["ana", "bob", "eve"]
AROUND = cube(4) + cube(2, 1) + cube(2, 2)


def props_in(link, world, low=(-100, -100, -64), high=(100, 100, 64)):
    reply = link.call(get_props=pb.InRegion(world=world, region=region(low, high)))
    return {prop.id: prop for prop in reply.props.props}


def any_edits(chance, revision):
    """It gives the members of one or two edits."""
    x, y, kind = chance.randrange(-30, 30), chance.randrange(-30, 30), chance.random()
    if kind < 0.3 and revision:
        return [{"undo": pb.EditFilter(**chance.choice([
            {"actor": chance.choice(ACTORS)}, {"revisions": [revision]},
            {"revisions": [chance.randint(1, revision)]},
            {"actor": chance.choice(ACTORS), "box": region((x, -99, -99), (99, 99, 99))}]))}]
    if kind < 0.45:
        tower = [stroke((x, y, z), 4, pb.OP_FILL) for z in range(0, 25, 4)]
        return [{"strokes": tower}, {"strokes": [stroke((x, y, 8), 6)], "detach": True}]
    if kind < 0.6:
        return [{"strokes": [stroke((x, y, 0), 12, chance.choice([pb.OP_CLEAR, pb.OP_RESTORE]))]}]
    made = any_new_stroke(chance, 30)
    made.z //= 4
    return [{"strokes": [made], "detach": chance.random() < 0.3}]


@pytest.mark.any_store
@pytest.mark.parametrize("seed", range(20 if FULL else 1))
def test_props_are_accounted_for_and_every_copy_of_the_world_agrees(start, store, tmp_path, seed):
    server, chance = start(), random.Random(seed)
    link = server.link(protocol=2)
    link.create("mixed", seed=seed, layout=MEADOW)
    before = props_in(link, "mixed").keys()
    for _ in range(30):
        for members in any_edits(chance, head(link, "mixed")[0]):
            reply = link.call(edit=pb.Edit(world="mixed", actor=chance.choice(ACTORS), **members))
            assert reply.HasField("edited"), reply
            record, after = reply.edited.record, props_in(link, "mixed").keys()
            assert sorted(prop.id for prop in record.removed_props) == sorted(before - after)
            assert sorted(prop.id for prop in record.restored_props) == sorted(after - before)
            before = after
    log, tiles = history(link, "mixed"), link.hashes("mixed", AROUND)
    server.kill()
    server = start("--disk-cache-mb", 0)
    link = server.link(protocol=2)
    assert link.hashes("mixed", AROUND) == tiles
    assert fork(link, "early", "mixed", revision=len(log) - 1).digest == log[-2].digest
    for name in "whole", "trimmed":
        karst_json("world", "export", "mixed", tmp_path / name, "--server", server.address)
        karst_json("world", "import", tmp_path / name, name, "--server", server.address)
        assert head(link, name) == head(link, "mixed")
        trim(link, "mixed", 10)
    assert history(link, "whole") == log
    assert edit(link, "whole", undo=pb.EditFilter(since_ms=1)).digest == 0
    yields = [each for record in history(link, "whole") for each in record.yields]
    for material in {each.material for each in yields}:
        assert sum(each.removed - each.added for each in yields if each.material == material) == 0
    server.stop()
    check(server, store)


@pytest.mark.parametrize("seed", range(20 if FULL else 1))
def test_no_player_changes_a_protected_box_or_its_props(start_guarded, signer, seed):
    server, chance = start_guarded("--client-work-ms", 600_000), random.Random(seed)
    admin = server.link(token=signer.token(rights=["admin"]), protocol=2)
    players = [server.link(token=signer.token(sub=name, rights=["edit"]), protocol=2)
               for name in ACTORS]
    admin.create("siege", seed=seed, layout=MEADOW)
    corners = (-1, -1, -33), (33, 33, 33)

    def play(turns):
        for _ in range(turns):
            for members in any_edits(chance, head(admin, "siege")[0]):
                chosen = members.get("undo", pb.EditFilter()).actor or chance.choice(ACTORS)
                reply = players[ACTORS.index(chosen)].call(edit=pb.Edit(world="siege", **members))
                assert reply.HasField("edited") or reply.error.code == pb.ERROR_FORBIDDEN, reply

    def contents():
        return props_in(admin, "siege", *corners), [
            admin.hashes("siege", [(0, 0, 0, -1), (0, 0, 0, 0)], product)
            for product in (pb.PRODUCT_DENSITY, pb.PRODUCT_MATERIALS)]

    play(15)
    keep = pb.ProtectedBox(name="keep", region=region(*corners))
    admin.call(protect=pb.Protect(world="siege", put=[keep]))
    before, revision = contents(), head(admin, "siege")[0]
    play(45)
    assert contents() == before and head(admin, "siege")[0] > revision


def test_a_feed_and_a_hybrid_follow(start, join, hybrid_of):
    server, chance = start(), random.Random(1)
    link = server.link(protocol=2)
    link.create("followed", layout=MEADOW)
    peer, hybrid = join(server, "followed"), hybrid_of(server).link(protocol=2)
    for _ in range(60 if FULL else 15):
        for members in any_edits(chance, head(link, "followed")[0]):
            link.call(edit=pb.Edit(world="followed", actor=chance.choice(ACTORS), **members))
        revision, digest, _ = head(link, "followed")
        assert peer("until", revision)["digest"] == digest
        tiles = hybrid.tiles("followed", AROUND, min_revision=revision)
        assert [tile.hash for tile in tiles] == link.hashes("followed", AROUND)
        assert props_in(hybrid, "followed") == props_in(link, "followed")
