"""An edit with `detach` removes the pieces that it cuts off, and describes them."""

import json
import random
import time
from collections import Counter

import pytest
from digging import (LEVEL, MEADOW, UNIT, edit, head, history, region, removed, solid, stroke,
                     try_edit, voxels)
from harness import FULL, cube, karst, karst_json, pb
from storing import check, fork, trim

AROUND = cube(4) + [key for lod in range(1, 6) for key in cube(2, lod)]


def box(low, high, op=pb.OP_FILL, **more):
    x, y, z = ((a + b) * UNIT // 2 for a, b in zip(low, high))
    sizes = {f"size_{axis}": (b - a) * UNIT for axis, a, b in zip("xyz", low, high)}
    return pb.Stroke(op=op, shape=pb.SHAPE_BOX, x=x, y=y, z=z, **sizes, **more)


def cut(low, high):
    return box(low, high, pb.OP_DIG)


LEGS = [box((x, -4, -2), (x + 8, 4, 24)) for x in (-24, 16)]
ARCH = [*LEGS, box((-24, -4, 24), (24, 4, 32), material=3)]
CUTS = [cut((x - 2, -6, 8), (x + 10, 6, 12)) for x in (-24, 16)]


def build(link, name, *strokes, layout=LEVEL):
    link.create(name, layout=layout)
    edit(link, name, *strokes)
    return name


def detach(link, world, *strokes, **options):
    reply = try_edit(link, world, *strokes, detach=True, **options)
    assert reply.HasField("edited"), reply
    return reply.edited


def volume(piece):
    return sum(each.removed for each in piece.volumes)


def enclosed(piece):
    """The volume within a mesh, which must be closed."""
    triangles = list(zip(*[iter(piece.indices)] * 3))
    edges = Counter((t[i], t[i - 1]) for t in triangles for i in range(3))
    assert edges == Counter({(b, a): count for (a, b), count in edges.items()})
    points = list(zip(*[iter(piece.positions)] * 3))
    return sum(a[i] * (b[i - 2] * c[i - 1] - b[i - 1] * c[i - 2]) for i in range(3)
               for a, b, c in ([points[each] for each in t] for t in triangles)) / 6 / UNIT ** 3


@pytest.mark.any_store
@pytest.mark.local_too
def test_an_arch_falls_when_its_second_leg_is_cut(server):
    link = server.link(protocol=2)
    world = build(link, "arch", *ARCH)
    first = detach(link, world, CUTS[0])
    assert not first.detached and removed(first.record) == 8 * 8 * 4
    dry = detach(link, world, CUTS[1], dry_run=True)
    felled = detach(link, world, CUTS[1], id="timber")
    piece, = felled.detached
    assert volume(piece) == 48 * 8 * 8 + 2 * 8 * 8 * 12 == removed(felled.record) - 8 * 8 * 4
    assert {each.material: each.removed for each in piece.volumes}[3] >= 48 * 8 * 8
    assert [at / UNIT for at in (piece.x, piece.y, piece.z)] == pytest.approx(
        [0, 0, (2 * 28 + 18) / 3], abs=0.6)
    assert enclosed(piece) == pytest.approx(volume(piece), rel=0.1) and 3 in piece.materials
    again = detach(link, world, CUTS[1], id="timber")
    assert again.repeated and again.detached == felled.detached == dry.detached
    assert try_edit(link, world, CUTS[1], id="timber").error.code == pb.ERROR_ID_REUSED
    assert solid(link, world, (0, 0, 28), (20, 0, 16), (20, 0, 4)) == [False, False, True]
    for lod in range(6):
        above = 1 + (12 >> lod) + 1
        for key in (lod, -1, -1, 0), (lod, 0, 0, 0), (lod, -1, 0, 0), (lod, 0, -1, 0):
            assert not any(voxels(link, world, [key])[above * 35 * 35:]), key
    back = edit(link, world, undo=pb.EditFilter(revisions=[3]))
    assert back.digest == first.record.digest


@pytest.mark.parametrize("seed", range(30 if FULL else 3))
def test_what_falls_is_what_a_plain_array_of_voxels_says(server, seed):
    link, chance = server.link(protocol=2), random.Random(seed)

    def any_box(lowest):
        low = [chance.randrange(-12, 12), chance.randrange(-12, 12), chance.randrange(lowest, 14)]
        return low, [at + chance.choice([1, 2, 3, 12]) for at in low]

    def cells(low, high):
        return {(x, y, z) for x in range(low[0], high[0]) for y in range(low[1], high[1])
                for z in range(low[2], high[2])}

    def parts(rock):
        rest = set(rock)
        while rest:
            part = [rest.pop()]
            for x, y, z in part:
                near = rest & {(x + 1, y, z), (x - 1, y, z), (x, y + 1, z), (x, y - 1, z),
                               (x, y, z + 1), (x, y, z - 1)}
                rest -= near
                part += near
            yield set(part)

    built, dug = [any_box(-2) for _ in range(60)], [any_box(2) for _ in range(40)]
    world = build(link, f"boxes-{seed}", *(box(*each) for each in built))
    before = cells((-12, -12, -2), (24, 24, 0)).union(*(cells(*each) for each in built))
    after = before.difference(*(cells(*each) for each in dug))
    falling = []
    for whole in parts(before):
        sizes = sorted((len(part) + (10 ** 6 if (0, 0, -1) in part else 0)
                        for part in parts(whole & after)), reverse=True)
        falling += sizes[1:]
    reply = detach(link, world, *(cut(*each) for each in dug))
    assert [volume(piece) for piece in reply.detached] == sorted(falling, reverse=True)
    assert removed(reply.record) == len(before) - len(after) + sum(falling)
    assert all(enclosed(piece) > 0 for piece in reply.detached)


def test_what_is_too_large_or_indestructible_stays(server):
    link = server.link(protocol=2)
    stem, snip = box((0, 0, -2), (2, 2, 20)), cut((-2, -2, 8), (4, 4, 20))
    layout = json.dumps({**json.loads(LEVEL), "materials": [
        {"name": "anchor", "indestructible": True}]}).encode()
    anchor = next(each.id for each in link.create("tough", layout=layout).palette
                  if each.name == "anchor")
    for name, top, falls in [
            ("most", [box((0, 0, 20), (32, 32, 52))], True),
            ("more", [box((0, 0, 20), (32, 32, 52)), box((0, 0, 52), (1, 1, 53))], False),
            ("longest", [box((0, 0, 20), (128, 2, 22))], True),
            ("longer", [box((0, 0, 20), (129, 2, 22))], False),
            ("thin", [box((0, 0, 20), (80, 80, 21))], False),
            ("tough", [box((0, 0, 20), (8, 8, 28)), box((4, 4, 24), (5, 5, 25), material=anchor)],
             False)]:
        world = build(link, name, stem, *top, layout=layout)
        assert len(detach(link, world, snip).detached) == falls, name


def test_many_islands_cost_little_more_than_their_rock(server):
    link, side = server.link(protocol=2), 80
    world = build(link, "dust", box((0, 0, 20), (side, side, 20 + side), material=2))
    for z in range(20, 20 + side, 3):
        edit(link, world, box((0, 0, z), (side, side, z + 1), pb.OP_PAINT, material=3),
             cut((0, 0, z + 2), (side, side, z + 3)))
    for x in range(1, side, 2):
        edit(link, world, cut((x, 0, 20), (x + 1, side, 20 + side)),
             cut((0, x, 20), (side, x + 1, 20 + side)))
    halve = box((0, 0, 20), (side, side, 20 + side), pb.OP_DIG, affects=bytes([1 << 3] + [0] * 31))
    start = time.monotonic()
    assert removed(edit(link, world, halve, dry_run=True)) == 40 * 40 * 27
    plain = time.monotonic() - start
    assert not detach(link, world, halve).detached
    assert time.monotonic() - start < 30 * plain + 1


def test_the_props_of_a_piece_go_with_it(server):
    link = server.link(protocol=2)
    link.create("lawn", layout=MEADOW)
    near = pb.InRegion(world="lawn", region=region((0, 0, -8), (23, 23, 8)))
    edit(link, "lawn", cut((-8, -8, -8), (32, 0, 4)), cut((-8, 24, -8), (32, 32, 4)),
         cut((-8, 0, -8), (0, 24, 4)), cut((24, 0, -8), (32, 24, 4)))
    props = list(link.call(get_props=near).props.props)
    reply = detach(link, "lawn", cut((-4, -4, -8), (28, 28, -5)))
    assert len(reply.detached) == 1 and props
    assert {prop.id for prop in reply.record.removed_props} == {prop.id for prop in props}
    edit(link, "lawn", box((0, 0, -8), (24, 24, 0)))
    assert not link.call(get_props=near).props.props


@pytest.mark.any_store
def test_it_is_copied_by_restarts_forks_and_files(start, store, tmp_path):
    server = start()
    link = server.link(protocol=2)
    world = build(link, "arch", *ARCH)
    felled = detach(link, world, *CUTS, id="timber")
    detach(link, world, stroke((0, 0, 0)))
    before = head(link, world), link.hashes(world, AROUND)
    server.kill()
    server = start("--disk-cache-mb", 0)
    link = server.link(protocol=2)
    assert (head(link, world), link.hashes(world, AROUND)) == before
    assert fork(link, "old", world, revision=2).digest == felled.record.digest
    for name in "whole", "trimmed":
        karst_json("world", "export", world, tmp_path / name, "--server", server.address)
        karst_json("world", "import", tmp_path / name, name, "--server", server.address)
        assert head(link, name) == before[0]
        again = detach(link, name, *CUTS, id="timber")
        assert again.repeated and again.detached == felled.detached
        assert again.record.yields == felled.record.yields
        trim(link, world, 2)
    server.stop()
    check(server, store)


def test_a_piece_that_a_player_may_not_dig_stays(start_guarded, signer, tmp_path):
    server = start_guarded()
    token = signer.token(rights=["admin"])
    admin = server.link(token=token, protocol=2)
    world = build(admin, "arch", *ARCH)
    edit(admin, world, CUTS[0])
    names = [each.name for each in admin.create(world, layout=LEVEL).palette if each.id != 3]

    def falls(dry_run=True, **limits):
        link = server.link(token=signer.token(rights=["edit"], edit_limits=limits or None),
                           protocol=2)
        return len(detach(link, world, CUTS[1], dry_run=dry_run).detached)

    assert falls() == 1 == falls(size=48)
    assert falls(size=47) == falls(removes=names) == 0
    assert falls(boxes=[{"from": [0, -99, -99], "to": [99, 99, 99]}]) == 0
    keystone = pb.ProtectedBox(name="keystone", region=region((0, 0, 28), (0, 0, 28)))
    admin.call(protect=pb.Protect(world=world, put=[keystone]))
    assert falls(dry_run=False) == 0
    remote = ["--server", server.address, "--token", token]
    karst_json("world", "export", world, tmp_path / "file", *remote)
    karst_json("world", "import", tmp_path / "file", "copy", *remote)
    assert solid(admin, "copy", (0, 0, 28)) == [True]


def test_json_and_the_command_give_the_same_pieces(server):
    link = server.link(protocol=2)
    world = build(link, "told", *ARCH)
    edit(link, world, CUTS[0])
    piece, = detach(link, world, stroke((20, 0, 10), 7), dry_run=True).detached
    body = {"detach": True, "strokes": [{"op": "dig", "center": [20, 0, 10], "radius": 7}]}
    route = f"/v1/worlds/{world}/edits"
    reply = server.json("POST", route, json.dumps({**body, "dry_run": True}))
    told, = reply["detached"]
    assert sum(told["volume"].values()) == volume(piece)
    assert [at * UNIT for at in told["center"]] == [piece.x, piece.y, piece.z]
    assert [at * UNIT for at in told["mesh"]["positions"]] == list(piece.positions)
    assert told["mesh"]["normals"] == pytest.approx([n / 127 for n in piece.normals], abs=0.001)
    assert (told["mesh"]["indices"], told["mesh"]["materials"]) == (
        list(piece.indices), list(piece.materials))
    command = ["edit", world, "--at", "20,0,10", "--radius", 7, "--detach", "--server",
               server.address]
    assert karst_json(*command, "--dry-run") == reply
    assert "center" in karst(*command).stdout.lower() and history(link, world)[-1].detach
    assert server.json("POST", route, json.dumps(body))["detached"] == []
    for bad, words in ({**body, "rules": 1}, "rules 2"), (
            {"detach": True, "undo": {"actor": "eve"}}, "does not detach"):
        assert words in server.json("POST", route, json.dumps(bad), 400)["error"]["message"]
