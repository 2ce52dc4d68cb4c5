"""The rows. To add some, write a function that yields them and mark it with @group."""

import itertools
import socket
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Iterator, Mapping, Sequence

import servers
from measure import Contestant, Row, Sample, interleave, require
from servers import Served, Server
from stages import PRESET, SEED, Key, Stages

ROUNDS = 9
CLIENTS = 32
PACKED, BUFFERS, DENSITY = 1, 2, 3  # Of Product in karst.proto.
LEAN = PACKED + 256 * 4  # With WITH_LEAN, as load.c takes it.


@dataclass
class Bench:
    build: Path
    stages: Stages
    microseconds: dict[str, float] = field(default_factory=dict)  # Of CPU for a tile, by stage.

    def race(self, *native: str, rounds: int = ROUNDS, **others: Contestant) -> list[Sample]:
        """Interleaves stages of stages.so and others, and gives their medians in that order."""
        medians = interleave({name: self.stages.native(name) for name in native} | others, rounds)
        self.microseconds |= {name: sample.microseconds for name, sample in medians.items()}
        return list(medians.values())


Group = Callable[[Bench], Iterator[Row]]
GROUPS: dict[str, Group] = {}


def group(function: Group) -> Group:
    GROUPS[function.__name__] = function
    return function


def faster(title: str, karst: Sample, name: str, peer: Sample, least: float | None = None) -> Row:
    target = ("≥", least) if least else None
    return Row(title, "µs", karst.microseconds, name, peer.microseconds, True, target)


# ---- Within one process ----


@group
def noise(bench: Bench) -> Iterator[Row]:
    karst, stb = bench.race("karst_density", "stb_perlin")
    yield faster("4-octave noise over 35³", karst, "stb_perlin", stb, 100)
    if bench.stages.isa in ("avx2", "avx512"):
        baseline, avx2 = bench.race("karst_density_baseline", "karst_density_avx2")
        yield Row("The same on the baseline kernels", "µs", baseline.microseconds, "AVX2",
                  avx2.microseconds, target=("≤", 3))


@group
def mesh(bench: Bench) -> Iterator[Row]:
    _, karst, *peers = bench.race(
        "karst_pack",
        "karst_mesh",
        vtk_int16=bench.stages.flying_edges(floats=False),
        vtk_float=bench.stages.flying_edges(floats=True),
    )
    vtk = min(peers, key=lambda sample: sample.microseconds)
    # The two join the corners of an ambiguous face differently.
    require(abs(vtk.amount / karst.amount - 1) < 0.01, "VTK and Karst mesh different surfaces")
    yield faster("Brick to positions, normals and indices", karst, "VTK Flying Edges", vtk, 5)


def choose_draco_speed(stages: Stages) -> int:
    """Leaves Draco at the speed that gives its smallest files; of equal ones, the fastest."""

    def size_at(speed: int) -> float:
        stages.library.bench_draco_set_speed(speed)
        return stages.native("draco_encode")().amount

    best = min(range(10, -1, -1), key=size_at)
    stages.library.bench_draco_set_speed(best)
    return best


@group
def packed(bench: Bench) -> Iterator[Row]:
    bench.stages.native("draco_prepare")()
    bench.stages.native("meshopt_prepare")()
    draco = f"Draco, speed {choose_draco_speed(bench.stages)}"
    meshopt = "meshoptimizer + zstd"
    packing, draco_in, quickest, smallest, _, decode, draco_out, meshopt_out = bench.race(
        *("karst_seal", "draco_encode", "meshopt_encode", "meshopt_reorder_and_encode"),
        *("karst_open", "karst_open_and_mesh", "draco_decode", "meshopt_decode"),
        rounds=7,
    )
    require(draco_out.amount == decode.amount, "Draco lost triangles")
    size = "Packed tile after zstd"
    yield Row(size, "B", packing.amount, draco, draco_in.amount, target=("≤", 0.75))
    yield Row(size, "B", packing.amount, meshopt, smallest.amount)
    yield faster("Packed tile, decoded", decode, draco, draco_out, 10)
    yield faster("Packed tile, decoded", decode, meshopt, meshopt_out)
    yield faster("Packed tile, compressed", packing, meshopt, quickest)


@group
def bricks(bench: Bench) -> Iterator[Row]:
    packing, plain_packing, opened, plain_opened = bench.race(
        "predicted_brick_seal", "plain_brick_seal", "predicted_brick_open", "plain_brick_open"
    )
    peer = "plain zstd"
    yield Row("Predicted brick", "B", packing.amount, peer, plain_packing.amount, target=("<", 1))
    yield faster("Predicted brick, compressed", packing, peer, plain_packing)
    yield faster("Predicted brick, decoded", opened, peer, plain_opened)


# ---- Through a socket ----


def batches(world: str, keys: Sequence[Key], size: int, product: int = PACKED) -> list[str]:
    """Requests for load.c, of `size` tiles each."""
    words = [" ".join(map(str, key)) for key in keys]
    return [f"{world} {product} {' '.join(words[i:][:size])}" for i in range(0, len(keys), size)]


def create_world(server: Server) -> str:
    server.http("PUT", f"/v1/worlds/bench?seed={SEED}&preset={PRESET}")
    return "bench"


def create_twin(server: Server, number: int) -> str:
    """A world with the preset's very tiles, under a terrain id of its own: so none is cached.

    The preset's one strate fills all heights, wherever its top is said to be.
    """
    layout = (Path(__file__).parents[2] / f"runtime/layout/presets/{PRESET}.yaml").read_text()
    server.http("PUT", f"/v1/worlds/twin{number}?seed={SEED}", f"{layout}top: {number}\n")
    return f"twin{number}"


def serving(server: Server, load: Callable[[], Served]) -> Contestant:
    """Its amount is tiles a second, and its time is the server's CPU."""

    def turn() -> Sample:
        start = server.cpu_seconds()
        served = load()
        seconds = server.cpu_seconds() - start
        return Sample(seconds * 1e6 / served.tiles, served.tiles / served.seconds)

    return turn


def stage_times(metrics: Mapping[str, float]) -> dict[str, float]:
    """What karstd's own metrics say of each generated tile."""
    return {
        f"karstd_cold_{stage}": metrics[f'stage_seconds_sum{{stage="{stage}"}}']
        * (1e6 / metrics["tiles_generated_total"])
        for stage in ("make", "seal", "cache_write", "send")
    }


def cold_turns(server: Server, numbers: Iterator[int],
               load: Callable[[list[str]], Served]) -> Contestant:
    """Each turn has `load` fetch from new worlds, and lasts until their tiles are in cache.db."""

    def turn() -> Sample:
        worlds = [create_twin(server, next(numbers)) for _ in range(8)]
        before = server.metrics()["disk_cache_writes_total"]

        def load_and_flush() -> Served:
            served = load(worlds)
            time.sleep(0.25)  # The last batch waits 0.2 s, and asking costs the server time too.
            servers.wait_until(
                lambda: server.metrics()["disk_cache_writes_total"] == before + served.tiles,
                "every tile to be written to cache.db",
            )
            return served

        return serving(server, load_and_flush)()

    return turn


@group
def cold(bench: Bench) -> Iterator[Row]:
    keys = bench.stages.keys
    numbers = itertools.count()

    def checked(served: Served, stage: str) -> Served:
        size = bench.stages.native(stage)().amount
        require(served.size / served.tiles == size, "karstd sent other tiles")
        return served

    def over_tcp(server: Server, product: int, stage: str) -> Contestant:
        return cold_turns(server, numbers, lambda worlds: checked(servers.tcp_load(
            bench.build, server,
            [line for world in worlds for line in batches(world, keys, 64, product)], 2, None,
        ), stage))

    def over_http(server: Server) -> Contestant:
        return cold_turns(server, numbers, lambda worlds: checked(servers.http_in_turn(server, [
            f"/v1/worlds/{world}/tiles/{'/'.join(map(str, key))}.tile"
            for world in worlds for key in keys
        ]), "karst_open"))

    with ExitStack() as stack:
        first, second, third = (
            stack.enter_context(servers.karstd(bench.build, one_cpu=True)) for _ in range(3)
        )
        _, stb, *samples = bench.race(
            "karst_make", "stb_perlin",
            karstd_cold=over_tcp(first, PACKED, "karst_seal"),
            karstd_cold_lean=over_tcp(second, LEAN, "karst_lean_seal"),
            karstd_cold_http=over_http(third),
        )
        bench.microseconds |= stage_times(first.metrics())
    titles = "", ", lean", ", one at a time over HTTP without compression"
    for title, karst, most in zip(titles, samples, (0.045, 0.03, 0.06)):
        yield Row(f"Server CPU for a cold tile{title}", "µs", karst.microseconds, "yardstick",
                  stb.microseconds, target=("≤", most))


@group
def cached(bench: Bench) -> Iterator[Row]:
    keys = bench.stages.keys
    with ExitStack() as running:
        karstd = running.enter_context(servers.karstd(bench.build, one_cpu=True))
        world = create_world(karstd)
        paths = ["/v1/worlds/{}/tiles/{}/{}/{}/{}.tile".format(world, *key) for key in keys]
        files = {path: karstd.http("GET", path) for path in paths}
        tile_size = sum(map(len, files.values())) / len(files)
        require(tile_size == bench.stages.native("karst_seal")().amount, "HTTP gave other tiles")

        def over_http(server: Server) -> Contestant:
            return serving(server, lambda: servers.http_load(server, paths, CLIENTS, 1))

        def over_tcp(connections: int) -> Contestant:
            lines = batches(world, keys, CLIENTS // connections)
            return serving(
                karstd, lambda: servers.tcp_load(bench.build, karstd, lines, connections, 1)
            )

        def from_nginx(sendfile: bool) -> Contestant:
            return over_http(running.enter_context(servers.nginx(bench.build, files, sendfile)))

        tcp, batched, http, *peers = bench.race(
            rounds=7,
            karstd_cached_tcp=over_tcp(CLIENTS),
            karstd_cached_tcp_batched=over_tcp(2),
            karstd_cached_http=over_http(karstd),
            nginx_write=from_nginx(sendfile=False),
            nginx_sendfile=from_nginx(sendfile=True),
        )
        require(karstd.metrics()["tiles_generated_total"] == len(keys), "tiles were not cached")
    nginx = max(sample.amount for sample in peers)
    yield Row("Cached tiles over TCP", "/s", tcp.amount, "nginx", nginx, target=("≥", 1))
    yield Row("Cached tiles over TCP, in batches", "/s", batched.amount, "nginx", nginx)
    yield Row("Cached tiles over HTTP", "/s", http.amount, "nginx", nginx, target=("≥", 1))


def idle_connection_kib(bench: Bench, kind: str) -> float:
    """Resident memory for each connection that has asked once, and then stays silent."""
    count = 900  # This fits the usual limit on open files.
    head = b"GET /v1/worlds/demo/tiles/0/0/0/0.tile HTTP/1.1\r\nHost: localhost\r\n"
    asked, answer = head + b"\r\n", b"200 OK"
    if kind == "WebSocket":
        # After the handshake comes one masked message, which holds a Hello of version 1.
        asked = (b"GET /v1/socket HTTP/1.1\r\nHost: localhost\r\nConnection: Upgrade\r\n"
                 b"Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
                 b"Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
                 b"\x82\x8c\0\0\0\0" b"\x08\0\0\0\x08\x01\x12\x04\x08\x01\x10\x01")
        answer = b"\r\n\r\n\x82"
    with ExitStack() as stack:
        server = stack.enter_context(
            servers.karstd(bench.build, f"--address-connections={2 * count}", one_cpu=False))

        def connect() -> None:
            link = stack.enter_context(
                socket.create_connection(("127.0.0.1", server.http_port), servers.PATIENCE))
            link.sendall(asked)
            received = b""
            while answer not in received:
                more = link.recv(1 << 16)
                require(bool(more), f"an idle {kind} connection was closed")
                received += more

        connect()
        before = server.memory_mib("VmRSS")
        for _ in range(count):
            connect()
        grown = server.memory_mib("VmRSS") - before
        require(server.metrics()["http_connections"] > count, "connections did not stay open")
    return grown * 1024 / count


@group
def memory(bench: Bench) -> Iterator[Row]:
    with servers.karstd(bench.build, one_cpu=False) as server:
        time.sleep(1)
        yield Row("Memory when idle", "MiB", server.memory_mib("VmRSS"), target=("<", 20))

    for kind in "HTTP", "WebSocket":
        yield Row(f"An idle {kind} connection", "KiB", idle_connection_kib(bench, kind),
                  target=("≤", 8))

    cap = 64
    with servers.karstd(bench.build, "--memory-cache-mb", str(cap), one_cpu=False) as server:
        world = create_world(server)
        keys = [(0, *place) for place in itertools.product(range(32), repeat=3)]
        requests = batches(world, keys, 64)
        for product in BUFFERS, DENSITY:
            requests += batches(world, keys[::8], 64, product)
        # By their first tiles, which mixes the products.
        requests.sort(key=lambda line: line.split()[2:6])
        served = servers.tcp_load(bench.build, server, requests, CLIENTS, None)
        require(served.size > 2 * cap << 20, "the load did not turn the cache over")
        title = f"Peak memory, {CLIENTS} busy clients, {cap} MiB cache"
        yield Row(title, "MiB", server.memory_mib("VmHWM"), target=("<", cap + 40))
