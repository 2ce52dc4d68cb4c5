"""The rows about what props add to the cost of a dig."""

import itertools
import tempfile
from pathlib import Path
from typing import Iterator

import servers
from digging import UNCACHED, dig
from groups import Bench, group
from measure import Contestant, Row, Sample, interleave
from servers import Server

BARE = """{top: 128, endless: true, strates: [{archetype: surface, elevation: 0, mountains: 0,
  detail: 0, water: 0, landing: 0, passage: none}]}"""
WOOD = BARE.replace("passage: none", "passage: none, props: [{name: oak, spacing: 8}]")
DIGS, STORED_DIGS = 2000, 1 << 14
NUMBERS = itertools.count()


def create(server: Server, preset_or_layout: str) -> str:
    name, is_preset = f"props-{next(NUMBERS)}", preset_or_layout.isalpha()
    server.http("PUT", f"/v1/worlds/{name}?seed=1" + is_preset * f"&preset={preset_or_layout}",
                None if is_preset else preset_or_layout)
    return name


def digs(bench: Bench, server: Server, terrain: str, task: str) -> Contestant:
    def turn() -> Sample:
        world = create(server, terrain)
        start = server.cpu_seconds()
        dig(bench, server, world, task, DIGS)
        return Sample((server.cpu_seconds() - start) * 1e6 / DIGS, DIGS)

    return turn


def disk_per_dig(bench: Bench, layout: str) -> float:
    with tempfile.TemporaryDirectory(dir=bench.build) as data:
        with servers.karstd(bench.build, "--data", data, one_cpu=False) as server:
            dig(bench, server, create(server, layout), "level", STORED_DIGS)
            server.close()
        return Path(data, "worlds.db").stat().st_size / STORED_DIGS


@group
def props(bench: Bench) -> Iterator[Row]:
    with servers.karstd(bench.build, *UNCACHED, one_cpu=True) as server:
        turns = {name: digs(bench, server, name, "single") for name in ("surface", "shafts")}
        turns |= {"wood": digs(bench, server, WOOD, "level"),
                  "bare": digs(bench, server, BARE, "level"), "yardstick": bench.stages.yardstick()}
        costs = {name: each.microseconds for name, each in interleave(turns, 5).items()}
    for name in "surface", "shafts":
        yield Row(f"A radius 4 dig on the preset `{name}`", "µs", costs[name], "yardstick",
                  costs["yardstick"], target=("≤", 0.1))
    yield Row("A radius 4 dig in a dense wood", "µs", costs["wood"], "no props", costs["bare"])
    yield Row("Disk for a dig in that wood", "B", disk_per_dig(bench, WOOD), target=("≤", 1000))
