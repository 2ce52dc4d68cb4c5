"""libkarst's streams, through `karst load` and the C# example."""

import json
import os
import re
import subprocess

import pytest

from harness import BUILD, PATIENCE, ROOT, karst, karst_json, run, wait_until

SMALL = ("--pixels", 64, "--distance", 300)


def load_until(condition, server, *flags):
    """A run lasts for a set time, so a slow machine gets a longer one."""
    for seconds in 1, 4, 16:
        seen = karst_json("load", "demo", *SMALL, *flags, "--seconds", seconds,
                          "--server", server.address)
        if condition(seen):
            return seen
    pytest.fail(str(seen))


@pytest.mark.parametrize("route, shows", [
    ("walk", lambda seen: seen["probes"] > 0),
    ("fly", lambda seen: seen["pop_in_ms"]["count"] > 0),
    ("teleport", lambda seen: seen["to_ready_ms"]["count"] > 2),
    ("crowd", lambda seen: seen["to_complete_ms"]["count"] == 2),
    ("dig", lambda seen: seen["digs"] > 0 and seen["edit_to_tile_ms"]["count"] > 0),
    ("slow", lambda seen: seen["bytes"] > 0),
    ("storm", lambda seen: seen["to_complete_ms"]["count"] > 2),
], ids=lambda value: value if isinstance(value, str) else "")
def test_every_route_runs_and_leaves_nothing_behind(server, route, shows):
    seen = load_until(shows, server, "--route", route, "--clients", 2)
    assert seen["tiles"] > 0 and seen["losses"] == 0
    assert route == "fly" or seen["holes"] == seen["underfoot_missing"] == 0
    wait_until(lambda: server.metric("views") == server.metric("jobs") == 0)


def test_the_report_is_a_table(server):
    text = karst("load", "demo", *SMALL, "--seconds", 0.2, "--server", server.address).stdout
    assert text.split()[:6] == ["count", "p50", "p90", "p99", "max", "pop_in_ms"]
    assert re.search(r"^bytes +\d+$", text, re.M)


@pytest.mark.parametrize("flags, words", [
    (["nowhere"], "nowhere"), (["demo", "--route", "swim"], "teleport"),
    (["demo", "--seconds", 1e6], "3600"), (["demo", "--strate", 8], "--strate"),
])
def test_bad_runs_are_refused(server, flags, words):
    result = karst("load", *flags, "--server", server.address)
    assert result.returncode != 0 and words in result.stderr


def test_a_stream_outlives_its_server_and_fetches_nothing_twice(start):
    server = start()
    flags = [*SMALL, "--speed", 0]
    whole = load_until(lambda seen: seen["probes"] > 0, server, "--speed", 0)
    command = [BUILD / "karst", "load", "demo", *flags, "--seconds", 7, "--json"]
    with subprocess.Popen([*map(str, command), "--server", server.address],
                          stdout=subprocess.PIPE) as client:
        wait_until(lambda: server.metric("views") == 1)
        server.stop()
        again = start("--listen", server.address)
        wait_until(lambda: again.metric("views") == 1)
        seen = json.loads(client.communicate(timeout=PATIENCE)[0])
    assert seen["losses"] > 0 and seen["tiles"] == whole["tiles"]


def test_the_csharp_example_streams_and_digs(start, tmp_path):
    program = tmp_path / "StreamView.exe"
    source = ROOT / "client-lib/examples/StreamView.cs"
    built = run("mcs", "-warnaserror", f"-out:{program}", source)
    assert built.returncode == 0, built.stdout + built.stderr
    # Mono cannot load a sanitizer's build, and the plain one is in the folder above.
    folder = BUILD.parent if BUILD.name in ("asan", "tsan") else BUILD
    result = run("mono", program, start().address, env={**os.environ, "LD_LIBRARY_PATH": folder})
    before, after = re.findall(r"revision (\d): \d+ meshes, (\d+) triangles", result.stdout)
    assert (before[0], after[0]) == ("0", "1") and 0 < int(before[1]) != int(after[1])
