"""No acknowledged edit is lost: to a failing disk, paging, or a move to another server."""

import random
import sqlite3
from contextlib import closing

import pytest

from digging import any_stroke, edit, edit_all, faulty, head, history, stroke, try_edit
from harness import ANY_PORTS, BUILD, FULL, cube, karst, karst_json, pb, run, wait_until

UNCACHED = ("--memory-cache-mb", 0, "--disk-cache-mb", 0)


@pytest.mark.parametrize("fault", ["full", "write_error", "sync_error"])
def test_a_failing_disk_refuses_edits_and_serves_tiles(start, tmp_path, fault):
    server = start(env=faulty(tmp_path))
    link = server.link()
    kept = edit(link, "demo", stroke((20, 0, -4)), id="kept")
    before = link.hashes("demo", cube(2))
    (tmp_path / fault).touch()
    error = try_edit(link, "demo", stroke((-20, 0, -4)), id="retried").error
    assert error.code == pb.ERROR_STORAGE
    assert ("full" if fault == "full" else "I/O") in error.message
    assert link.hashes("demo", cube(2)) == before and link.hashes("demo", cube(4, 1))
    assert head(link, "demo")[0] == 1 and server.metric("store_errors_total") > 0
    (tmp_path / fault).unlink()
    retried = edit(link, "demo", stroke((-20, 0, -4)), id="retried")
    after = link.hashes("demo", cube(2))
    server.kill()
    link = start(*UNCACHED).link()
    assert history(link, "demo") == [kept, retried]
    assert link.hashes("demo", cube(2)) == after != before


def test_edits_in_flight_share_a_sync(start, tmp_path):
    (tmp_path / "slow_sync").touch()
    server = start(env=faulty(tmp_path))
    edit_all(server.link(), "demo", [stroke((9 * i, 0, 9000), 1) for i in range(256)])
    assert server.metric('stage_seconds_count{stage="commit"}') < 128


@pytest.mark.any_store
def test_bricks_are_paged_under_the_cap(start):
    chance = random.Random(4)
    strokes = [any_stroke(chance, 250) for _ in range(1500 if FULL else 400)]
    keys = [key for lod in (1, 2) for key in cube(4, lod)]
    small, roomy = start("--edit-cache-mb", 8, *UNCACHED), start(data="roomy")
    links = [small.link(), roomy.link()]
    assert len({edit_all(link, "demo", strokes)[-1].digest for link in links}) == 1
    assert links[0].hashes("demo", keys) == links[1].hashes("demo", keys)
    assert small.metric("edit_cache_bytes") <= 8 << 20 < roomy.metric("edit_cache_bytes")
    assert small.metric("edit_cache_reads_total") > 0
    small.stop()
    again = start(*UNCACHED)
    assert again.link().hashes("demo", keys) == links[1].hashes("demo", keys)
    assert again.metric('stage_seconds_count{stage="bake"}') == 0


@pytest.mark.parametrize("damage", [
    "DELETE FROM parts WHERE place = (SELECT min(place) FROM parts)",
    "DELETE FROM parts",
    "UPDATE parts SET content = substr(content, 1, length(content) - 3)",
    "UPDATE parts SET content = (SELECT content FROM parts ORDER BY length(content) DESC)",
    "UPDATE heads SET checkpoint = 0, digest = 0; DELETE FROM edits WHERE revision = 1",
    "UPDATE edits SET record = zeroblob(length(record))",
    "DELETE FROM edits",
    "DELETE FROM heads",
])
def test_a_damaged_store_gives_a_refusal_and_never_undug_ground(start, tmp_path, damage):
    server = start(*UNCACHED)
    link = server.link()
    edit_all(link, "demo", [stroke((3, 3, -3)), stroke((12, 3, -3))])
    right = link.hashes("demo", cube(2))
    server.stop()
    path = tmp_path / "data/worlds.db"
    with closing(sqlite3.connect(path)) as database:
        database.executescript(damage)
    damaged = path.read_bytes()
    try:
        server = start(*UNCACHED)
    except ValueError:
        result = run(BUILD / "karstd", "--data", path.parent, *ANY_PORTS)
        assert result.returncode == 1 and "damaged" in result.stderr
        assert path.read_bytes() == damaged
        return
    refusal = server.link().call(open_world=pb.OpenWorld(name="demo")).error
    if refusal.code:
        assert refusal.code == pb.ERROR_STORAGE and "damaged" in refusal.message
        assert server.metric("store_errors_total") > 0
        return
    tiles = server.link().tiles("demo", cube(2))
    assert all(tile.error.code == pb.ERROR_STORAGE or tile.hash == hashed
               for tile, hashed in zip(tiles, right))
    assert any(tile.error.code for tile in tiles) and server.metric("store_errors_total") > 0


@pytest.mark.any_store
def test_a_temporary_world_ends_with_its_connection_or_its_server(start):
    server = start()
    first, second = server.link(), server.link()
    first.create("first", temporary=True)
    second.create("second", temporary=True)
    edit(second, "second", stroke((0, 0, -9)))
    first.close()
    wait_until(lambda: server.metric("worlds") == 2)
    server.kill()
    assert start().metric("worlds") == 1


@pytest.mark.any_store
def test_a_world_moves_as_one_file(start, tmp_path):
    source, target = start(), start(data="target")
    link, chance, file = source.link(), random.Random(5), tmp_path / "demo.karst"
    edit(link, "demo", stroke((0, 0, -3)), id="first", actor="Zoë")
    edit_all(link, "demo", [any_stroke(chance) for _ in range(300)])
    exported = karst_json("world", "export", "demo", file, "--server", source.address)
    assert exported["revision"] == 301

    def bring(name):
        return karst("world", "import", file, name, "--server", target.address)

    assert bring("moved").returncode == bring("moved").returncode == 0
    there = target.link()
    assert history(there, "moved") == history(link, "demo")
    assert there.hashes("moved", cube(4)) == link.hashes("demo", cube(4))
    assert bring("demo").returncode == 1 and head(there, "demo")[0] == 0
    whole = file.read_bytes()
    for bad, words in [(b"", "not a world"), (whole[:-2], "cut short"), (whole + b"x", "goes on"),
                       (whole[:7] + b"\x09" + whole[8:], "newer"),
                       (whole[:-1] + bytes([whole[-1] ^ 1]), "damaged")]:
        file.write_bytes(bad)
        assert words in bring("broken").stderr
    wait_until(lambda: target.metric("worlds") == 2)
