"""Assets are stored once, and follow their worlds wherever those go."""

import socket
import sqlite3
from contextlib import closing

import numpy
import pytest
import zstandard
from PIL import Image

from clustering import new_database, sql
from digging import edit, head, stroke
from harness import BUILD, PATIENCE, cube, hash_of, karst, karst_json, pb, run, wait_until
from raw_http import chunked, request
from stamp_files import glb
from storing import check, delete, fork, query, trim
from uploading import chunks_of, create_with, download, heights, layout_of, post

HILLS = heights(512)  # Its asset has several chunks, and under 1 MiB.
KEYS = cube(2) + cube(2, 3)


@pytest.fixture
def layout(tmp_path):
    (tmp_path / "art").mkdir()
    (tmp_path / "art/hills.r16").write_bytes(HILLS)
    (tmp_path / "hills.yaml").write_bytes(layout_of("art/hills.r16"))
    return tmp_path / "hills.yaml"


@pytest.fixture
def mixed(tmp_path):
    """A layout with a file of each kind."""
    slope = numpy.add.outer(numpy.arange(48), numpy.arange(64) ** 1.2).astype(numpy.float32)
    Image.fromarray(slope).save(tmp_path / "slope.tif")
    (tmp_path / "rock.glb").write_bytes(glb())
    (tmp_path / "rocks.csv").write_text("x,y,yaw\n-30,10,0\n10,-20,90\n")
    (tmp_path / "mixed.yaml").write_text("""
        stamps: [{op: fill, mesh: rock.glb, list: rocks.csv, on_ground: true}]
        strates: [{archetype: custom, height: '40 * image("slope.tif", size=256) - 20'}]""")
    return tmp_path / "mixed.yaml"


def create(server, name, layout):
    return karst_json("world", "create", name, "--seed", 1, "--layout", layout,
                      "--server", server.address)


def counts(server):
    return query(server, "SELECT (SELECT count(*) FROM assets), "
                         "(SELECT count(*) FROM asset_chunks)")[0]


def change(server, store, statement):
    if store(server.data):
        sql(store(server.data)[1], statement)
        return
    with closing(sqlite3.connect(server.data / "worlds.db")) as database, database:
        database.execute(statement)


@pytest.mark.any_store
def test_an_asset_is_kept_once_for_as_long_as_a_world_uses_it(start, store, layout):
    server = start()
    made = create(server, "a", layout)
    assert made["terrain_id"] == karst_json("layout", "check", layout, "--seed", 1)["terrain_id"]
    link, stored, size = server.link(), counts(server), server.metric("asset_bytes")
    tiles = link.hashes("a", KEYS)
    assert stored[0] == 1 and stored[1] > 1 and size > len(HILLS) and len(set(tiles)) > 4
    fork(link, "b", "a")
    create(server, "c", layout)
    assert (counts(server), server.metric("asset_bytes")) == (stored, size)
    delete(link, "a")
    server.stop()
    check(server, store)

    server = start()
    link = server.link()
    assert server.metric("asset_bytes") == 0
    fork(link, "d", "b", temporary=True)
    assert link.hashes("d", KEYS) == link.hashes("c", KEYS) == tiles
    post(server, heights(9))
    change(server, store, "UPDATE assets SET expires = 0")
    delete(link, "b")
    delete(link, "c")
    wait_until(lambda: counts(server) == stored)
    link.close()
    wait_until(lambda: counts(server) == (0, 0) and server.metric("asset_bytes") == 0)


@pytest.mark.any_store
@pytest.mark.parametrize("damage, words", [
    ("DELETE FROM asset_chunks WHERE number = 1", "damaged"),
    ("UPDATE asset_chunks SET content = (SELECT content FROM asset_chunks WHERE number = 1) "
     "WHERE number = 0", "damaged"),
    ("DELETE FROM assets", "missing")], ids=["lost chunk", "wrong chunk", "lost row"])
def test_damage_is_an_error_until_the_file_is_uploaded_again(start, store, layout, damage, words):
    server = start()
    create(server, "a", layout)
    tiles = server.link().hashes("a", KEYS)
    server.stop()
    change(server, store, damage)
    checked = run(BUILD / "karstd", "check", "--data", server.data, *store(server.data))
    assert checked.returncode != 0 and f"is {words}" in checked.stdout

    server = start()
    error = server.json("GET", "/v1/worlds/a/tiles/0/0/0/0.tile", status=409)["error"]
    assert error["code"] == "no_asset" and f"is {words}; upload it" in error["message"]
    assert not create(server, "a", layout)["created"]
    assert server.link().hashes("a", KEYS) == tiles
    assert query(server, "SELECT users FROM assets") == [(1,)]
    check(server, store)


def test_http_takes_a_file_and_a_layout_that_names_it(start, layout):
    server = start("--asset-file-mb", 1)
    stored = post(server, HILLS).hex()
    wanted = karst_json("layout", "check", layout, "--seed", 1)["terrain_id"]
    text = layout.read_bytes()
    for name, files, body in [("a", f"&files=x,y.png:{'0' * 32},art/hills.r16:{stored}", text),
                              ("b", "", layout_of(f"asset:{stored}"))]:
        made = server.json("PUT", f"/v1/worlds/{name}?seed=1{files}", body, 201)
        assert made["terrain_id"] == wanted

    def refusal(method, path, body, status):
        return server.json(method, path, body, status)["error"]["message"]

    # The server could read this very file, and must not.
    own = layout_of(str(layout.parent / "art/hills.r16"))
    assert "upload the file" in refusal("PUT", "/v1/worlds/c?seed=1", own, 400)
    unknown = layout_of("asset:" + "0" * 32)
    assert "is missing" in refusal("PUT", "/v1/worlds/c?seed=1", unknown, 409)
    assert "cannot use 'a.png'" in refusal("POST", "/v1/assets?name=a.png", b"junk!", 400)
    assert "?name=" in refusal("POST", "/v1/assets", b"junk", 400)
    for sent, words in [
            (request("/v1/assets?name=a", "Content-Length: 1048577", method="POST"), b"asset_file"),
            (request("/v1/assets/../worlds/a/edits", "Content-Length: 300000", method="POST"),
             b"layout_kb"),
            (chunked("/v1/assets?name=a.r16", [HILLS[:999], HILLS[999:]]), stored.encode())]:
        with socket.create_connection(("127.0.0.1", server.http_port), PATIENCE) as connection:
            connection.sendall(sent)
            connection.shutdown(socket.SHUT_WR)
            assert words in connection.makefile("rb").read()


def test_an_upload_is_checked_and_spoils_nothing(start):
    first, second = start(), start("--upload-memory-mb", 1, data="second")
    stored = create_with(first, "a", HILLS)
    link = first.link(protocol=2)
    asset = download(link, "a", stored)
    assert hash_of(asset) == stored
    assert link.call(get_asset=pb.GetAsset(world="demo", hash=stored)).error.code == \
        pb.ERROR_NO_ASSET
    assert link.call(get_asset=pb.GetAsset(world="a", hash=stored, first=99)).error.code == \
        pb.ERROR_BAD_REQUEST

    link, offer = second.link(protocol=2), pb.AssetChunks(hash=stored, size=len(asset))

    def send(parts):
        return [link.call(put_asset=part) for part in parts]

    assert not send([offer])[0].asset_progress.stored
    parts = chunks_of(asset)
    replies = send([parts[1], parts[0], parts[0], *parts[1:]])
    assert [reply.asset_progress.next for reply in replies[:4]] == [0, 1, 1, 2]
    assert replies[-1].asset_progress.stored
    for bad, words in [(chunks_of(asset[:-1] + bytes([asset[-1] ^ 1]), hash=stored), "damaged"),
                       (chunks_of(b"no asset"), "not one that this Karst reads"),
                       (chunks_of(b"a", size=1 << 29), "over the limit"),
                       ([pb.AssetChunks(hash=stored, size=9, chunks=[b"junk"])], "zstd")]:
        assert words in send(bad)[-1].error.message
    assert send([offer])[0].asset_progress.stored
    noise = b"".join(hash_of(b"%d" % i) for i in range(5 << 14))
    assert any("upload_memory_mb" in reply.error.message for reply in send(chunks_of(noise)))
    assert post(second, HILLS) == stored


def test_idle_worlds_make_room_for_the_assets_of_others(start):
    server = start("--asset-memory-mb", 1)
    create_with(server, "a", HILLS)
    other = create_with(server, "b", heights(512, 1))
    link = server.link()
    assert link.hashes("a", KEYS) != link.hashes("b", KEYS)
    link.send(get_edits=pb.GetEdits(world="b", wait=True))
    error = link.call(open_world=pb.OpenWorld(name="a")).error
    assert error.code == pb.ERROR_LIMIT and "asset_memory_mb" in error.message
    assert server.metric("asset_bytes") == len(download(link, "b", other))


@pytest.mark.parametrize("is_trimmed", [False, True])
def test_a_world_file_carries_its_assets(start, layout, tmp_path, is_trimmed):
    server, file = start(), tmp_path / "a.karst"
    create(server, "a", layout)
    link = server.link()
    for x in range(3):
        edit(link, "a", stroke((9 * x, 0, 0), 25))
    if is_trimmed:
        trim(link, "a", 2)
    karst_json("world", "export", "a", file, "--server", server.address)
    assert file.read_bytes()[7] == (4 if is_trimmed else 5)
    karst_json("world", "import", file, "b", "--data", tmp_path / "other")
    other = start(data="other").link()
    assert head(other, "b") == head(link, "a") and other.hashes("b", KEYS) == link.hashes("a", KEYS)

    plain = bytearray(zstandard.ZstdDecompressor().decompress(file.read_bytes()[8:], 1 << 22))
    plain[9000] ^= 1
    file.write_bytes(file.read_bytes()[:8] + zstandard.compress(plain))
    refused = karst("world", "import", file, "c", "--server", server.address)
    assert refused.returncode != 0 and "is damaged" in refused.stderr


def test_a_backup_has_the_assets(start, layout, tmp_path):
    server = start()
    create(server, "a", layout)
    for action, folder in ("backup", server.data), ("restore", tmp_path / "other"):
        done = run(BUILD / "karstd", action, tmp_path / "backup.db", "--data", folder)
        assert done.returncode == 0, done.stderr
    assert start(data="other").link().hashes("a", KEYS) == server.link().hashes("a", KEYS)


def test_commands_give_the_same_from_a_layout_a_server_and_a_folder(start, layout, tmp_path):
    server, folder = start(), ["--data", tmp_path / "own"]
    create(server, "a", layout)
    karst_json("world", "create", "a", "--seed", 1, "--layout", layout, *folder)
    sources = [["--seed", 1, "--layout", layout], ["a", "--server", server.address], ["a", *folder]]
    pictures = []
    for source in sources:
        karst_json("render", *source, "--width", 32, "--height", 24, "--distance", 64,
                   "-o", tmp_path / "a.png")
        pictures.append((tmp_path / "a.png").read_bytes())
    assert pictures[0] == pictures[1] == pictures[2]
    shown = karst_json("layout", "show", *sources[1])["layout"]
    assert server.link().create("b", layout=shown.encode()).terrain_id == \
        server.link().call(open_world=pb.OpenWorld(name="a")).world.terrain_id
    (tmp_path / "art/hills.r16").unlink()
    refused = karst("world", "create", "c", "--layout", layout, "--server", server.address)
    assert refused.returncode != 0 and "art/hills.r16" in refused.stderr


def test_every_kind_of_file_reaches_every_command(start, mixed, tmp_path):
    server, folder = start(), ["--data", tmp_path / "own"]
    create(server, "a", mixed)
    assert counts(server)[0] == 3
    karst_json("world", "create", "a", "--seed", 1, "--layout", mixed, *folder)
    box = ["--from", "-32,-32,-32", "--to", "32,32,32"]

    def results(*source):
        karst_json("map", *source, *box, "-o", tmp_path / "out.png")
        karst_json("export", *source, *box, "-o", tmp_path / "out.glb")
        karst_json("tile", *source, 0, -1, 0, 0, "-o", tmp_path / "out.tile")
        return (karst_json("audit", *source, *box, "--tiles", 2),
                karst_json("query", *source, "--kind", "ray", "--at", "-28,8,60", "--distance", 99),
                [(tmp_path / f"out.{kind}").read_bytes() for kind in ("png", "glb", "tile")])

    wanted = results("--seed", 1, "--layout", mixed)
    assert results("a", "--server", server.address) == results("a", *folder) == wanted
    karst_json("verify", "--world", "a", "--server", server.address, *folder)
    (tmp_path / "rocks.csv").write_text("x,y\n900,900\n")
    bare = results("--seed", 1, "--layout", mixed)
    assert all(one != other for one, other in zip(bare[2], wanted[2]))


def test_each_node_serves_what_was_uploaded_to_another(start, postgres, mixed, layout):
    url = new_database(postgres)
    first, second = (start("--database", url, data=name) for name in "ab")
    create(first, "a", mixed)
    here, there = first.link(protocol=2), second.link(protocol=2)
    bare = there.hashes("a", KEYS)
    edit(there, "a", stroke((0, 0, 0), 25))
    dug = [tile.hash for tile in here.tiles("a", KEYS, min_revision=1)]
    assert there.hashes("a", KEYS) == dug != bare
    karst_json("verify", "--world", "a", "--server", first.address, "--other", second.address)
    karst_json("world", "fork", "a", "b", "--layout", layout, "--server", second.address)
    assert here.hashes("b", KEYS) == there.hashes("b", KEYS) != dug and head(here, "b")[0] == 1
    assert counts(first)[0] == 4
    change(first, lambda _: ["--database", url], "UPDATE assets SET expires = 0")
    delete(here, "a")
    wait_until(lambda: counts(first)[0] == 1)


def test_feeds_and_hybrids_fetch_the_assets(start, join, hybrid_of, tmp_path, monkeypatch):
    server = start()
    stored = create_with(server, "a", HILLS)
    link = server.link()
    edit(link, "a", stroke((0, 0, 0), 25))
    tiles, peer = link.hashes("a", KEYS), join(server, "a")
    peer("until", 1)
    assert [peer("tile", *key) for key in KEYS] == [each.hex() for each in tiles]

    monkeypatch.setenv("BRIDGE_ASSETS", str(tmp_path / "kept"))
    kept, asset = tmp_path / f"kept/{stored.hex()}.asset", download(link, "a", stored)

    def is_downloaded():
        before = server.metric("sent_bytes_total")
        assert hybrid_of(server).link().hashes("a", KEYS) == tiles
        assert kept.read_bytes() == asset
        return server.metric("sent_bytes_total") - before > len(zstandard.compress(asset)) / 2

    assert is_downloaded() and not is_downloaded()
    kept.write_bytes(asset[:-1] + bytes([asset[-1] ^ 1]))
    assert is_downloaded()
    (tmp_path / "b.r16").write_bytes(heights(600))
    (tmp_path / "b.yaml").write_bytes(layout_of("b.r16"))
    assert create(hybrid_of(server), "b", tmp_path / "b.yaml")["created"]


def test_clients_may_leave_and_the_server_stop_at_any_stage(start):
    server = start("--idle-worlds", 0)
    stored = create_with(server, "a", HILLS)
    parts = chunks_of(download(server.link(), "a", stored))
    offer = pb.AssetChunks(hash=stored, size=parts[0].size)

    def start_all_and_leave(count):
        for bodies in ([{"put_asset": part} for part in parts[:count]], [{"put_asset": offer}],
                       [{"fork_world": pb.ForkWorld(name="b", source="a", temporary=True)}],
                       [{"get_asset": pb.GetAsset(world="a", hash=stored)}]):
            with closing(server.link()) as link:
                for body in bodies:
                    link.send(**body)
        with socket.create_connection(("127.0.0.1", server.http_port), PATIENCE) as connection:
            connection.sendall(request("/v1/assets?name=a.r16", body=HILLS)[:count << 18])

    for count in range(1, 9):
        start_all_and_leave(count)
    wait_until(lambda: query(server, "SELECT users FROM assets") == [(1,)] and
               server.metric("asset_bytes") == 0)
    start_all_and_leave(9)
    server.stop()
    assert hash_of(download(start().link(), "a", stored)) == stored
