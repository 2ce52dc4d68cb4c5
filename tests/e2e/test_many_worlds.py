"""Worlds are loaded on demand, forks share their rows, and deleting frees the rest."""

import random
import sqlite3
from contextlib import closing

import pytest
from digging import any_stroke, edit, edit_all, head, history, stroke, try_edit
from harness import ANY_PORTS, BUILD, FULL, cube, pb, run, wait_until
from storing import check, delete, fork, query, rows, stored_bytes, trim, with_quota

UNCACHED = ("--memory-cache-mb", 0, "--disk-cache-mb", 0)


def listed_heads(link):
    return {world.name: (world.revision, world.digest, world.chain)
            for world in link.call(list_worlds=pb.ListWorlds()).worlds.worlds}


@pytest.mark.any_store
def test_idle_worlds_are_unloaded_and_come_back_the_same(start):
    server = start("--idle-worlds", 2, *UNCACHED)
    link, watcher, then = server.link(), server.link(), {}
    watcher.send(get_edits=pb.GetEdits(world="demo", wait=True))
    watcher.call(ping=pb.Ping())
    for number in range(8):
        name = f"w{number}"
        link.create(name, number, preset="noise")
        edit(link, name, stroke((number, 0, 0), 3 + 2 * number), id="first")
        then[name] = head(link, name), link.hashes(name, cube(2))
    wait_until(lambda: server.metric("worlds_loaded") == 3)
    assert server.metric("worlds") == 9
    assert listed_heads(link) == {"demo": head(link, "demo"),
                                  **{name: known for name, (known, _) in then.items()}}
    for name, known in then.items():
        assert (head(link, name), link.hashes(name, cube(2))) == known
        assert server.json("GET", f"/v1/worlds/{name}")["revision"] == 1
    assert try_edit(link, "w0", stroke((0, 0, 0), 3), id="first").edited.repeated
    assert [edit(link, "demo", stroke((0, 0, 0)))] == list(watcher.receive().edits.edits)
    server.kill()
    server = start("--idle-world-seconds", 1)
    assert (server.metric("worlds"), server.metric("worlds_loaded")) == (9, 0)
    assert head(server.link(), "w7") == then["w7"][0] and server.metric("worlds_loaded") == 1
    wait_until(lambda: server.metric("worlds_loaded") == 0)


def test_requests_that_race_with_unloading_are_all_answered(start):
    server = start("--idle-worlds", 0)
    links = [server.link() for _ in range(4)]
    for name in "ab":
        links[0].create(name, preset="noise")
    for link in links:
        for turn in range(50):
            link.send(edit=pb.Edit(world="ab"[turn % 2], strokes=[stroke((turn, 0, 0), 1)]))
            link.send(open_world=pb.OpenWorld(name="ab"[turn % 2]))
    assert {link.receive().error.message for link in links for _ in range(100)} == {""}
    assert head(links[0], "a")[0] == head(links[0], "b")[0] == 100


@pytest.mark.any_store
def test_a_list_longer_than_a_page_is_whole_and_sorted(start):
    link = start().link()
    names = [f"{'aB'[number % 2]}{'-.'[number % 3 % 2]}{number}" for number in range(130)]
    link.create("source", preset="noise")
    for name in names:
        link.send(fork_world=pb.ForkWorld(name=name, source="source"))
    assert all(link.receive().world.created for _ in names)
    assert list(listed_heads(link)) == sorted([*names, "demo", "source"])


@pytest.mark.any_store
def test_a_fork_copies_nothing_and_a_deleted_parent_keeps_only_what_is_shared(start, store):
    server = start(*UNCACHED)
    link, digs = server.link(), [stroke((9 * i - 40, 0, -9)) for i in range(10)]
    first = edit(link, "demo", digs[0], id="first")
    edit_all(link, "demo", digs[1:])
    fork(link, "match", "demo")
    shared, ground = rows(server), link.hashes("demo", cube(4))
    fork(link, "second", "match")
    assert rows(server) == shared and shared[0] == 10 and shared[1] > 20
    edit_all(link, "demo", [stroke((9 * i - 40, 3, -9)) for i in range(10)] + [stroke((900, 0, 0))])
    edit_all(link, "match", [stroke((9 * i - 40, -3, -9)) for i in range(10)])
    server.stop()
    server = start(*UNCACHED)
    link = server.link()
    assert rows(server)[1] > 2 * shared[1] and link.hashes("second", cube(4)) == ground
    delete(link, "demo")
    delete(link, "match")
    assert rows(server) == shared
    assert try_edit(link, "second", digs[0], id="first").edited.record == first
    check(server, store)
    delete(link, "second")
    assert rows(server) == (0, 0) and not query(server, "SELECT 1 FROM lineage")
    assert server.metric("store_errors_total") == 0


@pytest.mark.any_store
@pytest.mark.parametrize("seed", range(8 if FULL else 2))
def test_any_family_of_forks_keeps_just_the_rows_that_its_worlds_need(start, store, seed):
    """Every load reads from the database, since no world stays in memory."""
    flags = "--idle-worlds", 0, "--edit-cache-mb", 1, *UNCACHED
    chance, server = random.Random(seed), start(*flags)
    link, logs, gone = server.link(), {"demo": []}, {"demo": 0}
    for step in range(200 if FULL else 70):
        name, choice = chance.choice(sorted(logs)), chance.random()
        if choice < 0.45:
            dig = stroke([chance.uniform(-20, 20) for _ in range(3)], chance.uniform(3, 9))
            logs[name].append(edit(link, name, dig, id=str(step)))
        elif choice < 0.53:
            before = chance.randint(0, len(logs[name]))
            gone[name] = max(gone[name], before - 1)
            assert trim(link, name, before).trimmed_before == (gone[name] and gone[name] + 1)
        elif choice < 0.78:
            at = chance.choice([len(logs[name])] * 3 + [chance.randint(0, len(logs[name]))])
            at = len(logs[name]) if gone[name] else at
            fork(link, f"w{step}", name, revision=at)
            logs[f"w{step}"], gone[f"w{step}"] = logs[name][:at], gone[name]
        elif choice < 0.96 and len(logs) > 1:
            delete(link, name)
            del logs[name]
        elif choice >= 0.96:
            server.kill()
            server = start(*flags)
            link = server.link()
    kept = {name: log[gone[name]:] for name, log in logs.items()}
    assert rows(server)[0] == len({record.id for log in kept.values() for record in log})
    assert all(history(link, name) == log for name, log in kept.items())
    check(server, store)
    last = max(logs, key=lambda name: len(logs[name]))
    server.stop()
    server = start(*UNCACHED)
    link = server.link()
    fork(link, "last", last)
    for name in logs:
        delete(link, name)
    left, ground = rows(server), link.hashes("last", cube(2))
    link.create("replay")
    for record in logs[last]:
        edit(link, "replay", *record.strokes)
    fork(link, "saved", "replay")
    assert link.hashes("replay", cube(2)) == ground
    assert rows(server) == (2 * left[0] + gone[last], 2 * left[1])
    assert server.metric("store_errors_total") == 0


@pytest.mark.any_store
def test_the_clients_of_a_deleted_world_get_no_world(start):
    chance, server = random.Random(6), start()
    edit_all(server.link(), "demo", [any_stroke(chance, 90) for _ in range(100)])
    server.stop()
    server = start("--edit-cache-mb", 1, *UNCACHED)
    reader, admin = server.link(), server.link()
    request = reader.ask("demo", cube(6) * 18)
    assert reader.receive().tile.hash
    delete(admin, "demo")
    errors = {reply.tile.error.code for reply in reader.until_end(request)}
    assert errors - {0} == {pb.ERROR_NO_WORLD}
    assert rows(server) == (0, 0) and server.metric("store_errors_total") == 0


def test_deleting_works_on_a_full_disk_and_shrinks_the_file(start, tmp_path):
    chance, server = random.Random(7), start(*UNCACHED, env=with_quota(tmp_path / "data"))
    link = server.link()
    link.create("kept", preset="noise")
    kept = edit(link, "kept", stroke((0, 0, 0)))
    edit_all(link, "demo", [any_stroke(chance, 250) for _ in range(300)])
    fork(link, "heir", "demo")
    size = stored_bytes(server.data)
    (tmp_path / "quota").write_text(str(sum(path.stat().st_size for path in server.data.iterdir())))
    refusals = (try_edit(link, "heir", any_stroke(chance)).error for _ in range(2000))
    assert "full" in next(error for error in refusals if error.code).message
    delete(link, "demo")
    delete(link, "heir")
    wait_until(lambda: stored_bytes(server.data) < 200_000)
    assert size > 1_000_000 and rows(server)[0] == 1
    wait_until(lambda: try_edit(link, "kept", stroke((9, 0, 0))).HasField("edited"))
    assert history(link, "kept")[0] == kept and (server.data / "reserve").stat().st_size > 0


def alter(server, statement):
    with closing(sqlite3.connect(server.data / "worlds.db")) as database:
        database.executescript(statement)
    return (server.data / "worlds.db").read_bytes()


@pytest.mark.parametrize("change", ["owner = 1", "owner = 4096", "name = 'demn'"])
def test_a_world_whose_row_is_altered_is_refused_and_left_alone(start, change):
    server = start()
    server.stop()
    before = alter(server, f"UPDATE worlds SET {change}")
    result = run(BUILD / "karstd", "--data", server.data, *ANY_PORTS)
    assert result.returncode == 1 and "its row is damaged" in result.stderr
    assert (server.data / "worlds.db").read_bytes() == before


@pytest.mark.parametrize("change", [
    "deleted = 1, sweeps = 1 WHERE parent > 0", "first_revision = 2, sweeps = 1 WHERE parent > 0",
    "parent = parent + 1 WHERE parent > 0", "fork_revision = 0 WHERE parent > 0",
    "fork_checkpoint = 0 WHERE parent > 0", "first_needed = 3 WHERE parent > 0",
    "forks = 0 WHERE parent = 0"])
def test_nothing_is_freed_on_the_word_of_an_altered_lineage(start, change):
    server = start()
    link = server.link()
    edit_all(link, "demo", [stroke((3, 3, -3)), stroke((12, 3, -3))])
    fork(link, "heir", "demo")
    server.stop()
    alter(server, f"UPDATE lineage SET {change}")
    counts = "SELECT (SELECT count(*) FROM edits), (SELECT count(*) FROM parts)"
    reserve = server.data / "reserve"
    (server.data.parent / "link").hardlink_to(reserve)
    before, server = query(server, counts), start()
    server.link().call(delete_world=pb.DeleteWorld(name="demo"))
    wait_until(lambda: server.metric("store_errors_total") > 0)
    server.stop()
    assert query(server, counts) == before
    assert reserve.stat().st_nlink == 2, "damage is not taken for a full disk"
    assert run(BUILD / "karstd", "check", "--data", server.data).returncode == 1
