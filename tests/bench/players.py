"""The rows about a server on the internet: with tokens and encryption, and under strain."""

import json
import subprocess
import tempfile
import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from typing import Any, Iterator

import servers
import views
from groups import Bench, group
from measure import Row, require

PLAYERS = {
    "a lone walker": (8, ""),
    "a lone runner": (8, "--speed 8"),
    "a miner in a party of ten": (30, "--groups 3 --digs 15"),
}
HYBRID_CLIENTS = 10  # Each makes a whole view of its own, all on one processor.
HYBRID_FLAGS = ["", "--speed 8", "--groups 1 --digs 5"]
OTHERS = "--clients 16 --groups 4 --speed 8 --pixels 32 --distance 1000 --digs 40 --seconds 14"
LONG_RAYS = json.dumps({"queries": [
    {"kind": "ray", "position": [0, 9 * row, 2], "direction": [1, 0, 0], "distance": 4096}
    for row in range(48)]})


def karst(bench: Bench, *words: str | Path) -> str:
    command = [bench.build / "karst", *words]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


@dataclass(frozen=True)
class Guarded:
    bench: Bench
    server: servers.Server
    keys: Path
    pool: ThreadPoolExecutor

    def token(self, right: str) -> str:
        return karst(self.bench, "token", right, "--key", self.keys / "jwt.key", "--rights", right)

    def load(self, flags: str, right: str = "admin") -> "Future[Any]":
        """An admin's connections count as separate clients, and any other token's as one."""
        pin = (self.keys / "tcp.pub").read_text().strip()
        flags += f" --token {self.token(right)} --server-key {pin}"
        return self.pool.submit(views.report, self.bench, self.server, flags)


@contextmanager
def guarded(bench: Bench, *flags: str, one_cpu: bool) -> Iterator[Guarded]:
    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(8) as pool:
        karst(bench, "keygen", f"{name}/jwt")
        karst(bench, "keygen", f"{name}/tcp", "--tcp")
        keys = "--token-keys", f"{name}/jwt.pub", "--tcp-key", f"{name}/tcp.key"
        with servers.karstd(bench.build, *keys, *flags, one_cpu=one_cpu) as server:
            site = Guarded(bench, server, Path(name), pool)
            server.headers["Authorization"] = f"Bearer {site.token('admin')}"
            yield site


def spent(server: servers.Server) -> tuple[float, float]:
    return server.cpu_seconds(), server.metrics()["sent_bytes_total"]


@dataclass(frozen=True)
class Cost:
    """What one player costs the server."""

    join_ms: float
    join_kb: float
    cpu_ms: float  # This and the next are for each second of play.
    kb: float


def cost_of(bench: Bench, count: int, flags: str) -> Cost:
    joining, playing = 16, 15  # Seconds.
    with guarded(bench, one_cpu=True) as site:
        idle = spent(site.server)
        load = site.load(f"--clients {count} {flags} --seconds {joining + playing + 1}")
        time.sleep(joining)
        joined = spent(site.server)
        time.sleep(playing)
        cpu, size = ((b - a) / playing / count for a, b in zip(joined, spent(site.server)))
        joins = load.result()["to_complete_ms"]
    require(joins["count"] == count and joins["max"] < 1000 * joining, f"slow joins: {joins}")
    join_cpu, join_size = ((b - a) / count for a, b in zip(idle, joined))
    return Cost(join_cpu * 1000, join_size / 1000, cpu * 1000, size / 1000)


@group
def players(bench: Bench) -> Iterator[Row]:
    for (name, (count, flags)), hybrid_flags in zip(PLAYERS.items(), HYBRID_FLAGS):
        served = cost_of(bench, count, flags)
        hybrid = cost_of(bench, HYBRID_CLIENTS, f"--hybrid {hybrid_flags}")
        is_miner = "--digs" in flags
        yield Row(f"Server CPU for {name}", "ms/s", served.cpu_ms)
        yield Row(f"Bytes sent to {name}", "kB/s", served.kb,
                  target=("≤", 12) if name == "a lone walker" else None)
        yield Row(f"Server CPU for {name}, hybrid", "ms/s", hybrid.cpu_ms, "with tiles sent",
                  served.cpu_ms, target=("≤", 0.1) if is_miner else None)
        yield Row(f"Bytes sent to {name}, hybrid", "kB/s", hybrid.kb,
                  target=("≤", 2) if is_miner else None)
    yield Row("Server CPU for a hybrid miner's first 16 s", "ms", hybrid.join_ms)
    yield Row("Bytes sent in them", "kB", hybrid.join_kb)


def query_greedily(site: Guarded, load: "Future[Any]") -> int:
    """Until the load ends. Gives the number answered."""
    headers, answered = {"Authorization": f"Bearer {site.token('replicate')}"}, 0
    link = HTTPConnection("127.0.0.1", site.server.http_port, timeout=servers.PATIENCE)
    with closing(link):
        while not load.done():
            link.request("POST", "/v1/worlds/demo/queries", LONG_RAYS, headers)
            reply = link.getresponse()
            content = reply.read()
            require(reply.status in (200, 429), f"a query failed: {content!r}")
            answered += reply.status == 200
    return answered


def others_beside(bench: Bench, greed: bool) -> Any:
    with guarded(bench, one_cpu=False) as site:
        others = site.load(OTHERS)
        if greed:
            time.sleep(2)  # It comes when the others have joined.
            tiles = site.load("--route teleport --clients 64 --route-seed 9 --seconds 12",
                              "replicate")
            queries = [site.pool.submit(query_greedily, site, others) for _ in range(4)]
            require(sum(each.result() for each in queries) > 0, "no greedy query was answered")
            require(tiles.result()["tiles"] > 0, "the greedy client got no tile")
        require(others.result()["losses"] == 0, "a client lost its connection")
        return others.result()


@group
def greed(bench: Bench) -> Iterator[Row]:
    turns = [[others_beside(bench, greedy) for greedy in (True, False)] for _ in range(3)]
    for figure, name in ("pop_in_ms", "Pop-in"), ("edit_to_tile_ms", "Edit to tile"):
        beside, alone = (median(seen[figure]["p99"] for seen in side) for side in zip(*turns))
        yield Row(f"{name} beside a greedy client, p99", "ms", beside, "without it", alone,
                  target=("≤", 2))


@group
def soak(bench: Bench) -> Iterator[Row]:
    caches = "--memory-cache-mb", "16", "--edit-cache-mb", "8", "--disk-cache-mb", "16"
    with guarded(bench, *caches, one_cpu=True) as site:
        load = site.load("--route mixed --clients 1000 --groups 142 --digs 100 --pixels 200 "
                         "--distance 100 --rate 1 --seconds 81 --check --timeout 120")
        sizes = []
        for _ in range(80):
            time.sleep(1)
            sizes.append(site.server.memory_mib("VmRSS"))
        require(load.result()["checked_tiles"] > 0, "no tile was checked")
    yield Row("Memory in the last 20 s of an 80 s soak", "MiB", max(sizes[60:]), "from 20 to 40 s",
              max(sizes[20:40]), target=("≤", 1.1))
