"""libkarst's streams, through `karst load`, tests/tools/watcher.c and the C# example."""

import json
import re
import subprocess
import time
from contextlib import contextmanager

import pytest

from digging import edit, edit_all, stroke
from harness import BUILD, PATIENCE, karst, karst_json, pb, run, wait_until

SMALL = ("--pixels", 64, "--distance", 300)


def load_until(condition, server, *flags, size=SMALL):
    """A run lasts for a set time, so a slow machine gets a longer one."""
    for seconds in 1, 4, 16:
        seen = karst_json("load", "demo", *size, *flags, "--seconds", seconds,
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


def test_a_load_asks_for_occlusion_unless_it_is_plain(server):
    def complete(*flags):
        return load_until(lambda seen: seen["to_complete_ms"]["count"] == 1, server,
                          "--speed", 0, *flags, size=("--pixels", 12, "--distance", 300))

    assert complete()["tiles"] < complete("--plain")["tiles"]


def test_only_a_camera_that_outruns_its_view_has_pixels_over_their_error(server):
    def sampled(route, speed):
        return load_until(lambda seen: seen["pixels"] > 0, server, "--route", route,
                          "--speed", speed, "--screen-rays", 100)

    assert sampled("walk", 0)["pixels_over_error"] == 0
    assert sampled("fly", 1000)["pixels_over_error"] > 0


def test_the_report_is_a_table(server):
    text = karst("load", "demo", *SMALL, "--seconds", 0.2, "--server", server.address).stdout
    assert text.split()[:6] == ["MEASURE", "COUNT", "P50", "P90", "P99", "MAX"]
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


@contextmanager
def watcher(server):
    """Gives a function that takes a revision, and perhaps a new token first."""
    command = [BUILD / "tests/tools/watcher", server.address, "demo"]
    with subprocess.Popen(command, text=True, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as process:
        def losses_until(revision, token=None):
            if token:
                print("token", token, file=process.stdin)
            print("until", revision, file=process.stdin, flush=True)
            return json.loads(process.stdout.readline())

        yield losses_until
    assert process.returncode == 0


def test_streams_and_feeds_go_on_with_a_new_token(start_guarded, signer):
    server = start_guarded()
    with watcher(server) as losses_until:
        losses_until(0, signer.token(rights=["replicate"], exp=time.time() + 4))
        wait_until(lambda: server.metric("tcp_connections") == 0)
        edit(server.link(token=signer.token(rights=["edit"])), "demo", stroke((0, 0, -8)))
        assert losses_until(1, signer.token(rights=["replicate"])) == [pb.ERROR_UNAUTHORIZED]


def test_a_stream_is_told_before_it_is_shown_a_restored_world(start, tmp_path):
    server = start()
    assert run(BUILD / "karstd", "backup", tmp_path / "old", "--data", server.data).returncode == 0
    with watcher(server) as losses_until:
        edit(server.link(), "demo", stroke((0, 0, -8)))
        assert losses_until(1) == []
        server.stop()
        run(BUILD / "karstd", "restore", tmp_path / "old", "--data", server.data)
        start("--listen", server.address)
        assert losses_until(0)[-1] == pb.ERROR_DIVERGED


def test_a_stream_resumes_from_a_revision_that_was_trimmed(start):
    server = start()
    with watcher(server) as losses_until:
        edit(server.link(), "demo", stroke((0, 0, -8)))
        assert losses_until(1) == []
        server.stop()
        for x in 3, 6:
            karst_json("edit", "demo", "--at", f"{x},0,-8", "--radius", 5, "--data", server.data)
        karst_json("world", "trim", "demo", "--before", 3, "--data", server.data)
        start("--listen", server.address)
        assert pb.ERROR_DIVERGED not in losses_until(3)


def test_a_stream_that_is_not_polled_is_told_how_many_edits_it_missed(start):
    server = start()
    command = [BUILD / "tests/tools/watcher", server.address, "demo"]
    with subprocess.Popen(command, text=True, stdin=subprocess.PIPE,
                          stdout=subprocess.PIPE) as process:
        print("until 0", file=process.stdin, flush=True)
        process.stdout.readline()
        edit_all(server.link(), "demo",
                 [stroke((0, 0, 0), 2, op) for op in [pb.OP_FILL, pb.OP_DIG] * 200])
        printed = process.communicate("until 400\nedits\n", PATIENCE)[0]
    events, missed, missed_after = json.loads(printed.splitlines()[-1])
    assert missed > 0 and events + missed == 400 and missed_after == events


def test_a_feed_that_is_refused_again_and_again_slows_down(start_guarded, signer):
    server = start_guarded()
    command = [BUILD / "tests/tools/watcher", server.address, "demo"]
    with subprocess.Popen(command, text=True, stdin=subprocess.PIPE) as process:
        try:
            print(f"token {signer.token(rights=['read'])}\nuntil 0", file=process.stdin, flush=True)
            wait_until(lambda: server.metric("requests_total") > 2)
            time.sleep(1.5)
            assert server.metric("requests_total") < 30
        finally:
            process.kill()


def test_a_checked_load_finds_lost_digs(start):
    server = start()
    command = [BUILD / "karst", "load", "demo", *SMALL, "--route", "dig", "--digs", 20, "--check",
               "--seconds", 4, "--server", server.address]
    with subprocess.Popen(list(map(str, command)), stderr=subprocess.PIPE, text=True) as load:
        wait_until(lambda: server.metric("edits_total") >= 3)
        server.stop()
        start("--listen", server.address, data="forgetful")
        assert "is lost" in load.communicate(timeout=PATIENCE)[1] and load.returncode == 1
