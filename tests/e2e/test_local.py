"""libkarst-local and `karst --data` beside karstd. Tests marked `local_too` run on both."""

import json
import os
import shutil

import pytest
from digging import edit, head, stroke
from harness import BRIDGE, BUILD, ROOT, content_of, cube, karst, karst_json, pb, run

BOX = "--from -64,-64,-64 --to 64,64,64"
READS = [
    "world list", "world show demo", "world history demo", "world export demo out.karst",
    "layout show demo", "tile demo 0 0 0 -1 -o out.tile", f"export demo {BOX} -o out.glb",
    "render demo --view map --span 128 --width 32 --height 32 -o out.png",
    "query demo --kind ray --at 10,10,100 --distance 256", f"props demo {BOX}",
    f"map demo {BOX} -o out.png", "query demo --kind path --at 0,0,12 --to 30,9,12",
    f"manifest demo {BOX}", f"audit demo {BOX} --tiles 1"]


def listing(folder):
    return sorted(path.name for path in folder.iterdir())


def test_the_same_requests_get_the_same_answers(start):
    region = pb.InRegion(world="demo", region=pb.Region(
        low_x=-99, low_y=-99, low_z=-99, high_x=99, high_y=99, high_z=99))
    rays = [pb.Query(kind=pb.QUERY_RAY, x=x * 999, z=9000, direction_z=-1) for x in range(20)]

    def answers(server):
        link = server.link()
        record = edit(link, "demo", stroke((10, 10, 0), 12), id="a", time_ms=1)
        tiles = [(tile.hash, tile.state, tile.revision, content_of(tile))
                 for product in pb.Product.values()[1:]
                 for tile in link.tiles("demo", cube(2), product)]
        return [record, tiles, link.call(get_props=region).props.props[:],
                link.call(get_manifest=region).manifest.json,
                link.call(run_queries=pb.RunQueries(world="demo", queries=rays)).answers.answers[:]]

    local = answers(start(program=BRIDGE, data="local"))
    assert all(local) and local == answers(start())


def test_the_example_and_karstd_take_turns_with_one_save(start, tmp_path):
    def play():
        result = run(BUILD / "examples/single_player", tmp_path / "data")
        assert result.returncode == 0 and result.stderr == ""
        return [[int(word.strip(";")) for word in line.split() if word.strip("-;").isdigit()]
                for line in result.stdout.splitlines()]

    (top, middle, four), (resumed, bottom, eight) = play()
    assert top > middle == resumed > bottom and (four, eight) == (4, 8)
    assert listing(tmp_path / "data").count("cache.db") == 0
    assert run(BUILD / "karstd", "check", "--data", tmp_path / "data").returncode == 0
    server = start()
    assert edit(server.link(), "home", stroke((0, 0, bottom), 20)).revision == 9
    locked = run(BUILD / "examples/single_player", server.data)
    assert locked.returncode == 1 and f"(process {server.process.pid})" in locked.stderr
    server.stop()
    assert play()[0][::2] == [bottom - 20, 13]


def test_a_game_that_is_killed_keeps_every_answered_edit(start):
    game = start(program=BRIDGE)
    link = game.link()
    last = [edit(link, "demo", stroke((x, 0, -20))) for x in range(5)][-1]
    game.kill()
    assert head(start().link(), "demo") == (5, last.digest, last.chain)


@pytest.mark.heavy
def test_every_command_that_reads_agrees_with_the_server_and_adds_no_file(start, tmp_path):
    def outputs(*source):
        (folder := tmp_path / source[0].strip("-").upper()).mkdir()
        results = [karst(*line.split(), *source, cwd=folder) for line in READS]
        assert [(each.returncode, each.stderr) for each in results] == [(0, "")] * len(READS)
        return [each.stdout for each in results], {p.name: p.read_bytes() for p in folder.iterdir()}

    server = start("--disk-cache-mb", 0)
    edit(server.link(), "demo", stroke((10, 10, 0), 12))
    served = outputs("--server", server.address)
    server.stop()
    before = listing(server.data)
    assert outputs("--data", server.data) == served and len(served[1]) == 4
    assert listing(server.data) == before


def test_commands_write_a_folder_that_karstd_serves(start, tmp_path):
    at = ["--data", tmp_path / "data"]
    assert karst_json("world", "create", "a", "--seed", 3, "--preset", "noise", *at)["created"]
    assert karst_json("edit", "a", "--at", "0,0,0", "--radius", 20, *at)["removed"]
    karst_json("world", "fork", "a", "b", *at)
    karst_json("world", "export", "b", tmp_path / "b.karst", *at)
    karst_json("world", "import", tmp_path / "b.karst", "c", *at)
    karst_json("world", "delete", "a", *at)
    made = karst_json("pregen", "c", *BOX.split(), "--coarsest", 0, *at)
    listed = karst_json("world", "list", *at)
    assert [(each["name"], each["revision"]) for each in listed["worlds"]] == [("b", 1), ("c", 1)]
    server = start()
    assert server.json("GET", "/v1/worlds") == listed
    tiles = server.link().tiles("c", cube(4))
    assert made["tiles"] == 64 and sum(len(tile.data) for tile in tiles) == made["bytes"]
    assert made["bytes"] < sum(tile.size for tile in tiles)
    assert server.metric("tiles_generated_total") <= 64 - made["surface_tiles"] < 64

    other = ["--data", tmp_path / "other"]
    karst_json("world", "import", tmp_path / "b.karst", "c", *other)
    assert karst_json("verify", *other, "--server", server.address, "--world", "c")["tiles"] > 0
    assert karst_json("load", "c", *other, "--seconds", 0.2, "--digs", 20, "--distance", 64,
                      "--pixels", 64, "--check")["losses"] == 0


@pytest.mark.parametrize("line", [*READS, "edit demo --at 0,0,0", "world delete demo",
                                  "world fork demo b", f"pregen demo {BOX}", "load demo", "verify"])
def test_a_missing_folder_is_not_created(tmp_path, line):
    result = karst(*line.split(), "--data", "saves/typo", cwd=tmp_path)
    assert result.returncode == 1 and "saves/typo is no data folder" in result.stderr
    assert listing(tmp_path) == []


def test_a_folder_in_use_names_the_way_in(server):
    result = karst("world", "list", "--data", server.data, "--json")
    error = json.loads(result.stdout)["error"]
    assert (result.returncode, error["code"]) == (1, "conflict") and "--server" in error["message"]


@pytest.mark.parametrize("line, words", [
    ("world list --data d --server 127.0.0.1:1", "not both"),
    ("tile 0 0 0 0 --seed 1 --data d", "--data goes with a WORLD"),
    ("world create a --data=", "path"),
    (f"pregen demo {BOX} --disk-cache-mb 9 --server 127.0.0.1:1", "goes with --data"),
])
def test_flags_that_do_not_go_together(tmp_path, line, words):
    result = karst(*line.split(), cwd=tmp_path)
    assert result.returncode == 2 and words in result.stderr and listing(tmp_path) == []


def test_a_folder_or_a_seed_comes_before_the_servers_variable(server, tmp_path):
    shutil.copytree(ROOT / "tests/compat/0.1.0/data", tmp_path / "data")
    options = {"env": {**os.environ, "KARST_SERVER": server.address}}
    assert karst_json("world", "show", "demo", "--data", tmp_path / "data", **options)["revision"]
    karst_json("tile", 0, 0, 0, 0, "--seed", 1, **options)
    assert len(server.json("GET", "/v1/worlds")["worlds"]) == 2
