"""The rows about simplified meshes."""

import ctypes
from typing import Iterator

import servers
from groups import Bench, faster, group
from measure import Row
from views import STRATES

UNIT = 256  # Errors are asked for in this share of a cell.
EIGHTH = UNIT // 8


def true_error(bench: Bench, stage: str, asked: int) -> float:
    """The furthest that any tile strays, either way, in cells."""
    library = bench.stages.library
    library.bench_worst_gap.restype = ctypes.c_double
    library.bench_ask_error(asked)
    bench.stages.native(f"{stage}_gap")()
    return float(library.bench_worst_gap()) / UNIT


@group
def simplify(bench: Bench) -> Iterator[Row]:
    error = true_error(bench, "karst_simplify", EIGHTH)
    karst, peer = bench.race("karst_simplify", "meshopt_simplify", rounds=5)
    yield faster("Tile simplified to 1/8 cell", karst, "meshoptimizer", peer, 3)
    for asked in EIGHTH, EIGHTH // 8:
        name = f"meshoptimizer, asked for 1/{UNIT // asked}"
        yield Row("Its true error", "cells", error, name,
                  true_error(bench, "meshopt_simplify", asked))
        yield Row("Its triangles", "", karst.amount, name,
                  bench.stages.native("meshopt_simplify")().amount)


@group
def drawn(bench: Bench) -> Iterator[Row]:
    with servers.karstd(bench.build, one_cpu=True) as server:

        def total(occlusion: int, error: int) -> tuple[float, float]:
            """The microseconds of decoding, and the triangles, summed over the landings."""
            command = [bench.build / "tests/bench/join", server.tcp_port, server.pid, "demo"]
            lines = [servers.last_line([str(word) for word in [*command, strate, occlusion, error]])
                     for strate in range(STRATES)]
            return sum(float(line[3]) for line in lines), sum(float(line[5]) for line in lines)

        plain_time, plain = total(0, 0)
        _, simplified = total(0, EIGHTH)
        time, lean = total(1, EIGHTH)
    title = "Triangles drawn in the views of all strates, at 1/8 cell"
    yield Row(title, "", simplified, "full meshes", plain)
    yield Row("The same with occlusion", "", lean, "full meshes", plain, target=("≤", 0.2))
    yield Row("Decoding those views", "µs", time, "full meshes", plain_time)
