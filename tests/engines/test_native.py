"""The libraries of `make native` and `make godot`, and the zips. Those for Windows are built and
tried, under Wine, only with KARST_TEST_FULL."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.path.relpath(os.environ.get("KARST_BUILD", ROOT / "build"), ROOT))
full_only = pytest.mark.skipif(os.environ.get("KARST_TEST_FULL") != "1",
                               reason="MinGW and Wine need KARST_TEST_FULL=1")

LINUX = "native/linux-x64/libkarst-local.so"
WINDOWS = "native/win-x64/karst-local.dll"
GODOT_LINUX = "godot/libkarst_godot.linux.x86_64.so"
GODOT_WINDOWS = "godot/karst_godot.windows.x86_64.dll"
OLDEST_GLIBC = (2, 35)  # docs/local.md states this for a build on Debian 12.
WINDOWS_OWN = {f"{name}.dll" for name in
               "advapi32 iphlpapi kernel32 msvcrt psapi user32 userenv ws2_32".split()}
GAME = ["-Icore", "-Iclient-lib", "-Iclient-lib/local", "client-lib/examples/single_player.c"]


def run(*command, **variables):
    # Not through pipes, which Wine's helpers would keep open.
    with tempfile.TemporaryFile("w+") as output:
        status = subprocess.run(command, cwd=ROOT, env={**os.environ, **variables}, timeout=1800,
                                stdin=subprocess.DEVNULL, stdout=output, stderr=output).returncode
        output.seek(0)
        text = output.read()
    assert status == 0, text
    return text


def made(name):
    run("make", "-s", f"-j{os.cpu_count()}", f"BUILD={BUILD}", BUILD / name)
    return ROOT / BUILD / name


def public_functions():
    headers = [*ROOT.glob("core/karst*.h"), *ROOT.glob("client-lib/karst*.h"),
               *ROOT.glob("client-lib/local/karst*.h")]
    return {name for header in headers
            for name in re.findall(r"^KARST_API [^;(]*?(\w+)\(", header.read_text(), re.M)}


def expected_exports(name):
    return {"karst_godot_init"} if name.startswith("godot/") else public_functions()


def assert_dug_twice(printed):
    first, second = [tuple(map(int, re.findall(r"-?\d+", line))) for line in printed.splitlines()]
    assert first[0] > first[1] == second[0] > second[1] and (first[2], second[2]) == (4, 8)


@pytest.mark.parametrize("name", [LINUX, GODOT_LINUX])
def test_a_linux_library_needs_only_libc_and_exports_only_its_own(name):
    library = made(name)
    headers = run("objdump", "-p", library)
    assert set(re.findall(r"NEEDED +(\S+)", headers)) == {"libc.so.6", "libm.so.6"}
    assert not re.search("RPATH|RUNPATH|TEXTREL", headers)
    assert set(run("nm", "-Dj", "--defined-only", library).split()) == expected_exports(name)
    if Path("/etc/debian_version").read_text().startswith("12."):
        versions = re.findall(r"GLIBC_(\d+)\.(\d+)", headers)
        assert max((int(major), int(minor)) for major, minor in versions) <= OLDEST_GLIBC


@full_only
@pytest.mark.parametrize("name", [WINDOWS, GODOT_WINDOWS])
def test_a_windows_library_needs_only_windows_and_exports_only_its_own(name):
    headers = run("x86_64-w64-mingw32-objdump", "-p", made(name))
    assert {"kernel32.dll"} <= set(re.findall(r"dll name: (\S+)", headers.lower())) <= WINDOWS_OWN
    assert set(re.findall(r"^\t\[ *\d+\] (\w+)$", headers, re.M)) == expected_exports(name)


def test_the_linux_library_digs(tmp_path):
    library = made(LINUX)
    run("cc", *GAME, library, "-o", tmp_path / "game")
    assert_dug_twice(run(tmp_path / "game", tmp_path / "save", LD_LIBRARY_PATH=library.parent))


@full_only
def test_the_windows_library_digs_under_wine(tmp_path):
    run("deploy/setup.sh", "matrix")
    library = shutil.copy(made(WINDOWS), tmp_path)
    run("x86_64-w64-mingw32-gcc", *GAME, library, "-o", tmp_path / "game.exe")
    wine = {"WINEPREFIX": tmp_path / "wine", "WINEDEBUG": "-all"}
    try:
        run("wineboot", "--init", **wine)
        assert_dug_twice(run("wine", tmp_path / "game.exe", tmp_path / "save", **wine))
    finally:
        run("wineserver", "--wait", **wine)
        shutil.rmtree(wine["WINEPREFIX"])


def test_the_notices_cover_every_library_that_is_linked_in():
    notices = made("native/THIRD-PARTY-NOTICES.txt").read_text()
    parts = dict(re.findall(r"^======== (\S+) \S+ ========$(.*?)(?=^======== \S+ \S+ =|\Z)",
                            notices, re.M | re.S))
    linked = run("make", "-nB", f"BUILD={BUILD}", BUILD / LINUX).split("-Bstatic")[1]
    for name in re.findall(r" -l(\S+)", linked.split("-Bdynamic")[0]):
        sources = [source for source in parts if source.removeprefix("lib").startswith(name)]
        assert sources and all("Copyright" in parts[source] for source in sources), name


def test_a_zip_depends_on_contents_alone_and_leaves_out_caches(tmp_path):
    for folder, names in ("one", "ab"), ("two", "ba"):
        (tmp_path / folder / ".godot").mkdir(parents=True)
        (tmp_path / folder / ".godot/cache").write_text(folder)
        for age, name in enumerate(names):
            file = tmp_path / folder / name
            file.write_text(name)
            file.chmod(0o600 + 0o100 * age)
            os.utime(file, (0, 1e9 + 1e6 * age))
        run(sys.executable, "deploy/make_zip.py", tmp_path / f"{folder}.zip",
            f".={tmp_path / folder}", f"bin/c={tmp_path / folder / 'a'}")
    assert (tmp_path / "one.zip").read_bytes() == (tmp_path / "two.zip").read_bytes()
    with zipfile.ZipFile(tmp_path / "one.zip") as archive:
        assert {name: archive.read(name) for name in archive.namelist()} == {
            "a": b"a", "b": b"b", "bin/c": b"a"}
