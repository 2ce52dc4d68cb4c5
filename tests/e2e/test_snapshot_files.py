"""A trimmed world's file has a snapshot, which an import checks and stores in parts."""

import io
import random
import threading

import pytest
import zstandard
from digging import any_stroke, edit, edit_all, head, history, stroke
from harness import cube, frame, karst, karst_json, pb, read_frame, wait_until
from storing import check, delete, fork, query, rows, trim

KEYS = cube(4) + cube(2, 3)


def read_file(path):
    """The World, the pages of bricks and the edits."""
    data = path.read_bytes()
    assert data[:8] == b"KARSTWF\2"
    stream = io.BytesIO(zstandard.ZstdDecompressor().decompress(data[8:], 1 << 26))
    world, pages = pb.World.FromString(read_frame(stream)), []
    while not pages or not pages[-1].is_last:
        pages.append(pb.Bricks.FromString(read_frame(stream)))
    return world, pages, list(map(pb.EditRecord.FromString, iter(lambda: read_frame(stream), None)))


def file_of(world, pages, edits):
    return b"KARSTWF\2" + zstandard.compress(b"".join(map(frame, [world, *pages, *edits])))


def names(link):
    return [world.name for world in link.call(list_worlds=pb.ListWorlds()).worlds.worlds]


def export_trimmed(server, path, count, before, reach=20):
    chance, link = random.Random(5), server.link()
    edit_all(link, "demo", [any_stroke(chance, reach) for _ in range(count - 1)])
    edit(link, "demo", stroke((0, 0, 0)), id="last", actor="ana")
    trim(link, "demo", before)
    karst_json("world", "export", "demo", path, "--server", server.address)
    wait_until(lambda: names(link) == ["demo"])
    return link


@pytest.mark.any_store
@pytest.mark.local_too
def test_an_imported_snapshot_goes_on_like_the_original(start, store, tmp_path):
    server, path = start("--edit-cache-mb", 1), tmp_path / "file"
    link = export_trimmed(server, path, 150, 20, reach=90)
    world, pages, edits = read_file(path)
    assert (world.name, world.trimmed_before, len(edits)) == ("demo", 20, 131) and len(pages) > 2
    other = start("--edit-cache-mb", 1, "--request-kb", 320, data="other")
    for created in True, False:
        made = karst_json("world", "import", path, "copy", "--server", other.address)
        assert (made["created"], made["trimmed_before"]) == (created, 20)
    copy, log = other.link(), history(link, "demo")
    wait_until(lambda: names(copy) == ["copy", "demo"])
    assert rows(other) == rows(server)
    for record in log:
        del record.zones[:]
    assert history(copy, "copy") == log and head(copy, "copy") == head(link, "demo")
    assert copy.hashes("copy", KEYS) == link.hashes("demo", KEYS)
    assert edit(copy, "copy", stroke((0, 0, 0)), id="last") == log[-1]
    fork(copy, "heir", "copy")
    chance = random.Random(6)
    more = [any_stroke(chance, 90) for _ in range(20)]
    ends = [[(record.digest, record.chain) for record in edit_all(*where, more)]
            for where in [(link, "demo"), (copy, "copy")]]
    assert ends[0] == ends[1]
    other.stop()
    check(other, store)


def test_a_folder_exports_and_imports_a_snapshot_without_bricks(tmp_path):
    one, other = (["--data", tmp_path / name] for name in ("one", "other"))
    karst_json("world", "create", "w", "--seed", 1, *one)
    for _ in range(2):
        karst_json("edit", "w", "--op", "restore", "--at", "0,0,0", "--radius", 4, *one)
    trimmed = karst_json("world", "trim", "w", "--before", 2, *one)
    karst_json("world", "export", "w", tmp_path / "file", *one)
    assert not read_file(tmp_path / "file")[1][0].bricks
    made = karst_json("world", "import", tmp_path / "file", "w", *other)
    assert all(made[key] == trimmed[key] for key in ("revision", "digest", "chain"))


def test_a_world_is_exported_while_it_is_edited(start, tmp_path):
    server, path, is_over = start(), tmp_path / "file", threading.Event()
    link = export_trimmed(server, path, 100, 100, reach=90)

    def dig(chance):
        for _ in range(5000):
            if not is_over.is_set():
                edit(link, "demo", any_stroke(chance, 90))

    digger = threading.Thread(target=dig, args=[random.Random(7)])
    digger.start()
    try:
        karst_json("world", "export", "demo", path, "--server", server.address)
    finally:
        is_over.set()
        digger.join()
    made = karst_json("world", "import", path, "copy", "--server", server.address)
    assert head(link, "copy")[1] == history(link, "demo")[made["revision"] - 100].digest


def test_the_right_to_replicate_exports_a_world_at_rest(start_guarded, signer, tmp_path):
    server = start_guarded()
    link = server.link(token=signer.token(rights=["admin"]))
    edit_all(link, "demo", [stroke((0, 0, 0)), stroke((9, 0, 0))])
    trim(link, "demo", 2)
    karst_json("world", "export", "demo", tmp_path / "file", "--server", server.address,
               "--token", signer.token(rights=["replicate"]))
    assert read_file(tmp_path / "file")[0].digest == head(link, "demo")[1]


def damages(path):
    """Gives files, and words of the error that each must get."""
    def changed(change):
        world, pages, edits = read_file(path)
        change(world, pages[0].bricks, edits)
        return file_of(world, pages, edits)

    def merged(pick, **fields):
        def change(*parts):
            for name, value in fields.items():
                setattr(pick(*parts), name, value)
        return changed(change)

    whole = path.read_bytes()
    yield from ((whole[:size], "is cut short") for size in (9, len(whole) // 2, len(whole) - 1))
    yield whole[:-2] + bytes([whole[-2] ^ 1, whole[-1]]), "is damaged"
    yield whole + b"x", "goes on after"
    yield b"KARSTWF\x09" + whole[8:], "newer Karst"
    yield changed(lambda world, bricks, edits: bricks.pop()), "do not add up"
    yield changed(lambda world, bricks, edits: edits.pop(1)), "not those of the world"
    yield changed(lambda world, bricks, edits: edits[0].yields.add(material=999)), "material"
    for fields, words in [({"sum": 1}, "another sum"), ({"data": b""}, "malformed"),
                          ({"data": b"\2\0\xff\xff"}, "malformed"), ({"lod": 99}, "outside"),
                          ({"data": zstandard.compress(bytes(1 << 20))}, "malformed"),
                          ({"x": 2**31 - 1}, "outside"), ({"z": -2**31}, "outside")]:
        yield merged(lambda world, bricks, edits: bricks[-1], **fields), words
    yield merged(lambda world, bricks, edits: edits[1], actor="bo"), "does not follow"
    yield merged(lambda world, bricks, edits: edits[0], id="last"), "has its id"
    yield merged(lambda world, bricks, edits: edits[0].strokes[0], op=0), "stroke 1"
    yield merged(lambda world, bricks, edits: world, digest=1), "not those of the world"
    yield merged(lambda world, bricks, edits: world, trimmed_before=99), "no start"


@pytest.mark.any_store
def test_a_damaged_file_is_named_and_leaves_nothing(start, tmp_path):
    server, bad = start(), tmp_path / "bad.karst"
    link = export_trimmed(server, tmp_path / "file", 6, 3)
    before = rows(server)
    for content, words in damages(tmp_path / "file"):
        bad.write_bytes(content)
        result = karst("world", "import", bad, "copy", "--server", server.address)
        assert result.returncode == 1 and "bad.karst" in result.stderr and words in result.stderr
    wait_until(lambda: names(link) == ["demo"])
    assert rows(server) == before and len(query(server, "SELECT 1 FROM lineage")) == 1
    assert server.metric("store_errors_total") == 0


@pytest.mark.any_store
def test_an_import_that_is_cut_off_is_never_seen_and_is_freed(start, store, tmp_path):
    server = start()
    link = export_trimmed(server, tmp_path / "file", 6, 3)
    world, pages, edits = read_file(tmp_path / "file")
    before = rows(server)

    def add(name):
        return link.call(
            add_to_import=pb.AddToImport(temporary=name, bricks=pages[0].bricks, history=edits))

    def finish(name):
        return link.call(finish_import=pb.FinishImport(temporary="part", name=name))

    link.create("part", recipe=world.recipe, temporary=True)
    assert "nothing was imported" in finish("copy").error.message
    assert add("part").HasField("done") and rows(server) == (2 * before[0], 2 * before[1])
    assert names(link) == ["demo", "part"] and head(link, "part")[:2] == (0, 0)
    assert finish("demo").world.trimmed_before == 3
    check(server, store)
    server.kill()
    server = start()
    link = server.link()
    assert names(link) == ["demo"] and rows(server) == before

    # No part may be added to the rows of another world.
    link.create("part", recipe=world.recipe, temporary=True)
    assert add("part").HasField("done") and finish("copy").world.created
    link.create("gone", preset="noise")
    fork(link, "orphan", "gone", temporary=True)
    for name in "gone", "copy":
        assert "new temporary world" in add(name).error.message
        delete(link, name)
    for name in "part", "orphan":
        assert "new temporary world" in add(name).error.message
