"""The karst command and the examples."""

import json
import os
import pty
import re
import socket
import subprocess
import sys

import pytest
from harness import BUILD, ROOT, karst, karst_json, run


def test_a_worlds_life(server, tmp_path):
    at = ["--server", server.address]
    layout = tmp_path / "hills.yaml"
    layout.write_text("strates:\n- archetype: surface\n")
    made = karst_json("world", "create", "hills", "--seed", 7, "--layout", layout, *at)
    checked = karst_json("layout", "check", "-", "--seed", 7, input=layout.read_text())
    assert made["created"] and made["terrain_id"] == checked["terrain_id"]
    assert karst_json("world", "show", "hills", *at) == server.json("GET", "/v1/worlds/hills")
    assert karst_json("world", "list", *at) == server.json("GET", "/v1/worlds")
    assert re.search(rf"^hills +7 +{made['terrain_id']}", karst("world", "list", *at).stdout, re.M)
    assert karst_json("world", "delete", "hills", *at) == {"deleted": "hills"}
    gone = karst("world", "show", "hills", *at, "--json")
    assert (gone.returncode, json.loads(gone.stdout)["error"]["code"]) == (1, "no_world")


@pytest.mark.parametrize("extension", ["tile", "brick", "glb"])
def test_a_tile_is_the_same_from_a_server_offline_and_over_http(server, tmp_path, extension):
    path = tmp_path / f"saved.{extension}"
    expected = server.http("GET", f"/v1/worlds/noise/tiles/1/-2/0/3.{extension}").body
    for source in (["noise", "--server", server.address], ["--seed", 1, "--preset", "noise"]):
        assert karst_json("tile", *source, 1, -2, 0, 3, "-o", path)["state"] == "surface"
        assert path.read_bytes() == expected
        path.unlink()


def test_amounts_have_their_materials_and_tables_have_headings(server, tmp_path):
    def rows(*words):
        printed = karst(*words, "--server", server.address).stdout
        return [re.split(r"  +", line.strip()) for line in printed.splitlines()]

    dig = ["edit", "demo", "--at", "40,0,-10", "--radius", 20, "--dry-run"]
    removed = karst_json(*dig, "--server", server.address)["removed"]
    assert len(removed) > 1
    assert ["removed", *(f"{name} {amount}" for name, amount in removed.items())] in rows(*dig)
    assert ["added", "-"] in rows(*dig)
    assert ["changed", "from 20,-20,-30", "to 62,22,12"] in rows(*dig)

    batch = tmp_path / "batch.yaml"
    batch.write_text("queries: [{kind: point, position: [0, 0, 120]}]")
    assert rows("query", "demo", "--batch", batch)[1:] == [
        ["answers", "HIT", "POSITION", "DISTANCE", "NORMAL", "MATERIAL", "DENSITY", "STRATE",
         "BIOME", "UNDERWATER", "WATER LEVEL"],
        ["no", "0,0,120", "0", "0,0,0", "-", "4", "surface", "meadow", "no", "-"]]
    headings = {row[0]: row[1:3] for row in rows("world", "show", "demo")}
    assert (headings["palette"], headings["strates"]) == (["ID", "NAME"], ["NAME", "ARCHETYPE"])


def test_nested_and_empty_values_are_printed(server):
    def printed(line, **options):
        return karst(*line.split(), "--server", server.address, **options).stdout

    point = "{kind: point, position: [0, 0, 0]}"
    path = "{kind: path, position: [-30, -55, 10], end: [-30, -20, 10]}"
    assert printed("world create printed --seed 7 --preset surface")
    places = r"(-?[\d.]+,){2}-?[\d.]+ -?[\d.]+,"
    assert re.search("points +" + places,
                     printed("query printed --kind path --at -30,-55,10 --to -30,-20,10"))
    assert re.search(places, printed("query printed --batch -",
                                     input=f"queries: [{point}, {path}]"))
    pillar = printed("edit printed --op fill --at 0,-20,20 --radius 3 --height 60 --material gold")
    assert re.search(r"^removed_props +-$", printed("edit printed --at 0,0,200"), re.M) and pillar
    assert re.search(r"VOLUME.*\n +gold \d+ ",
                     printed("edit printed --at 0,-20,40 --box 10,10,2 --detach"))
    assert re.search(r"\.\.\.'\n +limits its edits", karst("token", "--help").stdout)


@pytest.mark.parametrize("line, body, words", [
    ("edit", "op: smooth, center: [0, 0, 0], radius: 4, strength: 50", "from 0 to 1"),
    ("edit --at 0,0,0 --op smooth --strength 50", "", "from 0 to 1"),
    ("edit", "op: dig, center: [0, 0, 0], radius: -3", "at least 0.25"),
    ("edit", "op: dig, center: [0, 0, 0], radius: big", "must be a number, not 'big'"),
    ("edit", "op: dig, center: [0, 0, 0], radius: 1e9", "a far smaller number"),
    ("edit --at 0,0,0 --radius big", "", "must be a number, not 'big'"),
    ("edit", "op: dig, center: [0, 0], radius: 3", "but has 2"),
    ("edit", "op: dig, center: [0, 0, 0], size: [1, 1, 1]", 'needs "shape": "box"'),
    ("edit", "op: dig, shape: cube", "did you mean 'box'"),
    ("edit", "op: dig, at: [0, 0, 0]", "did you mean 'center'"),
    ("edit", "op: dig, center: [0, 0, 0], radius: 3, affects: [dirt]", "palette"),
    ("edit --at 0,0,0 --height 4 --top-radius 2", "", "shape cone"),
    ("edit --center 0,0,0", "", "did you mean '--at'"),
    ("edit --size 1,1,1", "", "did you mean '--box'"),
    ("edit --op flatten --at 0,0,0 --radius 50", "", "2 to 5 times"),
    ("query --end 1,1,1", "", "did you mean '--to'"),
    ("query", "kind: spawn, position: [0, 0, 0], way_out: true", "0 to 256"),
    ("query", "kind: path, position: [0, 0, 0], end: [9, 9, 0], distance: 5000", "0 to 1024"),
    ("query --kind sweep --distance 5000", "", "0 to 256"),
    ("undo --since 1798580000", "", "did you mean 1798580000000"),
])
def test_a_refusal_names_what_would_be_right(server, line, body, words):
    key = "strokes" if line == "edit" else "queries"
    result = karst(*line.split(), "demo", "--server", server.address,
                   *(["--batch", "-"] if body else []), input=f"{key}: [{{{body}}}]")
    assert result.returncode != 0 and words in result.stderr


def test_every_command_has_help_and_is_in_the_manual():
    commands = re.findall(r"^  ([a-z]+(?: [a-z]+)?)  ", karst("--help").stdout, re.M)
    assert {"world create", "layout check", "tile", "export"} < set(commands)
    page = (ROOT / "docs/cli.md").read_text()
    for command in commands:
        result = karst(*command.split(), "--help")
        assert result.returncode == 0 and f"karst {command}" in result.stdout
        assert f"`karst {command}" in page


@pytest.mark.parametrize("line, code, words", [
    ("", 2, "--help"),
    ("exprot", 2, "did you mean 'export'"),
    ("tile 0 0 0 0 --sed 1", 2, "did you mean '--seed'"),
    ("tile 0 0 0 --seed 1", 2, "usage"),
    ("tile 0 0 0 12abc --seed 1", 2, "12abc"),
    ("tile 0 0 0 33554432 --seed 1", 1, "33554431"),
    ("tile 0 0 0 0 --seed 1 -o absent/a.glb", 1, "absent"),
    ("export --seed 1 -o a.fbx", 2, ".glb"),
    ("export --seed 1 -o a.glb --from 0,0 --to 1,1,1", 2, "X,Y,Z"),
    ("export --seed 1 -o a.glb --from 0,0,0 --to 99999,99999,99999", 1, "--lod"),
    ("layout check absent.yaml", 1, "absent.yaml"),
    ("layout check typo.yaml", 1, "typo.yaml:3:3: a strate of archetype noise has no key"),
])
def test_an_error_names_its_cause_and_leaves_no_file(tmp_path, line, code, words):
    (tmp_path / "typo.yaml").write_text("strates:\n- archetype: noise\n  wavelenght: 9\n")
    result = karst(*line.split(), cwd=tmp_path)
    assert (result.returncode, result.stdout) == (code, "") and words in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["typo.yaml"]


def test_no_server_is_its_own_exit_code():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = "%s:%d" % unused.getsockname()
        result = karst("world", "list", "--server", address)
    assert result.returncode == 3 and address in result.stderr


def test_progress_is_shown_on_a_terminal_only(tmp_path):
    line = ["export", "--seed", 1, "--lod", 2, "-o", tmp_path / "a.glb"]
    assert karst(*line).stderr == ""
    reader, terminal = pty.openpty()
    karst(*line, capture_output=False, stdout=subprocess.PIPE, stderr=terminal,
          env={**os.environ, "TERM": "xterm"})
    os.close(terminal)
    assert b"100%" in os.read(reader, 1 << 16)
    os.close(reader)


def test_the_examples_agree_with_the_command(server, tmp_path):
    exported = karst_json("export", "demo", "--server", server.address, "--from", "-64,-64,-64",
                          "--to", "64,64,64", "-o", tmp_path / "a.obj")
    expected = f"64 tiles, {exported['triangles']} triangles\n"
    assert exported["triangles"] > 0
    assert run(BUILD / "examples/fetch_tiles", server.address).stdout == expected
    python = run(sys.executable, ROOT / "client-lib/examples/fetch_tiles.py", server.address,
                 env={**os.environ, "PYTHONPATH": str(BUILD / "gen/python")})
    assert python.stdout == expected, python.stderr
