"""A copy of the checkout, in a path with spaces, is built, installed and then deleted."""

import os
import re
import shlex
import shutil
import signal
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

ROOT = Path(__file__).resolve().parents[2]
# Nothing of the make that runs these tests reaches the ones that they run.
ENVIRONMENT = {"PATH": os.environ["PATH"]}

CORE_HEADERS = sorted(path.name for path in (ROOT / "core").glob("karst_*.h"))
HEADERS = [*sorted(path.name for path in (ROOT / "client-lib").glob("karst*.h")), *CORE_HEADERS]
LOCAL_HEADERS = ["karst_local.h", *HEADERS]
LIBRARIES = {"karst": HEADERS, "karst-core": CORE_HEADERS, "karst-local": LOCAL_HEADERS}
FILES = {
    "bin/karst",
    "bin/karstd",
    "libexec/karst/karstd",
    *(f"include/{header}" for header in LOCAL_HEADERS),
    "share/karst/karst.proto",
    *(f"lib/lib{name}.{end}" for name in LIBRARIES for end in ("a", "so", "so.0")),
    *(f"lib/pkgconfig/{name}.pc" for name in LIBRARIES),
}

CORE_USER = """
#include <karst_core.h>
#include <stdio.h>
#include <stdlib.h>

int main(void)
{
    static int16_t brick[KARST_BRICK_SAMPLES];
    brick[KARST_BRICK_SAMPLES / 2] = -100;
    size_t size = karst_scratch_size();
    karst_scratch *scratch = karst_scratch_init(malloc(size), size, karst_isa_best());
    karst_packed packed;
    karst_mesh mesh;
    karst_brick_pack(scratch, brick, NULL, &packed);
    karst_status status = karst_tile_mesh(scratch, packed.bytes, packed.size, 0, &mesh);
    printf("%s %u", KARST_VERSION, mesh.index_count / 3);
    return status;
}
"""


def attempt(*command, cwd="/", **environment):
    return subprocess.run(
        command, cwd=cwd, env=ENVIRONMENT | environment, capture_output=True, text=True, timeout=600
    )


def run(*command, **options):
    result = attempt(*command, **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if not path.is_dir()}


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """What make did while the checkout was there."""
    folder = tmp_path_factory.mktemp("install")
    checkout, stage, prefix = folder / "my karst", folder / "a stage", folder / "opt/my tools"
    for name in "core", "base", "proto", "runtime", "server", "client-lib", "tools", "deploy", \
            "tests":
        shutil.copytree(ROOT / name, checkout / name, ignore=shutil.ignore_patterns("node_modules"))
    shutil.copy(ROOT / "Makefile", checkout)

    def make(*arguments):
        jobs = f"-j{len(os.sched_getaffinity(0))}"
        return run("make", jobs, "CFLAGS=-O0", *arguments, cwd=checkout)

    def compiled(*arguments):
        return set(re.findall(r" -c -o build/obj/(\S+)\.o", make(*arguments)))

    seen = SimpleNamespace(prefix=prefix, first=compiled(), again=compiled())
    preset = checkout / "runtime/layout/presets/added.yaml"
    preset.write_text("# New.\nstrates: [{archetype: noise}]\n")
    seen.for_a_preset = compiled()

    places = f"PREFIX={prefix}", f"DESTDIR={stage}"
    staged = stage / prefix.relative_to("/")
    make("install", *places)
    seen.outside_the_stage = prefix.exists()
    shutil.copytree(staged, prefix, symlinks=True)
    (staged / "lib/other.so").touch()
    make("uninstall", *places)
    seen.left = files_in(staged)

    seen.for_new_flags = compiled("--dry-run", "CFLAGS=-O1")
    shutil.rmtree(checkout)
    return seen


@pytest.fixture(scope="module")
def server(built, tmp_path_factory):
    """The TCP address of the installed karstd."""
    command = [built.prefix / "bin/karstd", "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"]
    options = {"cwd": tmp_path_factory.mktemp("run"), "env": ENVIRONMENT, "text": True}
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as process:
        try:
            yield next(line.split()[1] for line in process.stdout if line.split()[:1] == ["tcp"])
        finally:
            process.send_signal(signal.SIGTERM)
            process.communicate(timeout=60)
    assert process.returncode == 0


def pkg_config(built, *arguments):
    path = str(built.prefix / "lib/pkgconfig")
    return shlex.split(run("pkg-config", *arguments, PKG_CONFIG_PATH=path))


def build_and_run(built, source, package, static, *arguments):
    program = source.with_suffix("")
    flags = pkg_config(built, "--cflags", "--libs", package, *["--static"] * static)
    run("gcc", "-std=c11", "-Wall", "-Werror", source, "-o", program, *flags, *["-static"] * static)
    assert (f"[lib{package}.so.0]" in run("readelf", "--dynamic", program)) != static
    return run(program, *arguments, LD_LIBRARY_PATH="" if static else str(built.prefix / "lib"))


def symbols(built, name, which):
    listing = run("nm", "--dynamic", which, "--just-symbols", built.prefix / f"lib/lib{name}.so")
    return {symbol.split("@")[0] for symbol in listing.split()}


def declared_in(built, headers):
    text = "".join((built.prefix / "include" / header).read_text() for header in headers)
    return set(re.findall(r"^KARST_API [^(]*?(\w+)\(", text, re.M))


def test_make_rebuilds_what_changed_and_no_more(built):
    assert "server/main/main" in built.first
    assert built.again == set()
    assert built.for_a_preset == {"runtime/layout/presets"}
    assert built.for_new_flags == built.first


def test_install_and_uninstall_touch_their_own_files_only(built):
    assert files_in(built.prefix) == FILES
    assert not built.outside_the_stage
    assert built.left == {"lib/other.so"}


def test_the_programs_run_and_know_an_added_preset(built, server):
    karst = built.prefix / "bin/karst"
    run(karst, "world", "create", "mine", "--seed", "1", "--preset", "added", "--server", server)
    assert "surface" in run(karst, "tile", "mine", "0", "0", "0", "0", "--server", server)


@pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])
def test_the_c_example_builds_with_pkg_config(built, server, tmp_path, static):
    source = Path(shutil.copy(ROOT / "client-lib/examples/fetch_tiles.c", tmp_path))
    assert re.search(r"[1-9]\d* triangles", build_and_run(built, source, "karst", static, server))


@pytest.mark.parametrize("static", [False, True], ids=["shared", "static"])
def test_the_core_stands_alone(built, tmp_path, static):
    source = tmp_path / "user.c"
    source.write_text(CORE_USER)
    (version,) = pkg_config(built, "--modversion", "karst-core")
    assert build_and_run(built, source, "karst-core", static) == f"{version} 8"


@pytest.mark.parametrize("header", LOCAL_HEADERS)
def test_the_headers_work_in_cpp(built, tmp_path, header):
    source = tmp_path / "user.cpp"
    # Linking fails for a function that is declared outside `extern "C"`.
    uses = "".join(f"auto *use_{name} = &{name};\n" for name in declared_in(built, [header]))
    source.write_text(f"#include <{header}>\n{uses}int main() {{}}\n")
    strict = "-std=c++11 -Wall -Wextra -Wpedantic -Wold-style-cast -Werror".split()
    flags = pkg_config(built, "--cflags", "--libs", "karst" if header in HEADERS else "karst-local")
    run("g++", *strict, source, "-o", tmp_path / "user", *flags)


@pytest.mark.parametrize("name, headers", LIBRARIES.items())
def test_the_public_functions_are_all_that_is_exported(built, name, headers):
    assert symbols(built, name, "--defined-only") == declared_in(built, headers)


# The runtime aborts if even a small allocation fails, as libuv does.
@pytest.mark.parametrize("name, excused", [("karst", set()), ("karst-local", {"abort"})])
def test_the_libraries_cannot_print_exit_or_touch_signals(built, name, excused):
    imported = symbols(built, name, "--undefined-only") - excused
    assert "malloc" in imported
    printing = r"v?[fd]?printf|f?puts|f?putc|putchar|fwrite|perror|v?syslog|v?warnx?|stdout|stderr"
    exiting = r"(quick_|at)?[eE]xit|abort|assert_fail|v?errx?|error"
    signals = r"(sysv_|bsd_)?signal|sigaction|sigprocmask|raise|kill|alarm|uv_signal_.*"
    forbidden = re.compile(f"_*({printing}|{exiting}|{signals})(_chk|_unlocked)?")
    assert [name for name in imported if forbidden.fullmatch(name)] == []


def test_the_libraries_link_only_what_they_need(built):
    def needed(name):
        listing = run("readelf", "--dynamic", built.prefix / f"lib/lib{name}.so")
        return set(re.findall(r"NEEDED.*\[lib(.*?)[-.\d]*\.so", listing)) - {"c", "m"}

    assert needed("karst") == {"protobuf-c", "zstd", "sodium"}
    assert needed("karst-local") == needed("karst") | {"yaml", "jansson", "uv", "sqlite", "png"}


@pytest.mark.parametrize("libraries", [
    "karst-local", "karst karst-local", "karst-local karst", "-static karst-local",
    "-static karst karst-local", ":libkarst.a karst-local", "karst :libkarst-local.a"])
def test_the_single_player_example_links_with_either_library_or_both(built, tmp_path, libraries):
    flags = [name if name == "-static" else f"-l{name}" for name in libraries.split()]
    beneath = [flag for flag in pkg_config(built, "--static", "--cflags", "--libs", "karst-local")
               if flag != "-lkarst-local"]
    run("gcc", ROOT / "client-lib/examples/single_player.c", "-o", tmp_path / "game", *flags,
        *beneath)
    # This build is not optimised, so a folder that cannot be made keeps the run short.
    result = attempt(tmp_path / "game", "/dev/null/save", LD_LIBRARY_PATH=str(built.prefix / "lib"))
    assert result.returncode == 1 and "cannot create the data folder" in result.stderr


def test_the_core_imports_only_memory_string_and_square_root_functions(built):
    imported = symbols(built, "karst-core", "--undefined-only")
    # What the toolchain adds starts with an underscore.
    allowed = re.compile(
        r"mem(cpy|move|set|cmp|chr)|str(len|n?cmp|chr|c?spn)|sqrtf?|_(?!_assert).*")
    assert [name for name in imported if not allowed.fullmatch(name)] == []
