"""The rows about PostgreSQL and several nodes."""

import itertools
import random
import tempfile
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from typing import Iterator, Sequence

import cluster
import servers
from digging import create, single_digs
from groups import Bench, group
from measure import Row, interleave, require
from servers import Server

REQUESTS = 8000


@contextmanager
def nodes(bench: Bench, count: int, *flags: str) -> Iterator[list[Server]]:
    with ExitStack() as parts:
        database = parts.enter_context(closing(cluster.Postgres()))
        yield [parts.enter_context(
            servers.karstd(bench.build, "--database", database.url(), *flags, one_cpu=False))
            for _ in range(count)]


@group
def postgres(bench: Bench) -> Iterator[Row]:
    with servers.karstd(bench.build, one_cpu=False) as alone, nodes(bench, 1) as (node,):
        turns = {"postgres": single_digs(bench, node), "sqlite": single_digs(bench, alone)}
        shared, local = interleave(turns, 5).values()
    yield Row("Edits acknowledged on PostgreSQL", "/s", shared.amount, "SQLite", local.amount)
    yield Row("The node's CPU for each", "µs", shared.microseconds, "SQLite", local.microseconds)
    with nodes(bench, 2) as (writer, follower):
        before = follower.cpu_seconds()
        single_digs(bench, writer)()
        edits = writer.metrics()["edits_total"]
        follower.http("GET", f"/v1/worlds/single-0?min_revision={edits:.0f}")
        require(follower.metrics()["edits_followed_total"] == edits, "the follower skipped edits")
        yield Row("Every other node's CPU for each", "µs",
                  (follower.cpu_seconds() - before) * 1e6 / edits)


def hit_rate(port: int, behind: Sequence[Server]) -> float:
    """In percent, for tiles drawn evenly from a set of about twice one node's cache."""
    world = create(behind[0], "hits")
    paths = [f"/v1/worlds/{world}/tiles/0/{x}/{y}/{z}.tile"
             for x, y, z in itertools.product(range(24), range(24), (-1, 0))]
    draw = random.Random(1)
    with closing(HTTPConnection("127.0.0.1", port, timeout=servers.PATIENCE)) as link:
        def hits_after(wanted: Sequence[str]) -> float:
            for path in wanted:
                link.request("GET", path, headers={"Accept-Encoding": "zstd"})
                reply = link.getresponse()
                require(bool(reply.read()) and reply.status == 200, f"{path}: {reply.status}")
            return sum(node.metrics()["memory_cache_hits_total"] for node in behind)

        warm = hits_after(paths)
        return 100 * (hits_after(draw.choices(paths, k=REQUESTS)) - warm) / REQUESTS


@group
def hits(bench: Bench) -> Iterator[Row]:
    caches = "--memory-cache-mb", "4", "--disk-cache-mb", "0"
    with nodes(bench, 1, *caches) as one:
        alone = hit_rate(one[0].http_port, one)
    with nodes(bench, 3, *caches) as three, tempfile.TemporaryDirectory() as folder:
        ports = [(node.tcp_port, node.http_port) for node in three]
        with closing(cluster.Proxy(Path(folder), ports)) as proxy:
            together = hit_rate(proxy.http_port, three)
    yield Row("Cache hits with three nodes behind HAProxy", "%", together, "one node", alone)
