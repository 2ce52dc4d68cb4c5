"""The rows about what edits cost in work and disk, and how they share the workers."""

import itertools
import json
import random
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Iterator

import servers
from bystander import slowest_dig_beside
from costly_edits import COSTLY, Stroke
from digging import UNCACHED, create, dig, field_keys
from groups import Bench, batches, group
from measure import Contestant, Row, Sample, interleave, require
from servers import Server

WORLDS = 8
REPEAT_SECONDS = 2
STORED_DIGS = 1 << 16


def post(server: Server, world: str, strokes: list[Stroke], dry_run: bool) -> None:
    body = json.dumps({"strokes": strokes, "dry_run": dry_run})
    server.http("POST", f"/v1/worlds/{world}/edits", body)


def dry_runs(server: Server, world: str, strokes: list[Stroke]) -> Contestant:
    def turn() -> Sample:
        start = server.cpu_seconds()
        post(server, world, strokes, dry_run=True)
        return Sample((server.cpu_seconds() - start) * 1e6, 1)

    return turn


def repeat_in_each(server: Server, worlds: list[str], strokes: list[Stroke], dry_run: bool) -> None:
    """Every other edit restores the ground, so that the next has as much to do."""
    undone = [{key: value for key, value in stroke.items() if key not in ("affects", "material")}
              | {"op": "restore"} for stroke in strokes]

    def repeat(world: str) -> None:
        deadline = time.monotonic() + REPEAT_SECONDS
        while time.monotonic() < deadline:
            post(server, world, strokes, dry_run)
            if not dry_run:
                post(server, world, undone, dry_run)

    with ThreadPoolExecutor(len(worlds)) as threads:
        list(threads.map(repeat, worlds))


def replay_each(server: Server, worlds: list[str]) -> None:
    """A fork of an earlier revision bakes the edits up to that again."""
    for world in worlds:
        server.http("PUT", f"/v1/worlds/{world}-again?fork={world}&revision=1")


@group
def costly_edits(bench: Bench) -> Iterator[Row]:
    with servers.karstd(bench.build, "--workers", "2", one_cpu=False) as server:
        slowest: dict[str, list[float]] = {"dry runs": [], "edits": [], "replays": []}
        for number, (name, strokes) in enumerate(COSTLY.items()):
            worlds = [f"costly-{number}-{n}" for n in range(4)]
            for world in worlds:
                server.http("PUT", f"/v1/worlds/{world}?fork=demo")
            turns = {"edit": dry_runs(server, worlds[0], strokes),
                     "yardstick": bench.stages.yardstick()}
            edit, yardstick = (each.microseconds for each in interleave(turns, 3).values())
            yield Row(f"A dry run of {name}", "µs", edit, "yardstick", yardstick)
            for kind in "dry runs", "edits":
                slowest[kind].append(slowest_dig_beside(
                    server, partial(repeat_in_each, server, worlds, strokes, kind == "dry runs")))
            slowest["replays"].append(
                slowest_dig_beside(server, partial(replay_each, server, worlds)))
        for kind, waits in slowest.items():
            yield Row(f"Another world's dig beside {kind} of any, the slowest", "ms", max(waits),
                      target=("≤", 100))
        yield Row("Peak memory meanwhile", "MiB", server.memory_mib("VmHWM"))


@group
def undo_and_detach(bench: Bench) -> Iterator[Row]:
    def dig_at(x: float, y: float, z: float) -> list[Stroke]:
        return [{"op": "dig", "radius": 4, "center": [x, y, z]}]

    chance = random.Random(1)
    tower: list[Stroke] = [
        {"op": "fill", "shape": "box", "size": [2, 2, 400], "center": [1, 1, 100]},
        {"op": "fill", "shape": "box", "size": [31, 31, 31], "center": [0.5, 0.5, 315.5]}]
    with servers.karstd(bench.build, "--workers", "2", one_cpu=False) as server:
        def send(world: str, body: dict[str, object]) -> dict[str, object]:
            return dict(json.loads(
                server.http("POST", f"/v1/worlds/{world}/edits", json.dumps(body))))

        for world, reach in ("crowded", 200), ("scattered", 3000):
            create(server, world)
            for turn in range(1000):
                place = chance.uniform(-reach, reach), chance.uniform(-reach, reach), -8
                send(world, {"strokes": dig_at(*place), "actor": f"player-{turn % 20}"})
        server.http("PUT", "/v1/worlds/tower?seed=1&preset=surface")
        send("tower", {"strokes": tower})
        cases: list[tuple[str, str, dict[str, object], str]] = [
            ("Undoing one of 1,000 crowded digs", "crowded", {"undo": {"revisions": [500]}},
             "undone"),
            ("Undoing 50 of them", "crowded", {"undo": {"actor": "player-0"}}, "undone"),
            ("Undoing 1,000 scattered digs", "scattered", {"undo": {"since": 1}}, "undone"),
            ("Detaching 30,000 voxels", "tower", {"strokes": dig_at(1, 1, 290), "detach": True},
             "detached")]
        waits = []
        for name, world, body, result in cases:
            start = server.cpu_seconds()
            for _ in range(3):
                require(bool(send(world, {**body, "dry_run": True})[result]), f"{name} did nothing")
            yield Row(name, "ms", (server.cpu_seconds() - start) * 1000 / 3)
            waits.append(slowest_dig_beside(server, partial(send, world, body)))
        yield Row("Another world's dig beside any of these, the slowest", "ms", max(waits),
                  target=("≤", 100))


def many_worlds(bench: Bench, server: Server) -> Contestant:
    numbers, count = itertools.count(), 1000

    def turn() -> Sample:
        worlds = [create(server, f"many-{next(numbers)}") for _ in range(WORLDS)]
        start = time.monotonic()
        with ThreadPoolExecutor(WORLDS) as threads:
            list(threads.map(lambda world: dig(bench, server, world, "single", count), worlds))
        seconds = time.monotonic() - start
        return Sample(seconds * 1e6, WORLDS * count / seconds)

    return turn


@group
def parallel_edits(bench: Bench) -> Iterator[Row]:
    with (servers.karstd(bench.build, "--workers", "2", one_cpu=False) as both,
          servers.karstd(bench.build, one_cpu=True) as single):
        turns = {"two": many_worlds(bench, both), "one": many_worlds(bench, single)}
        two, one = (each.amount for each in interleave(turns, 3).values())
    yield Row(f"Edits over {WORLDS} worlds on two workers", "/s", two, "one processor", one,
              target=("≥", 1.7))


def store_digs(bench: Bench, data: str, task: str, count: int) -> float:
    """Digs in a new folder, and gives the bytes of each once all are in a checkpoint."""
    with servers.karstd(bench.build, "--data", data, one_cpu=False) as server:
        dig(bench, server, create(server, "dug"), task, count)
        server.close()
    require(not Path(data, "worlds.db-wal").exists(), "the folder was not closed")
    return Path(data, "worlds.db").stat().st_size / count


def first_tiles(bench: Bench, data: str, world: str, lod: int) -> float:
    """The server's CPU microseconds for a tile whose edit bricks it must read first."""
    keys = [key for key in field_keys(lod) if key[2] == 0]
    with servers.karstd(bench.build, "--data", data, *UNCACHED, one_cpu=True) as server:
        create(server, world)
        servers.tcp_load(bench.build, server, batches(world, [(0, -9, -9, 0)], 1), 1, None)
        start = server.cpu_seconds()
        servers.tcp_load(bench.build, server, batches(world, keys, 1), 1, None)
        return (server.cpu_seconds() - start) * 1e6 / len(keys)


@group
def stored_edits(bench: Bench) -> Iterator[Row]:
    with tempfile.TemporaryDirectory(dir=bench.build) as data:
        size = store_digs(bench, data, "single", STORED_DIGS)
        yield Row("Disk for a scattered dig", "B", size, target=("≤", 1000))
        for lod in 0, 1:
            dug, undug = (statistics.median(first_tiles(bench, data, world, lod) for _ in range(5))
                          for world in ("dug", "undug"))
            yield Row(f"A tile at LOD {lod} whose bricks are on disk", "µs", dug, "undug", undug)
    with tempfile.TemporaryDirectory(dir=bench.build) as data:
        yield Row("Disk for a dig far from any other", "B", store_digs(bench, data, "apart", 4096))
