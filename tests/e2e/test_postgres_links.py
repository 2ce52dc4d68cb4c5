"""A node's connections to PostgreSQL: their settings, and how they move in a failover."""

import re
import socket
from contextlib import ExitStack, closing

import psycopg2
import pytest
from clustering import cluster, frozen, new_database, sql
from digging import edit, faulty, history, stroke, try_edit
from harness import ANY_PORTS, BUILD, FULL, cube, pb, run, wait_until

WAITING = ("SELECT FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND"
           " datname = current_catalog")

# PostgreSQL does not show who listens to what, so this has the nodes' function keep a record.
RECORD_LISTENERS = """
    CREATE TABLE listeners(pid int, world bigint);
    ALTER FUNCTION karst_follow RENAME TO follow;
    CREATE FUNCTION karst_follow(bigint, bigint) RETURNS void LANGUAGE sql AS
        'INSERT INTO listeners VALUES (pg_backend_pid(), $1); SELECT follow($1, $2)'"""


def listeners(url):
    """The living backends that listen to the edits of `demo`."""
    return {pid for (pid,) in sql(url, "SELECT pid FROM listeners JOIN pg_stat_activity USING (pid)"
                                       " JOIN worlds USING (world) WHERE name = 'demo'")}


def backends(url):
    return [pid for (pid,) in sql(url, "SELECT pid FROM pg_stat_activity WHERE application_name ="
                                       " 'karstd' AND datname = current_catalog")]


def dig_without_waiting(server):
    link = server.link()
    link.send(edit=pb.Edit(world="demo", strokes=[stroke((0, 0, 0))]))
    return link


@pytest.fixture
def url(postgres):
    return new_database(postgres)


def test_a_vanished_host_is_probed_for_seconds_and_not_minutes(tmp_path):
    variables = {**faulty(tmp_path), "LD_PRELOAD": str(BUILD / "tests/keepalives.so")}
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        url = f"postgres://karst@127.0.0.1:{closed.getsockname()[1]}/karst"
        result = run(BUILD / "karstd", "--data", tmp_path / "a", *ANY_PORTS, "--database", url,
                     "--database-seconds", 12, env=variables)
    assert dict(re.findall(r"keepalive (\w+) (\d+)", result.stderr)) == {
        "idle": "12", "interval": "4", "count": "3"}


@pytest.mark.parametrize("ending", ["gives up", "is killed"])
def test_no_backend_is_left_waiting_for_a_lock(start, url, ending):
    server = start("--database", url, "--database-seconds", 2 if ending == "gives up" else 3600)
    with closing(psycopg2.connect(url)) as holder:
        holder.cursor().execute("SELECT FROM heads FOR UPDATE")
        link = dig_without_waiting(server)
        wait_until(lambda: sql(url, WAITING))
        if ending == "is killed":
            server.kill()
            wait_until(lambda: not sql(url, WAITING))
        else:
            # While the node cannot hang up, only the server's own time limit can end the wait.
            with frozen(server.process.pid):
                wait_until(lambda: not sql(url, WAITING))
            assert link.receive().error.code == pb.ERROR_UNAVAILABLE


@pytest.mark.parametrize("level", ["repeatable read", "serializable"])
def test_edits_take_turns_whatever_the_default_isolation_is(start, url, level):
    ((name,),) = sql(url, "SELECT current_catalog")
    sql(url, f"ALTER DATABASE {name} SET default_transaction_isolation = '{level}'")
    servers = [start("--database", url, data=name) for name in "ab"]
    with closing(psycopg2.connect(url)) as holder:
        holder.cursor().execute("SELECT FROM heads FOR UPDATE")
        links = [dig_without_waiting(server) for server in servers]
        wait_until(lambda: len(sql(url, WAITING)) == 2)
    assert sorted(link.receive().edited.record.revision for link in links) == [1, 2]


def test_a_listening_connection_that_hangs_is_replaced(start, url):
    server = start("--database", url, "--database-seconds", 2)
    sql(url, RECORD_LISTENERS)
    edit(server.link(), "demo", stroke((0, 0, 0)))
    wait_until(lambda: listeners(url))
    hung = listeners(url)
    with frozen(*hung):
        wait_until(lambda: listeners(url) - hung)


@pytest.fixture
def old_and_new():
    with closing(cluster.Postgres()) as old, closing(cluster.Postgres(primary=old)) as new:
        yield old, new


@pytest.mark.parametrize("address, old_server", [
    ("two hosts", "turns read-only"), ("one name", "hangs"),
    *[("two hosts", "hangs"), ("one name", "turns read-only")] * FULL])
def test_every_connection_moves_in_a_failover(old_and_new, start, tmp_path, address, old_server):
    old, new = old_and_new
    name = tmp_path / "db"  # The host of a Unix socket is a folder, so a link is a name for it.
    name.symlink_to(old.folder)
    hosts = name if address == "one name" else f"{old.folder},{new.folder}"
    server = start("--database", f"postgres://karst@/postgres?host={hosts}", "--workers", 1,
                   "--database-seconds", 2)
    sql(old.url(), RECORD_LISTENERS)
    link = server.link()
    records = [edit(link, "demo", stroke((9, 9, -9)))]
    assert history(link, "demo") == records  # This opens the worker's connection.
    wait_until(lambda: listeners(old.url()))
    wait_until(lambda: sql(new.url(), "SELECT to_regclass('listeners')") != [(None,)])
    wait_until(lambda: sql(new.url(), "SELECT FROM listeners, edits"))

    with ExitStack() as failure:
        sql(new.url(), "SELECT pg_promote()")
        name.unlink()
        name.symlink_to(new.folder)
        if old_server == "hangs":
            failure.enter_context(frozen(old.process.pid, *backends(old.url())))
        else:
            sql(old.url(), "ALTER SYSTEM SET default_transaction_read_only = on")
            sql(old.url(), "SELECT pg_reload_conf()")
        # No client's edit tells the node that its server has been replaced.
        wait_until(lambda: listeners(new.url()))
        wait_until(lambda: server.metric("database_away") == 0)
        other = start("--database", new.url(), data="other").link()
        records.append(edit(other, "demo", stroke((-9, -9, -9))))
        wait_until(lambda: server.metric("edits_followed_total") == 1)
        assert history(link, "demo") == records
        assert link.hashes("demo", cube(2)) == other.hashes("demo", cube(2))
        assert try_edit(link, "demo", stroke((0, 0, 0))).edited.record.revision == 3
    wait_until(lambda: not backends(old.url()))
    assert server.metric("store_errors_total") == 0
