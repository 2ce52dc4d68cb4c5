"""Logs, draining, backups, the check and pregeneration."""

import itertools
import json
import os
import random
import re
import signal
import sqlite3
import subprocess
import threading
from contextlib import closing

import pytest
from digging import any_stroke, edit, edit_all, faulty, head, history, stroke
from harness import (ANY_PORTS, BUILD, PREAMBLE, Link, cube, karst, karst_json, pb, run,
                     wait_until)
from storing import query

NASTY = 'x"\n\x1b[2Jkarstd: error: forged \\'


def karstd(*words, **options):
    return run(BUILD / "karstd", *words, **options)


@pytest.mark.parametrize("form", ["text", "json"])
def test_the_log_keeps_text_as_text_and_has_no_secret(tmp_path, signer, form):
    command = [BUILD / "karstd", "--data", tmp_path / "data", *ANY_PORTS, "--log-level", "debug",
               "--log-format", form, "--token-keys", signer.public]
    tokens = [signer.token(sub='Zoë "z"', rights=["admin"]), signer.token(exp=1)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
                          text=True) as process:
        port = next(found[1] for line in process.stdout
                    if (found := re.search(r"(?:tcp  |TCP on) 127.0.0.1:(\d+)", line)))
        for token in tokens:
            with closing(Link(int(port), greet=False)) as link:
                link.write(PREAMBLE)
                link.send(hello=pb.Hello(min_version=1, max_version=1, client=NASTY,
                                         token=token.encode()))
                if link.receive().HasField("welcome"):
                    link.create("made", preset="noise")
        process.terminate()
        lines = process.stdout.read().split("Ctrl-C stops the server.\n")[-1].splitlines()
    if form == "json":
        assert all(re.fullmatch(r"\d{4}-.*T.*\.\d{3}Z", json.loads(x)["time"]) for x in lines)
        lines = ["karstd: {level}: {message}".format(**json.loads(line)) for line in lines]
    assert lines[:3] == [
        "karstd: debug: a session of 'Zoë \"z\"' from 127.0.0.1, with x\"??[2Jkarstd: error: "
        "forged \\",
        "karstd: info: created the world 'made'",
        "karstd: debug: ended the session of '' from 127.0.0.1: the token has expired"]
    assert not any(part in line for line in lines for token in tokens for part in token.split("."))


def test_a_log_that_nobody_reads_holds_nothing_up(start):
    server = start("--log-level", "debug", stderr=subprocess.PIPE)
    for _ in range(1500):
        with closing(Link(server.port, greet=False)) as link:
            link.write(PREAMBLE)
            link.call(hello=pb.Hello(min_version=1, max_version=1, client="x" * 100))
    server.process.terminate()
    assert "entries of this log were dropped" in server.process.communicate()[1]


def test_sigterm_fails_readiness_first_and_serves_on(start):
    server = start("--unready-seconds", 600)
    assert server.http("GET", "/readyz").status == 200
    server.process.terminate()
    wait_until(lambda: server.http("GET", "/readyz").status == 503)
    assert server.http("GET", "/healthz").status == 200
    link = server.link()
    assert link.hashes("demo", cube(2))
    server.process.terminate()
    assert link.receive().error.code == pb.ERROR_UNAVAILABLE and server.process.wait() == 0


def test_draining_answers_all_that_was_taken_on(start, tmp_path):
    (tmp_path / "slow_sync").touch()
    server = start("--workers", 1, "--drain-seconds", 600, env=faulty(tmp_path))
    digger, reader, follower = server.link(), server.link(), server.link()
    follower.send(get_edits=pb.GetEdits(world="demo", wait=True))
    tiles = reader.ask("demo", cube(8), pb.PRODUCT_DENSITY)
    digs = [digger.send(edit=pb.Edit(world="demo", strokes=[stroke((40 * i, 900, -9), 16)]))
            for i in range(40)]
    wait_until(lambda: server.metric("requests_total") == 45)
    server.process.terminate()
    assert [digger.receive().edited.record.revision for _ in digs] == list(range(1, 41))
    assert all(reply.tile.hash for reply in reader.until_end(tiles)[:-1])
    for link in digger, reader:
        assert link.receive().error.code == pb.ERROR_UNAVAILABLE and link.receive() is None
    assert server.process.wait() == 0 and head(start().link(), "demo")[0] == 40


def test_a_backup_taken_while_digging_restores_to_one_exact_revision(start, tmp_path):
    server, chance, done = start("--edit-cache-mb", 4), random.Random(6), threading.Event()
    link, records, file = server.link(), [], tmp_path / "nightly.db"

    def dig():
        while not done.is_set():
            records.extend(edit_all(link, "demo", [any_stroke(chance) for _ in range(8)]))

    digger = threading.Thread(target=dig)
    digger.start()
    wait_until(lambda: len(records) > 100)
    backup = karstd("backup", file, "--data", server.data)
    checked = karstd("check", "--data", server.data)
    wait_until(lambda last=len(records): len(records) > last + 16)
    done.set()
    digger.join()
    assert backup.returncode == checked.returncode == 0, backup.stderr + checked.stderr
    revision = int(re.match(r"demo: sound at revision (\d+)", backup.stdout)[1])
    assert 100 < revision < len(records)
    assert "another karstd" in karstd("restore", file, "--data", server.data).stderr
    assert "exists" in karstd("backup", file, "--data", server.data).stderr
    link.call(fork_world=pb.ForkWorld(name="then", source="demo", revision=revision))
    then = link.hashes("then", cube(4))
    server.kill()

    restored = karstd("restore", file, "--data", server.data)
    link = start().link()
    assert history(link, "demo") == records[:revision] and link.hashes("demo", cube(4)) == then
    (kept,) = server.data.glob("replaced-*")
    assert kept.name in restored.stdout
    assert f"demo: sound at revision {len(records)}," in karstd("check", "--data", kept).stdout


def test_temporary_files_stay_in_the_data_folder(start, tmp_path):
    """SQLite unlinks them at once, so they show only in the time at which their folder changed."""
    elsewhere, file = tmp_path / "temporary", tmp_path / "copy.db"
    elsewhere.mkdir()
    os.utime(elsewhere, (0, 0))
    variables = {**os.environ, "SQLITE_TMPDIR": str(elsewhere)}
    server, chance = start(env=variables), random.Random(4)
    edit_all(server.link(), "demo", [any_stroke(chance, 250) for _ in range(2000)])
    server.stop()  # This writes the bricks, which are too many for SQLite to rewrite in memory.
    with closing(sqlite3.connect(server.data / "worlds.db")) as database:
        database.executescript("PRAGMA auto_vacuum = NONE; VACUUM")  # So 0.1.0 left its files.
    server = start("--disk-cache-mb", 0, env=variables)
    assert query(server, "PRAGMA auto_vacuum") == [(2,)] and elsewhere.stat().st_mtime == 0
    assert not list(server.data.glob(".karst*"))
    server.stop()
    for words in ["backup", file], ["restore", file], ["check"]:
        assert karstd(*words, "--data", server.data, env=variables).returncode == 0
    assert elsewhere.stat().st_mtime == 0


@pytest.mark.parametrize("damage", [
    "DELETE FROM parts WHERE place = (SELECT min(place) FROM parts)",
    "DELETE FROM edits WHERE revision = 1",
    "UPDATE edits SET record = (SELECT record FROM edits WHERE revision = 2)",
    "UPDATE heads SET digest = 5",
    "DROP TABLE worlds; DROP TABLE heads; DROP TABLE edits; DROP TABLE parts",
])
def test_damage_is_found_and_not_restored(start, tmp_path, damage):
    server, file = start(), tmp_path / "backup.db"
    edit_all(server.link(), "demo", [stroke((3, 3, -3)), stroke((12, 3, -3))])
    server.stop()
    assert karstd("backup", file, "--data", server.data).returncode == 0
    with closing(sqlite3.connect(file)) as database:
        database.executescript(damage)
    before = {path: path.read_bytes() for path in server.data.iterdir()}
    for command in "check", "restore":
        assert karstd(command, file, "--data", server.data).returncode == 1
    assert {path: path.read_bytes() for path in server.data.iterdir()} == before


def test_a_backup_that_fails_leaves_no_file(start, tmp_path):
    server, folder = start(), tmp_path / "backups"
    edit(server.link(), "demo", stroke((3, 3, -3)))
    folder.mkdir()
    (tmp_path / "full").touch()
    full = karstd("backup", folder / "a.db", "--data", server.data, env=faulty(tmp_path))
    absent = karstd("backup", folder / "a.db", "--data", tmp_path / "absent")
    assert "disk is full" in full.stderr and "missing" in absent.stderr
    assert (full.returncode, absent.returncode, list(folder.iterdir())) == (1, 1, [])


def test_pregen_fills_the_disk_cache(start):
    server = start()
    made = karst_json("pregen", "demo", "--from", "-64,-64,-64", "--to", "64,64,64", "--coarsest",
                      2, "--server", server.address)
    assert made["tiles"] == 64 + 8 + 8
    assert "no world" in karst("pregen", "absent", "--server", server.address).stderr
    server.process.send_signal(signal.SIGINT)
    server.process.wait()
    server = start()
    keys = list(itertools.chain(cube(4), cube(2, 1), cube(2, 2)))
    surfaces = sum(tile.state == pb.TILE_SURFACE for tile in server.link().tiles("demo", keys))
    assert server.metric("disk_cache_hits_total") >= surfaces == made["surface_tiles"] > 10
