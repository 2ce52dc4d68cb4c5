"""The rows about what the costliest requests do to other clients."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any, Iterator

import servers
from groups import Bench, group
from measure import Row, require

COSTLY = Path(__file__).parents[1] / "e2e/costly.py"
CLIENTS = 4
SECONDS = 4  # For each input.
UNLOADING = "opening splines", "opening lists", "unloading after edits"


def stand_by(bench: Bench, server: servers.Server, *names: str) -> Any:
    numbers = server.tcp_port, server.http_port, CLIENTS, SECONDS
    result = subprocess.run(
        [sys.executable, str(COSTLY), *map(str, numbers), *names], capture_output=True, text=True,
        timeout=300, env={**os.environ, "KARST_BUILD": str(bench.build)})
    require(result.returncode == 0, f"costly.py failed: {result.stderr}")
    return json.loads(result.stdout)


@group
def fairness(bench: Bench) -> Iterator[Row]:
    with servers.karstd(bench.build, "--workers", "2", "--idle-worlds", "0",
                        one_cpu=False) as server:
        unloading = stand_by(bench, server, *UNLOADING)
    with servers.karstd(bench.build, "--workers", "2", one_cpu=False) as server:
        seen = stand_by(bench, server)
        for name, figures in {**seen, **unloading}.items():
            yield Row(f"Slowest cold tile or dig, beside: {name}", "ms", figures["worst_ms"],
                      target=("≤", 100))
        views = seen["widest views"]
        yield Row("Turns of the loop over 10 ms, with 160 widest views", "%",
                  100 * views["long_turns"] / views["turns"], target=("<", 1))
        yield Row("Peak memory through all of those", "MiB", server.memory_mib("VmHWM"))
    step, whole = servers.last_line([str(bench.build / "tests/bench/steps"), "20"])
    yield Row("Longest step of a query that a search finds", "ms", float(step), target=("≤", 20))
    yield Row("Longest whole query among those", "ms", float(whole))
