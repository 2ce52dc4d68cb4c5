"""karstd's settings, its banner and its ways of failing to start."""

import os
import re
import shlex

import pytest
from harness import ANY_PORTS, BUILD, ROOT, run


def karstd(tmp_path, *flags, **options):
    return run(BUILD / "karstd", "--data", tmp_path / "other", *ANY_PORTS, *flags, **options)


def test_what_the_banner_suggests_works(start, tmp_path):
    commands = [shlex.split(line) for line in start().banner.split("Try:")[1].splitlines()]
    commands = [words for words in commands if words and words[0] not in ("curl", "Open")]
    assert len(commands) >= 3
    for words in commands:
        result = run(*words, cwd=tmp_path)
        assert result.returncode == 0, result.stderr
    assert (tmp_path / "demo.glb").stat().st_size > 100_000


def test_a_flag_beats_a_variable_which_beats_the_file(start, tmp_path):
    path = tmp_path / "karstd.yaml"
    path.write_bytes(b"\xef\xbb\xbf# Limits\r\nbatch_tiles: 10\r\nlayout_kb: '10'\r\n"
                     b"tiles_in_flight: 100\r\n")
    variables = {**os.environ, "KARST_LAYOUT_KB": "20", "KARST_TILES_IN_FLIGHT": "200"}
    server = start("--config", path, "--tiles-in-flight=300", env=variables)
    limits = server.link().greeting.welcome.limits
    assert (limits.batch_tiles, limits.layout_bytes, limits.tiles_in_flight) == (10, 20 << 10, 300)


@pytest.mark.parametrize("flags, words", [
    (["--workers", "12abc"], "--workers must be a whole number from 0 to 256"),
    (["--workers", "257"], "0 to 256"),
    (["--workers"], "needs a value"),
    (["--wrokers", "2"], "did you mean '--workers'"),
    (["--listen", "7700x"], "--listen"),
    (["--config", "absent.yaml"], "cannot read absent.yaml"),
])
def test_a_bad_flag_is_named(tmp_path, flags, words):
    result = karstd(tmp_path, *flags)
    assert result.returncode == 2 and words in result.stderr


@pytest.mark.parametrize("text, words", [
    ("workers: 2\nmax_world: 3\n", "karstd.yaml:2:1: there is no setting 'max_world'; "
                                   "did you mean 'max_worlds'"),
    ("workers: 2\nworkers: 3\n", "karstd.yaml:2:1"),
    ("workers: 0,5\n", "karstd.yaml:1:1: workers must be"),
    ("workers: [2]\n", "karstd.yaml:1:1"),
    ("workers = 2\n", "workers: 4"),
])
def test_a_bad_config_file_names_the_place(tmp_path, text, words):
    (tmp_path / "karstd.yaml").write_text(text)
    result = karstd(tmp_path, "--config", "karstd.yaml", cwd=tmp_path)
    assert result.returncode == 2 and words in result.stderr


def test_an_unknown_instruction_set_is_refused(tmp_path):
    result = karstd(tmp_path, env={**os.environ, "KARST_ISA": "mmx"})
    assert result.returncode == 2 and "KARST_ISA" in result.stderr


@pytest.mark.parametrize("flag", ["--listen", "--http"])
def test_a_port_in_use_is_named(start, tmp_path, flag):
    server = start()
    result = karstd(tmp_path, flag, server.address)
    assert result.returncode == 1
    assert all(words in result.stderr for words in (server.address, "in use", flag))
    assert server.http("GET", "/healthz").status == 200


def test_a_data_folder_has_one_server(start, tmp_path):
    result = karstd(tmp_path, "--data", start().data)
    assert result.returncode == 1 and "another karstd" in result.stderr


def test_the_manual_lists_every_setting_and_metric(server):
    page = (ROOT / "docs/operations.md").read_text()
    settings = re.findall(r"^  --\S+(?: \S+)?, (\w+), \w+\n +(.*)\n +Default (\S+?)(?:, |\.$)",
                          run(BUILD / "karstd", "--help").stdout, re.M)
    assert len(settings) > 15
    assert re.findall(r"^\| `(\w+)` \| `(.+?)` \| (.*) \|$", page, re.M) == [
        (key, default, text) for key, text, default in settings]
    metrics = re.findall(r"^# TYPE (\w+)", server.http("GET", "/metrics").body.decode(), re.M)
    assert [name for name in metrics if f"`{name}`" not in page] == []
