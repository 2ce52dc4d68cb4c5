"""karstd and nginx on 127.0.0.1, and the loads on them. Every load is bounded in time."""

import ctypes
import os
import re
import signal
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from http.client import HTTPConnection
from pathlib import Path
from typing import Callable, Iterator, Mapping, Sequence

from cluster import UNPACKED, free_port
from measure import require

PATIENCE = 60  # Seconds.

# A server and its load each get a processor of their own.
SERVER_CPU = ["taskset", "--cpu-list", str(min(os.sched_getaffinity(0)))]
LOAD_CPU = ["taskset", "--cpu-list", str(max(os.sched_getaffinity(0)))]

NGINX_CONFIG = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    sendfile {sendfile};
    tcp_nopush on;
    open_file_cache max=4096 inactive=1h;
    open_file_cache_valid 1h;
    keepalive_requests 100000000;
    default_type application/octet-stream;
    client_body_temp_path temp;
    proxy_temp_path temp;
    fastcgi_temp_path temp;
    uwsgi_temp_path temp;
    scgi_temp_path temp;
    server {{
        listen 127.0.0.1:{port};
        root files;
    }}
}}
"""


@dataclass(frozen=True)
class Served:
    tiles: int
    size: int  # Bytes, with HTTP's headers.
    seconds: float


@dataclass(frozen=True)
class Server:
    pid: int
    http_port: int
    tcp_port: int = 0
    headers: dict[str, str] = field(default_factory=lambda: {"Accept-Encoding": "zstd"})

    def cpu_seconds(self) -> float:
        """User and system time of all its threads."""
        clock = ctypes.c_int()
        failure = ctypes.CDLL(None).clock_getcpuclockid(self.pid, ctypes.byref(clock))
        require(not failure, "the server has ended")
        return time.clock_gettime(clock.value)

    def memory_mib(self, kind: str) -> float:
        """VmRSS is what is resident now, and VmHWM the most that ever was."""
        status = Path(f"/proc/{self.pid}/status").read_text()
        return int(re.findall(rf"{kind}:\s*(\d+) kB", status)[0]) / 1024

    def http(self, method: str, path: str, body: str | None = None) -> bytes:
        with closing(HTTPConnection("127.0.0.1", self.http_port, timeout=PATIENCE)) as connection:
            connection.request(method, path, body, self.headers)
            reply = connection.getresponse()
            content = reply.read()
        require(reply.status < 300, f"{method} {path}: {reply.status} {content!r}")
        return content

    def close(self) -> None:
        """Has it write its checkpoints and exit, and leaves it to be reaped."""
        os.kill(self.pid, signal.SIGTERM)
        flags = os.WEXITED | os.WNOHANG | os.WNOWAIT
        wait_until(lambda: bool(os.waitid(os.P_PID, self.pid, flags)), "a server to close")

    def metrics(self) -> dict[str, float]:
        lines = re.findall(r"^karst_(\S+) (\S+)$", self.http("GET", "/metrics").decode(), re.M)
        return {name: float(value) for name, value in lines}


def wait_until(condition: Callable[[], bool], what: str) -> None:
    deadline = time.monotonic() + PATIENCE
    while not condition():
        require(time.monotonic() < deadline, f"gave up waiting for {what}")
        time.sleep(0.01)


@contextmanager
def _running(command: Sequence[str | Path], log: Path, ready: Callable[[], bool]) -> Iterator[int]:
    # Settings in the user's environment would change what is measured.
    environment = {k: v for k, v in os.environ.items() if not re.match("KARST_(?!ISA$)", k)}
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, env=environment)
    try:
        wait_until(lambda: process.poll() is not None or ready(), "a server to start")
        require(process.poll() is None, f"a server did not start: {log.read_text()}")
        yield process.pid
    finally:
        process.kill()
        process.wait()


@contextmanager
def karstd(
    build: Path, *flags: str, one_cpu: bool, variables: Sequence[str] = ()
) -> Iterator[Server]:
    # In the build folder, since /tmp may be memory and the cache is to be written to a disk.
    with tempfile.TemporaryDirectory(dir=build) as folder:
        log = Path(folder, "log")
        command = ["env", f"KARST_DATA={folder}/data", *variables, str(build / "karstd"), *flags]
        command += ["--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"]
        if one_cpu:
            command = [*SERVER_CPU, *command, "--workers", "1"]
        with _running(command, log, lambda: "Ready." in log.read_text()) as pid:
            tcp, http = (
                int(re.findall(rf"^ *{kind} .*:(\d+)", log.read_text(), re.M)[0])
                for kind in ("tcp", "http")
            )
            yield Server(pid, http, tcp)


@contextmanager
def nginx(build: Path, files: Mapping[str, bytes], sendfile: bool) -> Iterator[Server]:
    """One worker that serves `files` by their paths."""
    port = free_port()
    with tempfile.TemporaryDirectory(dir=build) as name:
        folder = Path(name)
        for path, content in files.items():
            file = folder / f"files{path}"
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content)
        config = NGINX_CONFIG.format(port=port, sendfile="on" if sendfile else "off")
        (folder / "nginx.conf").write_text(config)
        command = [*SERVER_CPU, str(UNPACKED / "nginx/usr/sbin/nginx")]
        command += ["-p", name, "-c", "nginx.conf", "-e", "stderr"]
        # It writes its pid file once it listens.
        with _running(command, folder / "log", (folder / "nginx.pid").exists) as pid:
            yield Server(pid, port)


def last_line(command: Sequence[str], given: str = "", patience: int = 2 * PATIENCE) -> list[str]:
    result = subprocess.run(
        [*LOAD_CPU, *command], input=given, capture_output=True, text=True, timeout=patience
    )
    require(result.returncode == 0, f"{command[0]} failed: {result.stderr}")
    return result.stdout.splitlines()[-1].split()


def tcp_load(
    build: Path, server: Server, requests: Sequence[str], connections: int, seconds: int | None
) -> Served:
    """Sends the requests (see load.c) over and over for `seconds`, or else each once."""
    count = 1_000_000 * seconds if seconds else len(requests)
    limits = map(str, (server.tcp_port, connections, count, seconds or PATIENCE))
    tiles, size, took = last_line([str(build / "tests/bench/load"), *limits], "\n".join(requests))
    return Served(int(tiles), int(size), float(took))


def http_in_turn(server: Server, paths: Sequence[str]) -> Served:
    """Fetches each path once, on one connection, with no Accept-Encoding. It counts only bodies."""
    start, size = time.monotonic(), 0
    with closing(HTTPConnection("127.0.0.1", server.http_port, timeout=PATIENCE)) as connection:
        for path in paths:
            connection.putrequest("GET", path, skip_accept_encoding=True)
            connection.endheaders()
            reply = connection.getresponse()
            require(reply.status == 200, f"GET {path}: {reply.status}")
            size += len(reply.read())
    return Served(len(paths), size, time.monotonic() - start)


def http_load(server: Server, paths: Sequence[str], connections: int, seconds: int) -> Served:
    command = ["wrk", "--threads=1", f"--connections={connections}", f"--duration={seconds}"]
    command += [f"--timeout={PATIENCE}", "--script", str(Path(__file__).with_name("paths.lua"))]
    command += [f"http://127.0.0.1:{server.http_port}", "--", *paths]
    tiles, size, took, errors = last_line(command)
    require(errors == "0", f"wrk saw {errors} errors")
    return Served(int(tiles), int(size), float(took))
