"""Worlds and caches across restarts, damage and their caps."""

import contextlib
import sqlite3
import subprocess

import pytest
from harness import ANY_PORTS, BUILD, FULL, cube, pb, run, wait_until

KEYS = cube(4)


def filled(start, *flags):
    """Stops a server whose cache.db holds KEYS, and gives its folder and their hashes."""
    server = start(*flags)
    link = server.link()
    link.create("noise", preset="noise")
    hashes = link.hashes("noise", KEYS)
    server.stop()
    return server.data, hashes


def execute(path, statement):
    with contextlib.closing(sqlite3.connect(path)) as database, database:
        database.execute(statement)


@pytest.mark.any_store
def test_acknowledged_changes_survive_a_kill(start):
    server = start()
    link = server.link()
    made = link.create("mine", 2**63 + 5, layout=b"strates: [{archetype: noise, octaves: 2}]")
    hashes = link.hashes("mine", KEYS)
    assert link.call(delete_world=pb.DeleteWorld(name="demo")).HasField("done")
    server.kill()
    link = start("--disk-cache-mb", 0).link()
    (world,) = link.call(list_worlds=pb.ListWorlds()).worlds.worlds
    assert (world.name, world.id, world.seed) == ("mine", made.id, made.seed)
    assert link.hashes("mine", KEYS) == hashes


def test_the_disk_cache_serves_after_a_restart(start):
    _, hashes = filled(start)
    server = start()
    assert server.link().hashes("noise", KEYS) == hashes
    assert server.metric("disk_cache_hits_total") > 50
    assert server.metric("disk_cache_hits_total") + server.metric("tiles_generated_total") == 64


def test_worlds_of_one_terrain_share_tiles(start):
    server = start()
    link = server.link()
    link.create("yaml", layout=b"strates:\n- archetype: noise\n")
    link.create("json", layout=b'{"strates": [{"gain": 0.50, "archetype": "noise"}]}')
    link.create("other", 2, layout=b"strates:\n- archetype: noise\n")
    assert link.hashes("yaml", KEYS) == link.hashes("json", KEYS)
    assert server.metric("tiles_generated_total") == server.metric("memory_cache_hits_total") == 64
    assert link.hashes("other", KEYS) != link.hashes("yaml", KEYS)


def flip_bytes(path):
    damaged = bytearray(path.read_bytes())
    for at in range(len(damaged) // 2, len(damaged), 997):
        damaged[at] ^= 0x10
    path.write_bytes(damaged)


@pytest.mark.parametrize("damage", [
    flip_bytes,
    lambda path: path.write_bytes(b"not a database" * 100),
    lambda path: path.write_bytes(path.read_bytes()[:100_000]),
    lambda path: execute(path, "UPDATE tiles SET tile = substr(tile, 1, 9)"),
    lambda path: execute(path, "PRAGMA user_version = 99"),
], ids=["flipped", "replaced", "cut", "short rows", "newer"])
def test_a_damaged_cache_gives_correct_tiles_and_a_counter(start, damage):
    data, hashes = filled(start)
    damage(data / "cache.db")
    server = start()
    assert server.link().hashes("noise", KEYS) == hashes
    assert server.metric("disk_cache_errors_total") > 0


@pytest.mark.parametrize("damage", [
    lambda path: path.write_bytes(b"not a database" * 100),
    lambda path: execute(path, "PRAGMA user_version = 99"),
    lambda path: execute(path, "PRAGMA application_id = 7"),
    lambda path: execute(path, "UPDATE worlds SET seed = seed + 1"),
], ids=["replaced", "newer", "foreign", "altered"])
def test_a_damaged_world_store_is_refused_and_left_alone(start, damage):
    data, _ = filled(start)
    damage(data / "worlds.db")
    before = (data / "worlds.db").read_bytes()
    result = run(BUILD / "karstd", "--data", data, *ANY_PORTS)
    assert result.returncode == 1 and "worlds.db" in result.stderr
    assert (data / "worlds.db").read_bytes() == before


def test_exploring_fills_neither_memory_nor_disk(start):
    server = start("--memory-cache-mb", 1, "--disk-cache-mb", 2, stderr=subprocess.PIPE)
    link = server.link()
    link.create("noise", preset="noise")
    streamed = 0
    for row in range(1000):
        keys = [(0, x, row, 0) for x in range(128)]
        streamed += sum(len(tile.data) for tile in link.tiles("noise", keys))
        assert server.metric("memory_cache_bytes") <= 1 << 20
        assert sum(path.stat().st_size for path in server.data.glob("cache.db*")) < 3 << 20
        if streamed > (100 if FULL else 20) << 20:
            break
    wait_until(lambda: server.metric("disk_cache_evictions_total") > 0)
    assert server.metric("memory_cache_evictions_total") > 0
    assert server.metric("disk_cache_errors_total") == 0


@pytest.mark.any_store
def test_worlds_over_the_limit_are_refused(start):
    link = start("--max-worlds", 2).link()
    link.create("second")
    error = link.call(create_world=pb.CreateWorld(name="third")).error
    assert error.code == pb.ERROR_LIMIT and "max_worlds" in error.message
