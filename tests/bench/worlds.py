"""The rows about one very large world, and about very many."""

import statistics
import tempfile
import time
from pathlib import Path
from typing import Callable, Iterator

import servers
from bystander import slowest_dig_beside
from digging import UNCACHED, create, dig, field_keys, remesh
from groups import Bench, group
from measure import Contestant, Row, Sample, interleave, require
from servers import Server

MILLION = 1 << 20
BATCH = 64  # The task `scatter` has this many digs in an edit.
IDLE_WORLDS = 10_000
WAIT_TARGET = "≤", 100  # Milliseconds.
START_TARGET = "<", 1000


def milliseconds(action: Callable[[], object]) -> float:
    start = time.monotonic()
    action()
    return (time.monotonic() - start) * 1000


def stored_bytes(data: str) -> int:
    return sum(file.stat().st_size for file in Path(data).glob("worlds.db*"))


def joining(bench: Bench, server: Server, world: str) -> Contestant:
    return lambda: Sample(dig(bench, server, world, "join", 20) * 1e6 / 20, 1)


def reading_a_million(bench: Bench, server: Server) -> Iterator[Row]:
    pairs = {}
    for lod in range(11):
        turns = {w: remesh(bench, server, w, field_keys(lod)) for w in ("dug", "undug")}
        pairs[lod] = [each.microseconds for each in interleave(turns, 5).values()]
    lod = max(pairs, key=lambda each: pairs[each][0] / pairs[each][1])
    yield Row(f"A tile among them at LOD {lod}, the worst", "µs", pairs[lod][0], "undug",
              pairs[lod][1], target=("≤", 2))
    turns = {world: joining(bench, server, world) for world in ("dug", "undug")}
    dug, undug = (each.microseconds for each in interleave(turns, 9).values())
    yield Row("Joining a region away from them", "µs", dug, "with none", undug, target=("≤", 1.5))


def forking_a_million(bench: Bench, data: str) -> Iterator[Row]:
    before, names = stored_bytes(data), [f"/v1/worlds/match-{n}" for n in range(25)]
    with servers.karstd(bench.build, "--data", data, one_cpu=False) as server:
        times = [milliseconds(lambda: server.http("PUT", f"{name}?fork=dug")) for name in names]
        server.close()
    yield Row("Forking a million digs at the head", "ms", statistics.median(times),
              target=("≤", 10))
    yield Row("Disk for that fork", "kB", (stored_bytes(data) - before) / len(names) / 1000,
              target=("≤", 10))
    with servers.karstd(bench.build, "--data", data, one_cpu=False) as server:
        path = f"/v1/worlds/early?fork=dug&revision={MILLION // BATCH // 16}"
        slowest = slowest_dig_beside(server, lambda: server.http("PUT", path))
        yield Row("Another world's dig while a sixteenth is forked, the slowest", "ms", slowest,
                  target=WAIT_TARGET)
        for name in *names, "/v1/worlds/early":
            server.http("DELETE", name)


def deleting_a_million(bench: Bench, data: str) -> Iterator[Row]:
    """The first server is killed half way, and the second finishes."""
    size, start = stored_bytes(data), time.monotonic()

    def shrink_to(share: float) -> None:
        servers.wait_until(lambda: stored_bytes(data) < share * size, "the file to shrink")

    with servers.karstd(bench.build, "--data", data, one_cpu=False) as server:
        server.http("DELETE", "/v1/worlds/dug")
        slowest = slowest_dig_beside(server, lambda: shrink_to(0.5))
    killed = time.monotonic()
    with servers.karstd(bench.build, "--data", data, one_cpu=False) as server:
        restart = (time.monotonic() - killed) * 1000
        slowest = max(slowest, slowest_dig_beside(server, lambda: shrink_to(0.05)))
        yield Row("Deleting them, until the file is a twentieth", "s", time.monotonic() - start)
    yield Row("Another world's dig meanwhile, the slowest", "ms", slowest, target=WAIT_TARGET)
    yield Row("Restart after a kill meanwhile", "ms", restart, target=START_TARGET)


@group
def million(bench: Bench) -> Iterator[Row]:
    with tempfile.TemporaryDirectory(dir=bench.build) as data:
        with servers.karstd(bench.build, "--data", data, one_cpu=False) as server:
            start, world = time.monotonic(), create(server, "dug")
            slowest = slowest_dig_beside(
                server, lambda: dig(bench, server, world, "scatter", MILLION))
            yield Row("A million scattered digs", "s", time.monotonic() - start)
            yield Row("Peak memory while digging them", "MiB", server.memory_mib("VmHWM"))
            yield Row("Another world's dig beside them, the slowest", "ms", slowest,
                      target=WAIT_TARGET)
            create(server, "undug")
        yield Row("Disk for them", "MiB", stored_bytes(data) / 2**20)
        start = time.monotonic()
        with servers.karstd(bench.build, "--data", data, *UNCACHED, one_cpu=True) as server:
            server.http("GET", "/v1/worlds/dug")
            yield Row("Restart after a kill, until that world is loaded", "ms",
                      (time.monotonic() - start) * 1000, target=START_TARGET)
            yield Row("Memory after the restart", "MiB", server.memory_mib("VmRSS"))
            yield from reading_a_million(bench, server)
            server.close()
        yield from forking_a_million(bench, data)
        yield from deleting_a_million(bench, data)


def play_matches(server: Server, numbers: range) -> None:
    """Each is a fork of `demo`, with one dig of its own."""
    for number in numbers:
        server.http("PUT", f"/v1/worlds/match-{number}?fork=demo")
        server.http("POST", f"/v1/worlds/match-{number}/edits",
                    f"strokes: [{{op: dig, radius: 4, center: [{number % 99}, 0, -9]}}]")


@group
def idle_worlds(bench: Bench) -> Iterator[Row]:
    with tempfile.TemporaryDirectory(dir=bench.build) as data:
        flags = "--data", data, "--max-worlds", str(2 * IDLE_WORLDS)
        with servers.karstd(bench.build, *flags, one_cpu=False) as server:
            play_matches(server, range(1))
            one = server.memory_mib("VmRSS")
            play_matches(server, range(1, IDLE_WORLDS))
            require(server.metrics()["worlds"] > IDLE_WORLDS, "worlds are missing")
            yield Row(f"Memory for {IDLE_WORLDS:,} idle worlds, over that for one", "MiB",
                      server.memory_mib("VmRSS") - one, target=("≤", 20))
            slowest = slowest_dig_beside(
                server, lambda: play_matches(server, range(IDLE_WORLDS, IDLE_WORLDS + 2000)))
            yield Row("Another world's dig while more are made, the slowest", "ms", slowest,
                      target=WAIT_TARGET)
        start = time.monotonic()
        with servers.karstd(bench.build, *flags, one_cpu=False) as server:
            yield Row("Restart with them after a kill", "ms", (time.monotonic() - start) * 1000,
                      target=START_TARGET)
            yield Row("Loading one of them", "ms", statistics.median(
                milliseconds(lambda: server.http("GET", f"/v1/worlds/match-{number}"))
                for number in range(99)))
