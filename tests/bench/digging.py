"""The rows about edits."""

import itertools
import tempfile
from pathlib import Path
from typing import Iterator, Sequence

import servers
from groups import Bench, batches, group, serving
from measure import Contestant, Row, Sample, interleave
from servers import Server
from stages import PRESET, SEED, Key

UNCACHED = ("--memory-cache-mb", "0", "--disk-cache-mb", "0")
FIELD = (4096, 0, -128), (8192, 4096, 128)  # Where dig.c scatters a million, in voxels.


def create(server: Server, name: str) -> str:
    server.http("PUT", f"/v1/worlds/{name}?seed={SEED}&preset={PRESET}")
    return name


def dig(bench: Bench, server: Server, world: str, task: str, count: int) -> float:
    """Runs dig.c, and gives its seconds."""
    command = [bench.build / "tests/bench/dig", server.tcp_port, world, task, count]
    return float(servers.last_line([str(word) for word in command], patience=600)[0])


def remesh(bench: Bench, server: Server, world: str, keys: Sequence[Key]) -> Contestant:
    requests = batches(world, keys, 1) * (256 // len(keys))
    return serving(server, lambda: servers.tcp_load(bench.build, server, requests, 1, None))


def single_digs(bench: Bench, server: Server, task: str = "single",
                count: int = 4000) -> Contestant:
    numbers = itertools.count()

    def turn() -> Sample:
        world = create(server, f"{task}-{next(numbers)}")
        start = server.cpu_seconds()
        seconds = dig(bench, server, world, task, count)
        return Sample((server.cpu_seconds() - start) * 1e6 / count, count / seconds)

    return turn


@group
def edits(bench: Bench) -> Iterator[Row]:
    with servers.karstd(bench.build, *UNCACHED, one_cpu=True) as server:
        turns = {}
        for count in 0, 8, 100, 100_000:
            dig(bench, server, create(server, f"heap-{count}"), "heap", count)
            turns[str(count)] = remesh(bench, server, f"heap-{count}", [(0, 0, 0, 0)])
        undug, dug, few, many = (each.microseconds for each in interleave(turns, 9).values())
        yield Row("Remeshing after 100,000 strokes", "µs", many, "after 100", few,
                  target=("≤", 1.2))
        yield Row("Remeshing after 8 strokes", "µs", dug, "undug", undug, target=("≤", 1.3))
        yield Row("Remeshing after 100, with more surface", "µs", few, "undug", undug,
                  target=("≤", 1.3))
        turns = {"dig": single_digs(bench, server), "yardstick": bench.stages.yardstick()}
        one, yardstick = interleave(turns, 7).values()
        yield Row("Server CPU for a radius 4 dig", "µs", one.microseconds, "yardstick",
                  yardstick.microseconds, target=("≤", 0.06))
        yield Row("Edits acknowledged, 64 in flight", "/s", one.amount)
    with tempfile.TemporaryDirectory() as faults:
        Path(faults, "slow_sync").touch()
        shim = [f"LD_PRELOAD={bench.build.resolve()}/tests/faults.so", f"FAULT_FOLDER={faults}"]
        with servers.karstd(bench.build, one_cpu=True, variables=shim) as server:
            rate = single_digs(bench, server)().amount
    yield Row("Edits in 5 ms, with 5 ms added to each sync", "", rate * 0.005, target=("≥", 10))


@group
def brushes(bench: Bench) -> Iterator[Row]:
    with servers.karstd(bench.build, *UNCACHED, one_cpu=True) as server:
        counts = {"single": 2000, "old": 2000, "sculpt": 1000, "smooth": 1000}
        turns = {task: single_digs(bench, server, task, count) for task, count in counts.items()}
        turns["yardstick"] = bench.stages.yardstick()
        times = {task: each.microseconds for task, each in interleave(turns, 5).items()}
    yield Row("Server CPU for a radius 4 dig, by its rules", "µs", times["single"], "rules 1",
              times["old"], target=("≤", 1))
    for op in "sculpt", "smooth":
        yield Row(f"Server CPU for a radius 8 {op}", "µs", times[op], "yardstick",
                  times["yardstick"], target=("≤", 0.25))


def field_keys(lod: int) -> list[Key]:
    """Up to 64 tiles spread over the field, at the height of its middle."""
    (left, front, _), (right, back, _) = FIELD
    places = itertools.product(range(left, right, 512), range(front, back, 512))
    return sorted({(lod, x >> (5 + lod), y >> (5 + lod), 0) for x, y in places})
