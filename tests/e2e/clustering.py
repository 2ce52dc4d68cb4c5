"""Databases and an edge for tests, on the real PostgreSQL and nginx that deploy/ sets up."""

import itertools
import os
import signal
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg2

from harness import ROOT, wait_until

sys.path.insert(0, str(ROOT / "deploy"))
import cluster  # noqa: E402

NUMBERS = itertools.count()


def sql(url, statement):
    with closing(psycopg2.connect(url)) as connection:
        connection.autocommit = True
        with connection.cursor() as cursor:
            cursor.execute(statement)
            return cursor.fetchall() if cursor.description is not None else None


def new_database(postgres: cluster.Postgres, template="template1"):
    name = f"test{next(NUMBERS)}"
    sql(postgres.url(), f"CREATE DATABASE {name} TEMPLATE {template}")
    return postgres.url(name)


def has_stopped(process):
    """A signal takes a moment to reach every thread."""
    threads = Path(f"/proc/{process}/task").iterdir()
    return all("\nState:\tT" in (thread / "status").read_text() for thread in threads)


@contextmanager
def frozen(*processes):
    for process in processes:
        os.kill(process, signal.SIGSTOP)
    try:
        wait_until(lambda: all(map(has_stopped, processes)))
        yield
    finally:
        for process in processes:
            os.kill(process, signal.SIGCONT)


@contextmanager
def nginx_edge(folder, upstream_port):
    """Runs nginx with deploy/nginx.conf, and gives its port."""
    port = cluster.free_port()
    site = (ROOT / "deploy/nginx.conf").read_text()
    for theirs, ours in [("/var/cache/nginx/karst", "cache"), ("8080", f"127.0.0.1:{port}"),
                         ("haproxy:7701", f"127.0.0.1:{upstream_port}")]:
        site = site.replace(theirs, ours)
    temporary = "".join(f"{kind}_temp_path temp;"
                        for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    (folder / "nginx.conf").write_text(
        f"daemon off; master_process off; pid pid; {'user root;' * (os.geteuid() == 0)} events {{}}"
        f"http {{ access_log off; {temporary} {site} }}")
    command = [cluster.UNPACKED / "nginx/usr/sbin/nginx", "-p", folder, "-c", "nginx.conf",
               "-e", "log"]
    with subprocess.Popen(command) as nginx:
        try:
            cluster.await_start(nginx, lambda: cluster.answers(port), folder / "log")
            yield port
        finally:
            nginx.kill()
