"""The rows about simplified meshes."""

import ctypes
from typing import Iterator

import servers
from groups import Bench, faster, group
from measure import Contestant, Row, Sample
from views import STRATES

UNIT = 256  # Errors are asked for in this share of a cell.
EIGHTH = UNIT // 8


def true_error(bench: Bench, stage: str, asked: int, enough: int = UNIT) -> float:
    """The furthest that any tile strays, either way, in cells. It stops once past `enough`."""
    library = bench.stages.library
    library.bench_worst_gap.restype = ctypes.c_double
    library.bench_ask_error(asked, enough)
    bench.stages.native(f"{stage}_gap")()
    return float(library.bench_worst_gap()) / UNIT


def simplifier(bench: Bench, stage: str, asked: int) -> Contestant:
    turn = bench.stages.native(stage)

    def ask_and_turn() -> Sample:
        bench.stages.library.bench_ask_error(asked, UNIT)
        return turn()

    return ask_and_turn


@group
def simplify(bench: Bench) -> Iterator[Row]:
    # Its true error does not always grow with the setting, so each is tried, the largest first.
    safe = next(asked for asked in range(EIGHTH, -1, -1)
                if true_error(bench, "meshopt_simplify", asked, EIGHTH) <= EIGHTH / UNIT)
    karst, equal, same = bench.race(
        rounds=5,
        karst_simplify=simplifier(bench, "karst_simplify", EIGHTH),
        meshopt_at_equal_error=simplifier(bench, "meshopt_simplify", safe),
        meshopt_at_same_setting=simplifier(bench, "meshopt_simplify", EIGHTH),
    )
    error = true_error(bench, "karst_simplify", EIGHTH)
    for title, asked, peer, least in [("Tile simplified to 1/8 cell", safe, equal, 3),
                                      ("The same at one setting", EIGHTH, same, None)]:
        name = f"meshoptimizer, asked for {asked}/{UNIT}"
        yield faster(title, karst, name, peer, least)
        yield Row("Its true error", "cells", error, name,
                  true_error(bench, "meshopt_simplify", asked))
        yield Row("Its triangles", "", karst.amount, name, peer.amount)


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
