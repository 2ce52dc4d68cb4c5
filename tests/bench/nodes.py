"""The rows about PostgreSQL and several nodes."""

import itertools
import os
import random
import tempfile
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from statistics import median
from typing import Iterator, Sequence

import cluster
import psycopg2
import servers
from bystander import slowest_dig_beside
from digging import create, dig, single_digs
from groups import Bench, group
from measure import Row, interleave, require
from servers import Server

REQUESTS = 8000
DIGS = 8000
WORLDS = 100
PLAYERS = 64
LARGE = 1 << 17  # The large world has this many digs, 64 to an edit.
FORKS = 100


@dataclass(frozen=True)
class Cluster:
    database: cluster.Postgres
    nodes: list[Server]

    def number(self, query: str) -> int:
        """Gives the first value of the last statement."""
        with closing(psycopg2.connect(self.database.url())) as link, link.cursor() as cursor:
            cursor.execute(query)
            return int(cursor.fetchone()[0])

    def total(self, metric: str) -> float:
        return sum(node.metrics()[metric] for node in self.nodes)

    def cpu_seconds(self) -> tuple[float, float]:
        """That of the nodes, and that of PostgreSQL's processes, with those that have ended."""
        main, ticks = self.database.process.pid, 0
        for pid in main, *Path(f"/proc/{main}/task/{main}/children").read_text().split():
            with suppress(OSError):
                fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
                ticks += sum(map(int, fields[11:15]))  # From utime to cstime.
        return sum(node.cpu_seconds() for node in self.nodes), ticks / os.sysconf("SC_CLK_TCK")

    @contextmanager
    def proxy(self, affinity: str = "") -> Iterator[cluster.Proxy]:
        ports = [(node.tcp_port, node.http_port) for node in self.nodes]
        with (tempfile.TemporaryDirectory() as folder,
              closing(cluster.Proxy(Path(folder), ports, affinity=affinity)) as running):
            yield running


@contextmanager
def cluster_of(bench: Bench, count: int, *flags: str) -> Iterator[Cluster]:
    with ExitStack() as parts:
        database = parts.enter_context(closing(cluster.Postgres()))
        yield Cluster(database, [parts.enter_context(
            servers.karstd(bench.build, "--database", database.url(), *flags, one_cpu=False))
            for _ in range(count)])


def cpu_of_other_node(bench: Bench, serves_it: bool) -> float:
    """In microseconds, for each edit that is made through the first of two nodes."""
    with cluster_of(bench, 2) as two:
        writer, other = two.nodes
        world = create(writer, "dug")
        create(other, world if serves_it else "its-own")
        before = other.cpu_seconds()
        dig(bench, writer, world, "single", DIGS)
        if serves_it:
            other.http("GET", f"/v1/worlds/{world}?min_revision={DIGS}")
        spent = other.cpu_seconds() - before
        followed = other.metrics()["edits_followed_total"]
        require(followed == DIGS * serves_it, f"the other node followed {followed:.0f} edits")
        return spent * 1e6 / DIGS


@group
def postgres(bench: Bench) -> Iterator[Row]:
    with servers.karstd(bench.build, one_cpu=False) as alone, cluster_of(bench, 1) as one:
        turns = {"postgres": single_digs(bench, one.nodes[0]),
                 "sqlite": single_digs(bench, alone)}
        shared, local = interleave(turns, 5).values()
    yield Row("Edits acknowledged on PostgreSQL", "/s", shared.amount, "SQLite", local.amount)
    yield Row("The node's CPU for each", "µs", shared.microseconds, "SQLite", local.microseconds)
    yield Row("Another node's CPU for each, if it serves that world", "µs",
              cpu_of_other_node(bench, serves_it=True))
    yield Row("A node's CPU for edits to worlds that it does not serve", "µs",
              cpu_of_other_node(bench, serves_it=False), target=("<", 5))


def many_worlds(bench: Bench, affinity: str) -> dict[tuple[str, str], float]:
    """Gives figures by their titles and units."""
    with cluster_of(bench, 3) as three, three.proxy(affinity) as proxy:
        front = Server(proxy.process.pid, proxy.http_port)
        paths = [f"/v1/worlds/{create(front, f'match-{n}')}/edits" for n in range(WORLDS)]
        before = three.cpu_seconds()
        served = servers.http_load(front, paths, PLAYERS, 12)
        nodes, database = (now - then for now, then in zip(three.cpu_seconds(), before))
        require(three.total("edits_total") >= served.tiles, "some edits were not new")
        return {
            (f"Edits of {WORLDS} worlds on three nodes, with affinity", "/s"):
                served.tiles / served.seconds,
            ("All three nodes' CPU for each", "µs"): nodes * 1e6 / served.tiles,
            ("PostgreSQL's CPU for each", "µs"): database * 1e6 / served.tiles,
            ("Worlds loaded on the fullest node", ""):
                max(node.metrics()["worlds_loaded"] for node in three.nodes),
        }


@group
def affinity(bench: Bench) -> Iterator[Row]:
    kept, spread = many_worlds(bench, "^match-"), many_worlds(bench, "")
    for key, figure in kept.items():
        yield Row(*key, figure, "without", spread[key])


def forks_at_the_head(one: Cluster, world: str) -> Iterator[Row]:
    # Bricks that were replaced a moment ago are in old_parts, which empties by itself.
    size = ("SELECT sum(pg_total_relation_size(relid)) FROM pg_stat_user_tables"
            " WHERE relname <> 'old_parts'")

    def fork(number: int) -> float:
        start = time.monotonic()
        one.nodes[0].http("PUT", f"/v1/worlds/fork-{number}?fork={world}")
        return (time.monotonic() - start) * 1000

    first, before = fork(0), one.number(size)
    times = [fork(number) for number in range(1, 1 + FORKS)]
    yield Row(f"Forking {LARGE:,} digs at the head, on PostgreSQL", "ms", median(times),
              target=("≤", 10))
    yield Row("The first such fork, straight after the digs", "ms", first)
    yield Row("PostgreSQL's disk for a fork", "kB", (one.number(size) - before) / FORKS / 1000,
              target=("≤", 10))


@group
def postgres_forks(bench: Bench) -> Iterator[Row]:
    with cluster_of(bench, 1) as one:
        (node,) = one.nodes
        dig(bench, node, create(node, "large"), "scatter", LARGE)
        yield from forks_at_the_head(one, "large")
        # Until its first checkpoint PostgreSQL has no log files to reuse, and every commit waits
        # while it fills a new one with zeros.
        reusable = one.number("CHECKPOINT; SELECT count(*) FROM pg_ls_waldir()")
        require(reusable > 1, "PostgreSQL kept no log files")
        path = f"/v1/worlds/early?fork=large&revision={LARGE // 64 // 4}"
        yield Row("Another world's dig while a quarter is forked, the slowest", "ms",
                  slowest_dig_beside(node, lambda: node.http("PUT", path)), target=("<", 100))

        def delete() -> None:
            for name in "large", "early", *(f"fork-{number}" for number in range(1 + FORKS)):
                node.http("DELETE", f"/v1/worlds/{name}")
            deadline = time.monotonic() + servers.PATIENCE
            while one.number("SELECT count(*) FROM lineage WHERE deleted = 1"):
                require(time.monotonic() < deadline, "gave up waiting for the rows to go")
                time.sleep(0.25)

        start = time.monotonic()
        slowest = slowest_dig_beside(node, delete)
        yield Row("Deleting it and its forks, until their rows are gone", "s",
                  time.monotonic() - start)
        yield Row("Another world's dig during that, the slowest", "ms", slowest,
                  target=("<", 100))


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
    with cluster_of(bench, 1, *caches) as one:
        alone = hit_rate(one.nodes[0].http_port, one.nodes)
    with cluster_of(bench, 3, *caches) as three, three.proxy() as proxy:
        together = hit_rate(proxy.http_port, three.nodes)
    yield Row("Cache hits with three nodes behind HAProxy, and so three times the cache", "%",
              together, "one node", alone)
