"""Strokes and edits for tests, in voxels, and a disk that fails on demand."""

import json
import os
import random

from harness import BUILD, content_of, cube, pb

UNIT = 256
LEVEL = json.dumps({"top": 128, "endless": True, "strates": [{
    "archetype": "surface", "elevation": 0, "mountains": 0, "detail": 0, "water": 0, "landing": 0,
    "passage": "none"}]}).encode()
MEADOW = b"""{top: 128, endless: true, strates: [{archetype: surface, elevation: 0, mountains: 0,
  detail: 0, water: 0, landing: 0, passage: none,
  props: [{name: oak, spacing: 16, density: 1}]}]}"""


def stroke(at, radius=4, op=pb.OP_DIG, **more):
    x, y, z = (round(part * UNIT) for part in at)
    return pb.Stroke(**{"op": op, "shape": pb.SHAPE_SPHERE, "x": x, "y": y, "z": z,
                        "radius": round(radius * UNIT), **more})


def any_stroke(chance: random.Random, reach=40):
    made = stroke([chance.uniform(-reach, reach) for _ in range(3)], chance.uniform(2, 9),
                  chance.choice([pb.OP_DIG] * 3 + [pb.OP_FILL, pb.OP_SCULPT, pb.OP_PAINT,
                                                   pb.OP_RESTORE]))
    made.material = 2 if made.op in (pb.OP_FILL, pb.OP_PAINT) else 0
    made.strength = chance.choice([-400, 300]) if made.op == pb.OP_SCULPT else 0
    made.shape = chance.choice([pb.SHAPE_SPHERE, pb.SHAPE_BOX, pb.SHAPE_CAPSULE])
    if made.shape == pb.SHAPE_BOX:
        made.size_x, made.size_y, made.size_z = (chance.randrange(512, 5000) for _ in range(3))
        made.radius, made.yaw = 0, chance.randrange(65536)
    if made.shape == pb.SHAPE_CAPSULE:
        made.end_x, made.end_y, made.end_z = made.x + 3000, made.y - 2000, made.z + 900
    return made


def any_new_stroke(chance: random.Random, reach=40):
    """It may have any op, shape and turn of rules 2."""
    made = any_stroke(chance, reach)
    if chance.random() < 0.5:
        made.op, made.material = chance.choice([pb.OP_SCULPT, pb.OP_SMOOTH, pb.OP_FLATTEN]), 0
        made.strength = chance.choice([-8, 8]) * UNIT if made.op == pb.OP_SCULPT else UNIT
    if made.shape == pb.SHAPE_SPHERE and chance.random() < 0.7:
        made.shape = chance.choice([pb.SHAPE_CYLINDER, pb.SHAPE_CONE])
        made.height = chance.randrange(512, 5000)
    if made.shape not in (pb.SHAPE_SPHERE, pb.SHAPE_CAPSULE):
        made.yaw, made.pitch, made.roll = (chance.randrange(65536) for _ in range(3))
    return made


def try_edit(link, world, *strokes, **options):
    return link.call(edit=pb.Edit(world=world, strokes=strokes, **options))


def edit(link, world, *strokes, **options):
    reply = try_edit(link, world, *strokes, **options)
    assert reply.HasField("edited"), reply
    return reply.edited.record


def edit_all(link, world, strokes):
    """One edit for each stroke, many in flight."""
    records = []
    for first in range(0, len(strokes), 64):
        sent = [link.send(edit=pb.Edit(world=world, strokes=[each]))
                for each in strokes[first:first + 64]]
        records += [link.receive().edited.record for _ in sent]
    assert all(record.revision for record in records)
    return records


def history(link, world, at_least=0):
    """The edits that have not been trimmed."""
    opened = link.call(open_world=pb.OpenWorld(name=world, min_revision=at_least)).world
    records, gone = [], max(opened.trimmed_before - 1, 0)
    while page := link.call(
            get_edits=pb.GetEdits(world=world, after_revision=gone + len(records))).edits.edits:
        records += page
    return records


def head(link, world):
    opened = link.call(open_world=pb.OpenWorld(name=world)).world
    return opened.revision, opened.digest, opened.chain


def removed(record):
    return sum(each.removed for each in record.yields)


def region(low, high):
    return pb.Region(**{f"low_{axis}": at for axis, at in zip("xyz", low)},
                     **{f"high_{axis}": at for axis, at in zip("xyz", high)})


def solid(link, world, *places):
    queries = [pb.Query(kind=pb.QUERY_POINT, x=x * UNIT, y=y * UNIT, z=z * UNIT)
               for x, y, z in places]
    answers = link.call(run_queries=pb.RunQueries(world=world, queries=queries)).answers.answers
    return [answer.hit for answer in answers]


def voxels(link, world, keys=cube(2)):
    return b"".join(map(content_of, link.tiles(world, keys, pb.PRODUCT_MATERIALS)))


def faulty(folder):
    """The environment of a server whose disk obeys the files in `folder`: see faults.c."""
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return {**os.environ, "LD_PRELOAD": str(BUILD / "tests/faults.so"),
            "FAULT_FOLDER": str(folder), "ASAN_OPTIONS": sanitizer}
