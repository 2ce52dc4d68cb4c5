"""Trimming drops a world's oldest edits, and what needs them says so or starts afresh."""

import random

import pytest
from clustering import new_database, sql
from digging import any_stroke, edit, edit_all, head, history, stroke, try_edit
from harness import BUILD, cube, karst, karst_json, pb, run, wait_until
from storing import check, delete, fork, rows, stored_bytes, trim, with_quota

UNCACHED = ("--memory-cache-mb", 0, "--disk-cache-mb", 0)


def digs(link, count, world="demo"):
    return [edit(link, world, stroke((5 * x - 20, 0, -6)), id=f"{world} {x}") for x in range(count)]


def get_edits(link, after, **options):
    return link.call(get_edits=pb.GetEdits(world="demo", after_revision=after, **options))


def says_trimmed(error, before):
    return error.code == pb.ERROR_DIVERGED and f"before revision {before} was trim" in error.message


@pytest.mark.any_store
@pytest.mark.local_too
def test_the_ground_stays_and_what_needs_lost_edits_says_so(start, store):
    server = start(*UNCACHED)
    link = server.link()
    log = digs(link, 9)
    before = head(link, "demo"), link.hashes("demo", cube(2))
    assert trim(link, "demo", 1).trimmed_before == 0
    assert [trim(link, "demo", revision).trimmed_before for revision in (5, 5, 3)] == [5, 5, 5]
    past = link.call(trim_world=pb.TrimWorld(name="demo", before_revision=10)).error
    assert past.code == pb.ERROR_BAD_REQUEST and "has no revision 10" in past.message
    assert link.call(trim_world=pb.TrimWorld(name="absent")).error.code == pb.ERROR_NO_WORLD
    assert rows(server)[0] == 5
    for _ in "from memory", "from the database":
        assert (head(link, "demo"), link.hashes("demo", cube(2))) == before
        assert link.call(list_worlds=pb.ListWorlds()).worlds.worlds[0].trimmed_before == 5
        assert history(link, "demo") == log[4:]
        assert list(get_edits(link, 5, chain=log[4].chain).edits.edits) == log[5:]
        for options in {}, {"wait": True}, {"wait": True, "filter": pb.ZoneFilter()}:
            assert says_trimmed(get_edits(link, 3, **options).error, 5)
            assert says_trimmed(get_edits(link, 4, chain=log[3].chain, **options).error, 5)
        for revision in 0, 4, 8:
            error = link.call(
                fork_world=pb.ForkWorld(name="old", source="demo", revision=revision)).error
            assert "trimmed, so it can be forked only at its latest revision" in error.message
        server.kill()
        server = start(*UNCACHED)
        link = server.link()
    assert fork(link, "heir", "demo", revision=9).trimmed_before == 5
    assert try_edit(link, "demo", *log[4].strokes, id=log[4].id).edited.repeated
    assert edit(link, "demo", *log[0].strokes, id=log[0].id).revision == 10
    server.stop()
    check(server, store)


@pytest.mark.any_store
def test_history_that_a_fork_shares_stays(start, store, tmp_path):
    server = start()
    link = server.link()
    log = digs(link, 9)
    fork(link, "heir", "demo", revision=4)

    def exported():
        karst_json("world", "export", "heir", tmp_path / "file", "--server", server.address)
        return (tmp_path / "file").read_bytes()

    whole = exported()
    trim(link, "demo", 8)
    assert rows(server)[0] == 4 + 2 and history(link, "heir") == log[:4]
    assert exported() == whole and whole.startswith(b"KARSTWF\1")
    assert fork(link, "earlier", "heir", revision=2).digest == log[1].digest
    # The row of a trimmed edit is still there, so its id cannot be stored again.
    assert try_edit(link, "demo", *log[0].strokes, id=log[0].id).edited.record == log[0]
    trim(link, "heir", 4)
    assert rows(server)[0] == 2 + 1 + 2
    check(server, store)
    delete(link, "earlier")
    delete(link, "heir")
    assert rows(server)[0] == 2 and server.metric("store_errors_total") == 0


def test_a_trim_shrinks_the_file_on_a_full_disk_and_a_backup_keeps_the_trim(start, tmp_path):
    chance, server = random.Random(3), start(*UNCACHED)
    link = server.link()
    for _ in range(60):
        edit(link, "demo", *(stroke((chance.uniform(0, 9), 0, 0), 1) for _ in range(256)))
    before = head(link, "demo"), link.hashes("demo", cube(2))
    server.stop()
    size = stored_bytes(server.data)
    server = start(*UNCACHED, env=with_quota(server.data))
    link = server.link()
    link.create("other", preset="noise")
    (tmp_path / "quota").write_text(str(sum(path.stat().st_size for path in server.data.iterdir())))
    refusals = (try_edit(link, "other", any_stroke(chance)).error for _ in range(2000))
    assert "full" in next(error for error in refusals if error.code).message
    trim(link, "demo", 60)
    wait_until(lambda: stored_bytes(server.data) < size / 2)
    for verb, folder in ("backup", server.data), ("restore", tmp_path / "spare"):
        assert run(BUILD / "karstd", verb, tmp_path / "backup", "--data", folder).returncode == 0
    link = start(data="spare").link()
    assert (head(link, "demo"), link.hashes("demo", cube(2))) == before
    assert [record.revision for record in history(link, "demo")] == [60]


def test_http_and_the_command_trim(start):
    server = start()
    digs(server.link(), 6)
    path = "/v1/worlds/demo/edits"
    assert "?before=" in server.json("DELETE", path, status=400)["error"]["message"]
    assert server.json("DELETE", path + "?before=3")["trimmed_before"] == 3
    assert server.json("GET", "/v1/worlds")["worlds"][0]["trimmed_before"] == 3
    assert "3 was trimmed" in server.json("GET", path, status=409)["error"]["message"]
    assert len(server.json("GET", path + "?after=2")["edits"]) == 4
    assert karst("world", "trim", "demo", "--server", server.address).returncode == 2
    karst_json("verify", "--world", "demo", "--server", server.address, "--other", server.address)
    for before, place in (4, ["--server", server.address]), (5, ["--data", server.data]):
        assert karst_json("world", "trim", "demo", "--before", before, *place)[
            "trimmed_before"] == before
        assert karst_json("world", "history", "demo", *place)["edits"][0]["revision"] == before
        assert "was trimmed" in karst("world", "history", "demo", "--after", 1, *place).stderr
        server.stop()


def test_other_nodes_hear_of_a_trim_and_get_past_one(start, postgres):
    url, chance = new_database(postgres), random.Random(4)
    here, there = (start("--database", url, *UNCACHED, data=name).link() for name in "ab")
    log = digs(here, 6)
    assert history(there, "demo", 6) == log
    trim(here, "demo", 4)
    wait_until(lambda: says_trimmed(get_edits(there, 1).error, 4))
    sql(url, "ALTER TABLE heads DISABLE TRIGGER announce")
    edit_all(here, "demo", [any_stroke(chance) for _ in range(5)])
    trim(here, "demo", 11)
    wait_until(lambda: head(there, "demo") == head(here, "demo"))
    assert there.hashes("demo", cube(2)) == here.hashes("demo", cube(2))
    assert edit(there, "demo", stroke((0, 9, 0))).revision == 12
