"""deploy/setup.sh on pretended machines. Its PATH holds stand-ins, so nothing is installed."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SCRIPT = ROOT / "deploy/setup.sh"
INSTALL = "apt-get install -y --no-install-recommends"


class Machine:
    def __init__(self, folder):
        self.bin = folder / "bin"
        self.root = folder / "a checkout"
        self.log = folder / "log"
        for path in self.bin, self.root / "deploy":
            path.mkdir(parents=True)
        shutil.copy(SCRIPT, self.root / "deploy")
        (self.root / "package-lock.json").write_text("1")
        for tool in "dirname sed sort grep xargs echo cmp cp mkdir rm mv cat tr".split():
            (self.bin / tool).symlink_to(shutil.which(tool))
        self.stand_in("id", "echo 1000")
        self.stand_in("dpkg-query", "echo installed base-files")
        self.recorder("sudo")
        self.recorder("apt-get")

    def stand_in(self, name, body):
        (self.bin / name).write_text(f"#!/bin/sh\n{body}\n")
        (self.bin / name).chmod(0o755)

    def recorder(self, name, then=""):
        self.stand_in(name, f"echo {name} \"$@\" >> '{self.log}'\n{then}")

    def setup(self, *groups):
        """The finished process, and the commands that it ran."""
        self.log.write_text("")
        command = [self.root / "deploy/setup.sh", *groups]
        result = subprocess.run(command, env={"PATH": self.bin}, capture_output=True, text=True)
        return result, self.log.read_text().splitlines()

    def wanted(self, *groups):
        _, commands = self.setup(*groups)
        return commands[1].removeprefix(f"sudo {INSTALL} ").split()

    def has_all_but(self, groups, *missing):
        lines = [
            f"{'config-files' if name in missing else 'installed'} {name}"
            for name in self.wanted(*groups)
        ]
        self.stand_in("dpkg-query", "\n".join(f"echo {line}" for line in lines))


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def test_it_prints_and_runs_one_command_for_what_is_missing(machine):
    machine.has_all_but(["build"], "libzstd-dev", "libuv1-dev")
    result, commands = machine.setup("build")
    assert result.returncode == 0
    assert commands == ["sudo apt-get update", f"sudo {INSTALL} libuv1-dev libzstd-dev"]
    assert " && ".join(commands) in result.stderr


def test_it_is_silent_when_nothing_is_missing(machine):
    machine.has_all_but(["build", "lint"])
    result, commands = machine.setup("build", "lint")
    assert (result.returncode, result.stdout, result.stderr, commands) == (0, "", "", [])


def test_root_needs_no_sudo(machine):
    machine.has_all_but(["build"], "gcc")
    machine.stand_in("id", "echo 0")
    assert machine.setup("build")[1] == ["apt-get update", f"{INSTALL} gcc"]


def test_without_sudo_it_says_what_root_must_run(machine):
    machine.has_all_but(["build"], "gcc")
    (machine.bin / "sudo").unlink()
    result, commands = machine.setup("build")
    assert (result.returncode, commands) == (1, [])
    assert "as root" in result.stderr and f"{INSTALL} gcc\n" in result.stderr


def test_a_failed_installation_stops_it(machine):
    machine.recorder("sudo", "exit 100")
    result, _ = machine.setup("build")
    assert result.returncode == 1 and "could not be installed" in result.stderr


def test_an_unknown_group_installs_nothing(machine):
    result, commands = machine.setup("tset", "build")
    assert (result.returncode, commands) == (2, [])
    assert "no group 'tset'" in result.stderr


def test_elsewhere_than_debian_it_lists_the_needs_and_goes_on(machine):
    (machine.bin / "dpkg-query").unlink()
    result, commands = machine.setup("build")
    assert (result.returncode, commands) == (0, [])
    assert "libzstd-dev" in result.stderr


def test_a_node_from_elsewhere_is_kept_and_npm_follows_the_lock_file(machine):
    assert {"nodejs", "npm"} <= set(machine.wanted("web"))
    machine.stand_in("node", "")
    machine.recorder("npm", "mkdir -p node_modules")
    assert not {"nodejs", "npm"} & set(machine.wanted("web"))
    machine.has_all_but(["web"])
    assert machine.setup("web")[1] == []
    (machine.root / "package-lock.json").write_text("2")
    assert [command[:6] for command in machine.setup("web")[1]] == ["npm ci"]


def test_only_the_benchmark_installs_peers(machine):
    peers = {"libstb-dev", "python3-vtk9", "libdraco-dev", "libmeshoptimizer-dev", "wrk"}
    assert not peers & set(machine.wanted("build", "test", "sanitize", "lint"))
    assert peers <= set(machine.wanted("bench"))


@pytest.mark.parametrize("postgres, icu", [("postgresql-15", "libicu72"),
                                           ("postgresql-17", "libicu76")])
def test_servers_are_unpacked_once_and_only_their_libraries_installed(machine, postgres, icu):
    machine.stand_in("dpkg-query", "echo installed python3; echo installed tzdata")
    machine.recorder("apt-get", ": > fetched.deb")
    machine.stand_in("apt-cache", f"echo '  Depends: {postgres}'; echo '  Depends: postgresql-x'")
    machine.stand_in("dpkg-deb", f"echo 'locales | locales-all, postgresql-common, {icu} (>= 1), "
                                 "libllvm14, zlib1g, libssl3 | other'")
    install = ["sudo apt-get update", f"sudo {INSTALL} {icu} libssl3 zlib1g"]
    assert machine.setup("cluster")[1] == [
        *(f"apt-get download {name}" for name in (postgres, "haproxy", "nginx")), *install]
    assert machine.setup("cluster")[1] == install


@pytest.mark.parametrize("dependency, package", [("libc6", "prometheus"), ("promtool", "promtool")])
def test_promtool_comes_from_the_package_that_has_it(machine, dependency, package):
    machine.recorder("apt-get", ": > fetched.deb")
    machine.stand_in("apt-cache", f"echo '  Depends: {dependency}'")
    machine.stand_in("dpkg-deb", "")
    assert machine.setup("test")[1][2:] == [f"apt-get download {package}"]


def test_the_dotnet_sdk_is_fetched_once_and_only_if_there_is_none(machine):
    result, commands = machine.setup("dotnet")
    assert (result.returncode, commands) == (1, []) and "DOTNET=" in result.stderr
    machine.recorder("micromamba", "exit 1")
    assert "could not be fetched" in machine.setup("dotnet")[0].stderr
    machine.recorder("micromamba", 'mkdir -p "$5"')
    machine.stand_in("dotnet", "")
    assert machine.setup("dotnet")[1] == []
    (machine.bin / "dotnet").unlink()
    assert [command[:17] for command in machine.setup("dotnet")[1]] == ["micromamba create"]
    result, commands = machine.setup("dotnet")
    assert (result.returncode, commands) == (0, [])


@pytest.mark.parametrize("goal", [[], ["install"]])
def test_make_names_the_command_for_what_is_missing_and_runs_none(machine, tmp_path, goal):
    machine.has_all_but(["build"], "protobuf-c-compiler", "libzstd-dev")
    machine.log.write_text("")
    for tool in "make", "find", "awk", "nproc":
        (machine.bin / tool).symlink_to(shutil.which(tool))

    def make(*goals):
        return subprocess.run(["make", f"BUILD={tmp_path}/build", *goals], cwd=ROOT, text=True,
                              env={"PATH": str(machine.bin)}, capture_output=True)

    failed = make(*goal)
    assert failed.returncode != 0 and machine.log.read_text() == ""
    assert failed.stderr.splitlines()[-2] == (
        f"    sudo apt-get update && sudo {INSTALL} libzstd-dev protobuf-c-compiler")
    helped = make("help")
    assert (helped.returncode, helped.stderr) == (0, "") and "make run" in helped.stdout
