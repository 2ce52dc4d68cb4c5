"""Looks at what a server has stored, in either database, and gives it a disk of limited size."""

import os
import sqlite3
from contextlib import closing

from clustering import sql
from harness import BUILD, pb, run, wait_until


def query(server, statement):
    arguments = [str(word) for word in server.process.args]
    if "--database" in arguments:
        return sql(arguments[arguments.index("--database") + 1], statement)
    with closing(sqlite3.connect(f"file:{server.data}/worlds.db?mode=ro", uri=True)) as database:
        return database.execute(statement).fetchall()


def rows(server):
    """The numbers of edits and of tree nodes, once all that is not needed has been freed."""
    wait_until(lambda: not query(server, "SELECT 1 FROM lineage WHERE sweeps > 0"))
    return query(server, "SELECT (SELECT count(*) FROM edits), (SELECT count(*) FROM parts) + "
                         "(SELECT count(*) FROM kept_parts)")[0]


def stored_bytes(folder):
    return sum(path.stat().st_size for path in folder.glob("worlds.db*"))


def fork(link, name, source, **options):
    reply = link.call(fork_world=pb.ForkWorld(name=name, source=source, **options))
    assert reply.HasField("world"), reply
    return reply.world


def delete(link, name):
    reply = link.call(delete_world=pb.DeleteWorld(name=name))
    assert reply.HasField("done"), reply


def trim(link, name, before):
    reply = link.call(trim_world=pb.TrimWorld(name=name, before_revision=before))
    assert reply.HasField("world"), reply
    return reply.world


def check(server, store):
    result = run(BUILD / "karstd", "check", "--data", server.data, *store(server.data))
    assert result.returncode == 0, result.stdout + result.stderr


def with_quota(folder, **more):
    """The environment of a server whose data folder may have as many bytes as the file `quota`
    beside it says: see quota.c."""
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return {**os.environ, "LD_PRELOAD": str(BUILD / "tests/quota.so"), "ASAN_OPTIONS": sanitizer,
            "QUOTA_FOLDER": str(folder), "QUOTA_FILE": str(folder.parent / "quota"), **more}
