"""The rows about views. All use the demo world, which is `depths`."""

import json
import socket
import subprocess
from contextlib import ExitStack
from statistics import median
from typing import Any, Iterator, Sequence

import servers
from groups import Bench, group
from measure import Row, require
from servers import Server

PLACES = {"the spawn point": 0, "inside tunnels": 1}  # By strate.
STRATES = 8
NARROW = 1, 3, 5, 7  # These are tunnels, maze, shafts and underwater.
# These are arguments of join.c. Everything adds meshes within 1/8 cell, and lean tiles.
OCCLUSION, EVERYTHING = (1, 0), (1, 32, 4)
GREETING = b"KARST\1\0\0" + b"\x08\0\0\0" + b"\x08\x01\x12\x04\x08\x01\x10\x01"


def yardstick(bench: Bench) -> float:
    turn = bench.stages.yardstick()
    return median(turn().microseconds for _ in range(9))


def report(bench: Bench, server: Server, flags: str) -> Any:
    """Of `karst load`."""
    command = [str(bench.build / "karst"), "load", "demo", "--json", *flags.split()]
    command += ["--server", f"127.0.0.1:{server.tcp_port}"]
    result = subprocess.run([*servers.LOAD_CPU, *command], capture_output=True, timeout=300)
    require(result.returncode == 0, f"karst load failed: {result.stdout!r}")
    return json.loads(result.stdout)


def load(bench: Bench, server: Server, flags: str) -> Any:
    seen = report(bench, server, flags)
    require(seen["losses"] == 0, "a client lost its connection")
    return seen


def cold_join(bench: Bench, strate: int, asks: Sequence[int] = ()) -> list[float]:
    """What join.c prints, and then the yardstick."""
    with servers.karstd(bench.build, one_cpu=True) as server:
        command = [bench.build / "tests/bench/join", server.tcp_port, server.pid, "demo", strate]
        printed = servers.last_line([str(word) for word in [*command, *asks]])
        return [*map(float, printed), yardstick(bench)]


@group
def joins(bench: Bench) -> Iterator[Row]:
    for place, strate in PLACES.items():
        turns = [[cold_join(bench, strate, asks) for asks in (EVERYTHING, ())] for _ in range(7)]
        lean, plain = ([median(values) for values in zip(*side)] for side in zip(*turns))
        ready, complete, _, _, tiles, triangles, size, stick = lean
        yield Row(f"Cold join to ready, {place}", "µs", ready, "yardstick", stick,
                  target=("≤", 10))
        yield Row(f"Cold join to complete, {place}", "µs", complete, "yardstick", stick,
                  target=("≤", 100))
        yield Row("Its tiles, air too", "", tiles)
        yield Row("Its triangles, simplified, with skirts", "", triangles)
        yield Row("Its bytes", "MB", size / 1e6)
        yield Row("The same join without occlusion or lean tiles", "µs", plain[1], "yardstick",
                  plain[-1])


@group
def landings(bench: Bench) -> Iterator[Row]:
    plain, occluded, lean = ([cold_join(bench, strate, asks)[6] / 1e6 for strate in range(STRATES)]
                             for asks in ((), OCCLUSION, EVERYTHING))
    yield Row("Views in tunnels, maze, shafts and underwater, with occlusion", "MB",
              sum(occluded[strate] for strate in NARROW), "without it",
              sum(plain[strate] for strate in NARROW), target=("≤", 0.4))
    yield Row("Views in all eight strates, with occlusion", "MB", sum(occluded), "without it",
              sum(plain))
    yield Row("Views in all eight strates, with occlusion and lean tiles", "MB", sum(lean),
              "with neither", sum(plain), target=("≤", 0.3))


@group
def flight(bench: Bench) -> Iterator[Row]:
    def fly(strate: int, flags: str) -> Any:
        with servers.karstd(bench.build, one_cpu=True) as server:
            return load(bench, server, f"--route fly --seconds 11 --strate {strate} {flags}")

    for place, strate in PLACES.items():
        for name, flag in ("off", ""), ("on", "--look-ahead"):
            seen = fly(strate, f"--screen-rays 200 {flag}")
            # A flight underground is mostly through rock, where no pixel is counted.
            if seen["pixels"] >= 1000:
                yield Row(f"Screen over its pixel error at 50 m/s, {place}, look-ahead {name}", "%",
                          100 * seen["pixels_over_error"] / seen["pixels"])
            else:
                require(strate > 0, "the view was never complete")
            for share in "p50", "p99":
                yield Row(f"Pop-in at 50 m/s, {place}, look-ahead {name}, {share}", "ms",
                          seen["pop_in_ms"][share])
        # Without occlusion there are the most tiles, and just one selection for each update.
        yield Row(f"Selection for one update, {place}", "µs",
                  fly(strate, "--look-ahead --plain")["selection_us"], "yardstick",
                  yardstick(bench), target=("≤", 0.05))


@group
def crowd(bench: Bench) -> Iterator[Row]:
    with servers.karstd(bench.build, one_cpu=True) as server:
        seen = load(bench, server, "--clients 200 --groups 20 --pixels 16 --digs 100 --seconds 60")
        require(seen["to_ready_ms"]["count"] == 200, "some clients were never ready")
        yield Row("200 clients digging: ground underfoot missing", "", seen["underfoot_missing"],
                  target=("≤", 0))
        for share in "p50", "p99":
            yield Row(f"Their edit to tile, {share}", "ms", seen["edit_to_tile_ms"][share])
        yield Row("Server CPU for their 60 s", "s", server.cpu_seconds())
        yield Row("The load generator's CPU", "s", seen["own_cpu_seconds"])


@group
def sessions(bench: Bench) -> Iterator[Row]:
    with servers.karstd(bench.build, one_cpu=True) as server, ExitStack() as links:
        before = server.memory_mib("VmRSS")
        for _ in range(500):
            link = links.enter_context(socket.create_connection(("127.0.0.1", server.tcp_port)))
            link.sendall(GREETING)
            require(b"karstd" in link.recv(4096), "the server did not welcome a client")
        yield Row("Server memory for an idle connection", "KiB",
                  (server.memory_mib("VmRSS") - before) * 1024 / 500, target=("≤", 32))
        load(bench, server, "--route crowd --speed 0 --clients 10 --seconds 3")
        before = server.memory_mib("VmRSS")
        seen = load(bench, server, "--route crowd --speed 0 --clients 100 --seconds 12")
        require(seen["to_complete_ms"]["count"] == 100, "some views were never complete")
        yield Row("Server memory for a view, at its peak", "KiB",
                  (server.memory_mib("VmHWM") - before) * 1024 / 100, target=("≤", 512))
