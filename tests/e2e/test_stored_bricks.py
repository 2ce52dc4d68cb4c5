"""Bricks are stored as lists of strokes where they can be, and come back the same either way."""

import random
import sqlite3
from contextlib import closing

import pytest

from digging import any_stroke, edit_all, head, stroke
from harness import FULL, cube, pb

UNCACHED = ("--memory-cache-mb", 0, "--disk-cache-mb", 0)


def test_a_scattered_dig_takes_under_a_kilobyte(start):
    server, chance = start(), random.Random(1)
    link, count = server.link(), 2048
    for first in range(0, count, 64):
        for n in range(first, first + 64):
            cell = n // 16 % 8, n // 128, n % 16 - 8
            dig = stroke([16 * (part + chance.random()) for part in cell])
            link.send(edit=pb.Edit(world="demo", id=f"dig-{n:08}", actor="ana", strokes=[dig]))
        assert all(link.receive().HasField("edited") for _ in range(64))
    server.stop()
    with closing(sqlite3.connect(server.data / "worlds.db")) as database:
        (revision, checkpoint), = database.execute("SELECT revision, checkpoint FROM heads")
        (size,), = database.execute("SELECT sum(pgsize) FROM dbstat")
    assert revision == checkpoint == count and size < 1000 * count


@pytest.mark.any_store
def test_bricks_that_are_paged_in_and_extended_equal_those_kept_in_memory(start):
    chance = random.Random(2)
    strokes = [any_stroke(chance, 60) for _ in range(4000 if FULL else 400)]
    for each in strokes[::7]:
        each.affects = bytes([chance.randrange(1, 128) * 2])
    for part in range(2):
        server = start("--edit-cache-mb", 1, *UNCACHED)
        edit_all(server.link(), "demo", strokes[part * len(strokes) // 2:][:len(strokes) // 2])
        server.stop()
    link = start(*UNCACHED).link()
    link.create("kept", link.call(open_world=pb.OpenWorld(name="demo")).world.seed)
    edit_all(link, "kept", strokes)
    assert head(link, "demo") == head(link, "kept")
    assert link.hashes("demo", cube(4)) == link.hashes("kept", cube(4))
