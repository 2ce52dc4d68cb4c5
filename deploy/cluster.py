"""cluster.py BUILD [FLAG]...: PostgreSQL, three nodes and HAProxy on loopback, until Ctrl-C.

The flags go to each karstd. All that is stored lives in a temporary folder. The tests and the
benchmark use these classes too.
"""

import os
import random
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import zlib
from contextlib import ExitStack, closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any, Callable, Sequence

PATIENCE = 60  # Seconds.
SLOTS = 64  # As in haproxy.cfg.
ROOT = Path(__file__).resolve().parents[1]
UNPACKED = ROOT / "build/unpacked"  # By setup.sh.


class ClusterError(Exception):
    """A part did not start."""


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def free_slot_ports() -> int:
    """Gives the first of a free port for each slot. They are below those that the system picks."""
    for first in random.sample(range(160 * SLOTS, 500 * SLOTS, SLOTS), 20):
        with suppress(OSError):
            for port in range(first, first + SLOTS):
                socket.create_server(("127.0.0.1", port)).close()
            return first
    raise ClusterError(f"found no {SLOTS} free ports in a row")


def await_start(process: "subprocess.Popen[Any]", is_ready: Callable[[], bool], log: Path) -> None:
    deadline = time.monotonic() + PATIENCE
    while not is_ready():
        if process.poll() is not None or time.monotonic() > deadline:
            process.kill()
            raise ClusterError(log.read_text())
        time.sleep(0.01)


def answers(port: int) -> bool:
    try:
        with closing(HTTPConnection("127.0.0.1", port, timeout=PATIENCE)) as connection:
            connection.request("GET", "/readyz")
            return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False


class Postgres:
    """It listens only on a socket in its own folder, so it needs no password.

    Given a `primary`, which it stops for a moment, it is that one's standby.
    """

    def __init__(self, primary: "Postgres | None" = None) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="karst-postgres-"))
        self.log = self.folder / "log"
        tree = min(UNPACKED.glob("postgresql*"))
        # PostgreSQL refuses to run as root, and another user may not reach the checkout.
        self.user = "nobody" if os.geteuid() == 0 else None
        if self.user:
            tree = shutil.copytree(tree, self.folder / "programs",
                                   ignore=shutil.ignore_patterns("bitcode", "doc", "locale", "man"))
            shutil.chown(self.folder, self.user)
        (self.programs,) = tree.glob("usr/lib/postgresql/*/bin")
        if primary:
            self._copy(primary)
        else:
            self._initialize()
        self.start()

    def _initialize(self) -> None:
        initdb = [str(self.programs / "initdb"), "data", "--username=karst", "--auth=trust",
                  "--no-locale", "--encoding=UTF8", "--no-sync"]
        subprocess.run(initdb, cwd=self.folder, user=self.user, check=True,
                       stdout=subprocess.DEVNULL)

    def _copy(self, primary: "Postgres") -> None:
        primary.stop()
        subprocess.run(["cp", "-a", primary.folder / "data", self.folder], check=True)
        primary.start()
        (self.folder / "data/standby.signal").touch()
        with (self.folder / "data/postgresql.conf").open("a") as settings:
            print(f"primary_conninfo = 'host={primary.folder} user=karst'", file=settings)

    def url(self, database: str = "postgres") -> str:
        return f"postgres://karst@/{database}?host={self.folder}"

    def start(self) -> None:
        command = [str(self.programs / "postgres"), "-D", "data", "-k", str(self.folder), "-h", ""]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, cwd=self.folder, user=self.user, stderr=log,
                                            start_new_session=True)
        await_start(self.process, lambda: "ready to accept" in self.log.read_text(), self.log)

    def stop(self, crash: bool = False) -> None:
        self.process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
        self.process.wait(PATIENCE)

    def close(self) -> None:
        self.stop(crash=True)
        shutil.rmtree(self.folder)


class Node:
    """A karstd that keeps its ports when it is started again."""

    def __init__(self, program: Path, folder: Path, flags: Sequence[str]) -> None:
        self.command = [str(program), "--data", str(folder), *flags]
        self.log = folder.with_suffix(".log")
        self.tcp_port = self.http_port = 0
        self.start()

    def start(self) -> None:
        ports = [f"--listen=127.0.0.1:{self.tcp_port}", f"--http=127.0.0.1:{self.http_port}"]
        with self.log.open("w") as log:
            self.process = subprocess.Popen([*self.command, *ports], stdout=log, stderr=log,
                                            start_new_session=True)
        await_start(self.process, lambda: "Ready" in self.log.read_text(), self.log)
        found = re.findall(r"^  (?:tcp|http) .*:(\d+)/?$", self.log.read_text(), re.M)
        self.tcp_port, self.http_port = map(int, found)

    def close(self) -> None:
        self.process.terminate()
        self.process.wait(PATIENCE)


class Proxy:
    """HAProxy with deploy/haproxy.cfg. `nodes` has the TCP and the HTTP port of each of three.

    `affinity` is a regular expression for the worlds that are each kept on one node.
    """

    def __init__(self, folder: Path, nodes: Sequence[tuple[int, int]], tcp_port: int = 0,
                 http_port: int = 0, affinity: str = "") -> None:
        self.tcp_port, self.http_port = tcp_port or free_port(), http_port or free_port()
        self.log = folder / "haproxy.log"
        ports = {"KARST_FRONT_TCP": self.tcp_port, "KARST_FRONT_HTTP": self.http_port}
        for number, (tcp, http) in enumerate(nodes, 1):
            ports |= {f"KARST_NODE{number}_TCP": tcp, f"KARST_NODE{number}_HTTP": http}
        variables = {name: f"127.0.0.1:{port}" for name, port in ports.items()}
        variables["KARST_PROXY_CONNECTIONS"] = "400"  # It fits the usual limit on open files.
        if affinity:
            first = self.first_slot_port = free_slot_ports()
            variables["KARST_FRONT_AFFINITY"] = f"127.0.0.1:{first}-{first + SLOTS - 1}"
            variables["KARST_AFFINITY_WORLDS"] = affinity
        command = [f"{UNPACKED}/haproxy/usr/sbin/haproxy", "-db", "-f",
                   f"{ROOT}/deploy/haproxy.cfg"]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(command, env=variables, stderr=log,
                                            start_new_session=True)
        await_start(self.process, lambda: answers(self.http_port), self.log)

    def port_of(self, world: str) -> int:
        """With affinity, this TCP port leads to the world's node."""
        return self.first_slot_port + zlib.crc32(world.encode()) % SLOTS

    def close(self) -> None:
        self.process.terminate()
        self.process.wait(PATIENCE)


def serve(build: Path, flags: Sequence[str], parts: ExitStack) -> None:
    fronts = [int(os.environ.get(name, port))
              for name, port in [("CLUSTER_TCP_PORT", 7700), ("CLUSTER_HTTP_PORT", 7701)]]
    for port in filter(None, fronts):  # HAProxy would share a port with another of its kind.
        socket.create_server(("127.0.0.1", port)).close()
    # The nodes would take these for settings of their own.
    affinity = os.environ.pop("KARST_AFFINITY_WORLDS", "")
    os.environ.pop("KARST_FRONT_AFFINITY", None)
    folder = Path(parts.enter_context(tempfile.TemporaryDirectory(prefix="karst-cluster-")))
    database = parts.enter_context(closing(Postgres()))
    nodes = [parts.enter_context(closing(Node(build / "karstd", folder / f"node{number}",
                                              ["--database", database.url(), *flags])))
             for number in (1, 2, 3)]
    ports = [(node.tcp_port, node.http_port) for node in nodes]
    proxy = parts.enter_context(closing(Proxy(folder, ports, fronts[0], fronts[1], affinity)))
    print(f"PostgreSQL  {database.url()}")
    for number, node in enumerate(nodes, 1):
        print(f"node {number}      127.0.0.1:{node.tcp_port}, process {node.process.pid}, "
              f"log in {node.log}")
    print(f"HAProxy     127.0.0.1:{proxy.tcp_port} and http://127.0.0.1:{proxy.http_port}/")
    if affinity:
        print(f"affinity    {SLOTS} TCP ports from 127.0.0.1:{proxy.first_slot_port}")
    print("Ready. Ctrl-C stops all of them, and deletes their worlds.", flush=True)
    signal.pause()


def main() -> None:
    for number in signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, signal.default_int_handler)
    try:
        with ExitStack() as parts:
            serve(Path(sys.argv[1]).resolve(), sys.argv[2:], parts)
    except KeyboardInterrupt:
        pass
    except (ClusterError, OSError) as error:
        sys.exit(f"cluster: {error}")


if __name__ == "__main__":
    main()
