"""A folder whose database has lost commits is refused, and a backup leaves nothing behind."""

import shutil
import signal
import struct
import subprocess
import time

import pytest
from digging import edit, edit_all, faulty, head, stroke
from harness import ANY_PORTS, BUILD, karst, run, wait_until

UNCACHED = ("--disk-cache-mb", 0)


def karstd(data, *words):
    return run(BUILD / "karstd", *words, "--data", data, *ANY_PORTS)


def dig(server, count):
    link = server.link()
    for x in range(count):
        edit(link, "demo", stroke((9 * x, 0, -3), 2))


def witnessed(data):
    """The commit that the witness names."""
    slots = (data / "worlds.witness").read_bytes().ljust(8192, b"\0")
    return max(struct.unpack_from("<Q", slots, at)[0] for at in (8, 4104))


def await_witness(data, commit):
    wait_until(lambda: (data / "worlds.witness").exists() and witnessed(data) >= commit)


def stored(data):
    return {path.name: path.read_bytes() for path in data.glob("worlds.*")
            if path.stat().st_size > 0 and not path.name.endswith("-shm")}


@pytest.fixture
def killed(start):
    """A folder whose ten edits are only in the write-ahead log, and are witnessed."""
    server = start(*UNCACHED)
    dig(server, 10)
    await_witness(server.data, 11)
    server.kill()
    return server.data


def flip_a_bit(path, at=None):
    content = bytearray(path.read_bytes())
    content[len(content) // 2 if at is None else at] ^= 4
    path.write_bytes(content)


@pytest.mark.parametrize("name, damage, words", [
    ("worlds.db", lambda path: path.write_bytes(b""), "worlds.db is empty"),
    ("worlds.db", lambda path: path.unlink(), "worlds.db is missing"),
    ("worlds.db-wal", flip_a_bit, "to 11, which worlds.witness saw"),
    ("worlds.db-wal", lambda path: path.write_bytes(path.read_bytes()[:-1]), "commits 11 to 11"),
    ("worlds.db-wal", lambda path: path.unlink(), "to 11, which worlds.witness saw"),
], ids=["emptied", "missing", "flipped log", "cut log", "lost log"])
def test_a_loss_is_refused_until_it_is_accepted(start, killed, tmp_path, name, damage, words):
    damage(killed / name)
    before = stored(killed)
    for result in [karstd(killed), karstd(killed, "check"),
                   karst("world", "list", "--data", killed),
                   karstd(killed, "backup", tmp_path / "b")]:
        assert result.returncode == 1 and words in result.stderr, result.stderr
        assert "karstd restore" in result.stderr and "--accept-loss" in result.stderr
        assert stored(killed) == before
    server = start(*UNCACHED, "--accept-loss", stderr=subprocess.PIPE)
    revision = head(server.link(), "demo")[0]
    server.process.kill()
    assert revision < 10 and words in server.process.communicate()[1]
    assert head(start(*UNCACHED).link(), "demo")[0] == revision


def test_another_database_is_refused_even_if_it_began_as_a_copy(start, tmp_path):
    server = start(*UNCACHED)
    server.stop()
    data = server.data
    shutil.copytree(data, tmp_path / "older")
    shutil.copytree(data, tmp_path / "twin")
    for name, count in ("data", 2), ("twin", 6), ("other", 6):
        server = start(*UNCACHED, data=name)
        dig(server, count)
        server.stop()
    for name, words in ("older", "lacks commits"), ("twin", "another"), ("other", "another"):
        shutil.copy(tmp_path / name / "worlds.db", data)
        assert words in karstd(data).stderr
    assert karst("world", "list", "--data", data, "--accept-loss").returncode == 0
    assert head(start(*UNCACHED).link(), "demo")[0] == 6


def test_edits_from_just_before_a_kill_are_witnessed_by_the_next_start(start):
    server = start(*UNCACHED)
    dig(server, 3)
    server.kill()
    start(*UNCACHED)
    await_witness(server.data, 4)


@pytest.mark.parametrize("damage", [
    lambda path: path.unlink(), lambda path: path.write_bytes(b""),
    lambda path: flip_a_bit(path, 14),
], ids=["missing", "emptied", "flipped"])
def test_a_folder_opens_without_its_witness_and_gets_a_new_one(start, killed, damage):
    damage(killed / "worlds.witness")
    server = start(*UNCACHED)
    assert head(server.link(), "demo")[0] == 10
    server.stop()
    (killed / "worlds.db").unlink()
    assert "missing" in karstd(killed).stderr


def test_a_damaged_witness_is_mentioned(killed):
    (killed / "worlds.witness").write_text("junk")
    assert "worlds.witness is damaged" in karstd(killed, "check").stderr


def test_a_restore_keeps_a_log_whose_database_is_gone(killed, tmp_path):
    assert karstd(killed, "backup", tmp_path / "backup.db").returncode == 0
    (killed / "worlds.db").unlink()
    log = (killed / "worlds.db-wal").read_bytes()
    assert karstd(killed, "restore", tmp_path / "backup.db").returncode == 0
    assert next(killed.glob("replaced-*/worlds.db-wal")).read_bytes() == log


def test_a_restored_folder_has_a_new_witness(start, killed, tmp_path):
    file = tmp_path / "backup.db"
    assert karstd(killed, "backup", file).returncode == 0
    server = start(*UNCACHED)
    dig(server, 5)
    server.stop()
    assert karstd(killed, "restore", file).returncode == 0
    shutil.copytree(killed, tmp_path / "copy")
    assert head(start(*UNCACHED, data="copy").link(), "demo")[0] == 10
    shutil.copy(next(killed.glob("replaced-*/worlds.db")), killed)
    assert "lacks commits" in karstd(killed).stderr


def test_commits_share_the_syncs_of_the_witness(start, tmp_path):
    (tmp_path / "trace").touch()
    began = time.monotonic()
    server = start(*UNCACHED, env=faulty(tmp_path))
    dig(server, 100)
    server.stop()
    syncs = (tmp_path / "trace").read_bytes().count(b"sync 0 0 %s/worlds.wi" % bytes(server.data))
    assert 1 <= syncs <= 2 * (time.monotonic() - began) + 1


def test_an_interrupted_backup_leaves_nothing(start, tmp_path):
    server, backups = start(*UNCACHED), tmp_path / "backups"
    edit_all(server.link(), "demo", [stroke((0, 0, -3))])
    backups.mkdir()
    (tmp_path / "stuck_sync").touch()

    def drafts():
        return len(list(backups.glob(".karst-draft-*/draft.db")))

    def interrupt(number):
        command = [BUILD / "karstd", "backup", backups / "stuck.db", "--data", server.data]
        with subprocess.Popen(command, env=faulty(tmp_path)) as process:
            try:
                wait_until(drafts)
                assert karstd(server.data, "backup", backups / number.name).returncode == 0
                assert drafts() == 1  # That one is still at work.
            finally:
                process.send_signal(number)
        assert process.returncode == -number

    interrupt(signal.SIGTERM)
    assert [path.name for path in backups.iterdir()] == ["SIGTERM"]
    interrupt(signal.SIGKILL)
    assert drafts() == 1
    assert karstd(server.data, "backup", backups / "last").returncode == 0
    assert {path.name for path in backups.iterdir()} == {"SIGTERM", "SIGKILL", "last"}
