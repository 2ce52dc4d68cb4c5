"""The rows about libkarst-local. All use a world like the demo, which is `depths` at seed 1."""

import subprocess
import tempfile
from statistics import median
from typing import Iterator

from groups import Bench, group
from measure import Row, require
from views import PLACES, cold_join


def on_a_new_save(bench: Bench, program: str, *arguments: str) -> list[float]:
    """Returns the numbers that a program prints, whose first argument is a data folder."""
    with tempfile.TemporaryDirectory(dir=bench.build) as folder:
        create = [str(bench.build / "karst"), "world", "create", "demo", "--seed", "1", "--data"]
        for command in [*create, folder], [f"{bench.build}/tests/bench/{program}", folder,
                                           *arguments]:
            result = subprocess.run(command, capture_output=True, text=True, timeout=120)
            require(result.returncode == 0, f"{command[0]} failed: {result.stderr}")
    return [float(word) for word in result.stdout.split()]


@group
def local(bench: Bench) -> Iterator[Row]:
    for place, strate in PLACES.items():
        turns = []
        for _ in range(7):
            _, server, client, meshing, *served = cold_join(bench, strate)
            _, _, alone, own_meshing, *made = on_a_new_save(bench, "join", "0", "demo", str(strate))
            require(made[:2] == served[:2], "the local view is another than the server's")
            turns.append((alone, server + client, alone + own_meshing, server + client + meshing))
        alone, both, meshed_alone, meshed_both = (median(values) for values in zip(*turns))
        yield Row(f"A local cold view, {place}", "µs", alone, "karstd and its client", both,
                  target=("≤", 0.7))
        yield Row("The same with every mesh decoded", "µs", meshed_alone, "karstd and its client",
                  meshed_both)
    opening, closing = zip(*(on_a_new_save(bench, "quit") for _ in range(9)))
    yield Row("Opening a local instance", "ms", median(opening))
    yield Row("Closing it while busy, at worst", "ms", max(closing), target=("<", 100))
    for work in "spawns", "props", "manifest", "edit", "fork":
        worst = max(on_a_new_save(bench, "interrupt", work)[0] for _ in range(5))
        yield Row(f"Closing it 5 ms into long work, at worst: {work}", "ms", worst,
                  target=("<", 100))
