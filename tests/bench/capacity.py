"""capacity.py BENCH.JSON: prints the table of docs/capacity.md, which explains its assumptions."""

import json
import math
import sys
from pathlib import Path

SHARES = {"a lone walker": 0.4, "a lone runner": 0.1, "a miner in a party of ten": 0.5}
DIGS_A_SECOND = 0.5 * SHARES["a miner in a party of ten"]
SECONDS_BETWEEN_JOINS = 1800
HEADROOM = 0.6  # The share of a processor, or of a measured rate, that is planned for.


def needs(measured: dict[str, float], players: int, is_hybrid: bool) -> dict[str, float]:
    joins, digs = players / SECONDS_BETWEEN_JOINS, players * DIGS_A_SECOND
    if is_hybrid:
        cpu = joins * measured["Server CPU for a hybrid miner's first 16 s"] / 1e3
        size = joins * measured["Bytes sent in them"] * 1e3
    else:
        cpu = joins * measured["Cold join to complete, the spawn point"] / 1e6
        size = joins * measured["Its bytes"] * 1e6
    kind = ", hybrid" * is_hybrid
    for name, share in SHARES.items():
        cpu += players * share * measured[f"Server CPU for {name}{kind}"] / 1e3
        size += players * share * measured[f"Bytes sent to {name}{kind}"] * 1e3
    return {
        "Processors": math.ceil(cpu / HEADROOM),
        "Gbit/s sent": size * 8 / 1e9,
        "Edits a second": digs,
        "Processors that each node spends on the others' edits, with affinity":
            digs * measured["A node's CPU for edits to worlds that it does not serve"] / 1e6,
        "The same if every node serves every world":
            digs * measured["Another node's CPU for each, if it serves that world"] / 1e6,
        "Processors for PostgreSQL, with affinity":
            math.ceil(digs * measured["PostgreSQL's CPU for each"] / 1e6 / HEADROOM),
        "Databases, if none takes more edits than was measured": math.ceil(
            digs / measured["Edits of 100 worlds on three nodes, with affinity"] / HEADROOM),
        "GB stored in an hour, if every dig is on fresh ground":
            digs * 3600 * measured["Disk for a scattered dig"] / 1e9,
    }


def main() -> None:
    rows = json.loads(Path(sys.argv[1]).read_text("utf-8"))["rows"]
    measured = {row["title"]: row["karst"] for row in reversed(rows)}  # The first of each title.
    columns = {f"{players:,} players, {'hybrid' if is_hybrid else 'sent tiles'}":
               needs(measured, players, is_hybrid)
               for players in (1000, 100_000) for is_hybrid in (False, True)}
    print("| By arithmetic |", *(f"{title} |" for title in columns))
    print("|---" * (1 + len(columns)) + "|")
    for name in next(iter(columns.values())):
        print(f"| {name} |",
              *(f"{float(f'{each[name]:.2g}'):,g} |" for each in columns.values()))


if __name__ == "__main__":
    main()
