"""The runtime's objects keep the promises that let a game embed them."""

import os
import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("KARST_BUILD", ROOT / "build"))
UNWELCOME = re.compile(r"_*(v?printf|puts|putchar|perror|stderr|stdout|exit|assert_fail|getenv|"
                       r"signal|sigaction|sysv_signal|uv_signal_init|uv_default_loop)(_chk)?")


def faults_of(source):
    """Returns the mutable variables of a source's object, and its calls that touch the process."""
    built = BUILD / "obj" / source.relative_to(ROOT).with_suffix(".o")
    table = subprocess.run(["nm", "--format=sysv", built], check=True, capture_output=True,
                           text=True).stdout
    rows = [[field.strip() for field in line.split("|")] for line in table.splitlines()]
    return {row[0] for row in rows if len(row) == 7 and (
        re.match(r"\.t?(bss|data)(?!\.rel\.ro)", row[6])
        or (row[6] == "*UND*" and UNWELCOME.fullmatch(row[0])))}


@pytest.mark.parametrize("folder", ["base", "runtime", "client-lib/local"])
def test_there_is_no_global_state_printing_or_signal(folder):
    found = {source.name: faults_of(source) for source in (ROOT / folder).rglob("*.c")}
    assert found
    assert {name: faults for name, faults in found.items() if faults} == {}


def test_the_servers_own_files_would_not_pass():
    assert "journal" in faults_of(ROOT / "server/log.c")
    assert "uv_signal_init" in faults_of(ROOT / "server/main/serve.c")
