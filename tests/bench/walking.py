"""The rows about paths."""

from statistics import median
from typing import Iterator

import servers
from groups import Bench, group
from measure import Row
from views import yardstick

ROUNDS = 3


@group
def paths(bench: Bench) -> Iterator[Row]:
    for preset in "surface", "tunnels", "plain":
        command = [str(bench.build / "tests/bench/walks"), preset]
        rounds = [[*map(float, servers.last_line(command)), yardstick(bench)]
                  for _ in range(ROUNDS)]
        usual, worst, failed, unit = (median(each[i] for each in rounds) for i in range(4))
        yield Row(f"`{preset}`: a path of 200 voxels", "µs", usual, "yardstick", unit,
                  target=("≤", 3))
        yield Row(f"`{preset}`: the costliest of 41 such paths", "µs", worst, "yardstick", unit)
        if failed:
            yield Row(f"`{preset}`: finding that there is none", "µs", failed, "yardstick", unit)
