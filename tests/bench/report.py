"""report.py BENCH.JSON: prints a run's results as Markdown that also reads well in a terminal."""

import json
import sys
from pathlib import Path
from typing import Any, Mapping, Sequence

Results = Mapping[str, Any]


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def table(heading: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(heading, *rows)]
    lines = [heading, ["-" * width for width in widths], *rows]
    return "".join(f"| {' | '.join(map(str.ljust, line, widths))} |\n" for line in lines)


def cells(row: Results) -> list[str]:
    compared = bool(row["peer_name"])
    unit = "×" if compared else f" {row['unit']}"
    target = "{} {:g}{}".format(*row["target"], unit) if row["target"] else ""
    return [
        row["title"],
        f"{figure(row['karst'])} {row['unit']}",
        row["peer_name"],
        f"{figure(row['peer'])} {row['unit']}" if compared else "",
        figure(row["result"]) + unit + (" as fast" if row["speedup"] else ""),
        target,
        {True: "met", False: "MISSED", None: ""}[row["met"]],
    ]


def render(results: Results) -> str:
    heading = ["Measure", "Karst", "Peer", "Its figure", "Result", "Target", "Verdict"]
    times = [[name, figure(value)] for name, value in results["stage_microseconds"].items()]
    parts = [
        "{processor}, {cores} cores, {isa} kernels; {system}.\n".format(**results["machine"])
        + "{count} tiles with a mean of {mean_triangles:,.0f} triangles.\n".format(
            **results["tiles"]
        ),
        table(heading, [cells(row) for row in results["rows"]]),
    ]
    if times:
        parts.append(table(["Stage", "µs a tile"], times))
    return "\n".join(parts)


def main() -> None:
    path = Path(sys.argv[1])
    results = json.loads(path.read_text("utf-8")) if path.exists() else None
    if not results or not results["complete"]:
        sys.exit(f"{path} does not hold a whole run: run `make bench` without ONLY first")
    print(render(results), end="")


if __name__ == "__main__":
    main()
