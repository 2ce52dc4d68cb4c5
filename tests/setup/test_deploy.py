"""The files of deploy/ and docker/, each with its own tool, and the packages."""

import configparser
import os
import re
import shlex
import shutil
import subprocess
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import pytest
import yaml

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("KARST_BUILD", "build")
FULL = os.environ.get("KARST_TEST_FULL") == "1"
PROMTOOL = ROOT / "build/unpacked/prometheus/usr/bin/promtool"


def run(*command, cwd=ROOT, given=None, **variables):
    """Nothing of the make that runs these tests reaches the ones that they run."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("MAKE")}
    result = subprocess.run(command, cwd=cwd, env=kept | variables, input=given,
                            capture_output=True, text=True, timeout=900)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout + result.stderr


@contextmanager
def serving(program, folder, *flags):
    """Gives its TCP address, and a function that gets a path."""
    command = [program, *flags, "--data", "data",
               "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        try:
            _, tcp, http = (process.stdout.readline().split()[1] for _ in range(3))
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            yield tcp, lambda path: opener.open(http + path).read()
        finally:
            process.terminate()


def check_installation(prefix, library_folder, folder, *flags):
    """It serves the viewer and tiles, and the C example builds and runs against it."""
    source = shutil.copy(ROOT / "client-lib/examples/fetch_tiles.c", folder)
    found = run("pkg-config", "--cflags", "--libs", "karst", f"--define-variable=prefix={prefix}",
                PKG_CONFIG_LIBDIR=str(library_folder / "pkgconfig"))
    run("gcc", source, *shlex.split(found), cwd=folder)
    with serving(prefix / "bin/karstd", folder, *flags) as (tcp, get):
        assert b"<canvas" in get("") and get("viewer/karst.wasm").startswith(b"\0asm")
        assert get("v1/worlds/demo/tiles/0/0/0/0.glb").startswith(b"glTF")
        assert re.search(r"[1-9]\d* triangles",
                         run(folder / "a.out", tcp, LD_LIBRARY_PATH=str(library_folder)))


def test_the_debian_package_holds_a_working_installation(tmp_path):
    run("make", "deb", f"BUILD={os.path.relpath(BUILD, ROOT)}")
    version = run(BUILD / "karstd", "--version").split()[1]
    (package,) = (BUILD / "dist").glob(f"karst_{version}_*.deb")
    depends = run("dpkg-deb", "--field", package, "Depends")
    assert all(name in depends for name in ("libpq5", "libsodium23", "libwslay1"))
    run("dpkg-deb", "--extract", package, tmp_path)
    (libraries,) = (tmp_path / "usr/lib").iterdir()
    check_installation(tmp_path / "usr", libraries, tmp_path, "--config", "etc/karst/karstd.yaml")


def test_the_last_commit_installs_from_a_clone(tmp_path):
    """Only test-full builds it. Otherwise make says what it would do, which needs every source."""
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    run("git", "clone", "--quiet", "--depth=1", ROOT.as_uri(), clone)
    assert "deploy/install.sh" in run("make", "--dry-run", "install", cwd=clone)
    if FULL:
        run("make", "viewer", cwd=clone)
        run("make", "-j2", "dist", "install", f"PREFIX={prefix}", cwd=clone)
        (source,) = (clone / "build/dist").glob("karst-*.tar.gz")
        assert "/proto/karst.proto" in run("tar", "tf", source)
        shutil.rmtree(clone)
        check_installation(prefix, prefix / "lib", tmp_path)


def test_the_unit_is_sound_and_hardened(tmp_path):
    unit = tmp_path / "karstd.service"
    unit.write_text((ROOT / "deploy/karstd.service").read_text().replace("/usr/bin", str(BUILD)))
    assert run("systemd-analyze", "verify", unit) == ""
    run("systemd-analyze", "security", "--offline=true", "--threshold=15", unit)


def test_the_unit_keeps_trying_while_the_database_is_away(tmp_path):
    unit = configparser.ConfigParser(strict=False, interpolation=None)
    unit.read(ROOT / "deploy/karstd.service")
    assert (unit["Unit"]["StartLimitIntervalSec"], unit["Service"]["Restart"]) == (
        "0", "on-failure")
    command = [BUILD / "karstd", "--data", tmp_path, "--database", f"postgres:///?host={tmp_path}",
               "--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"]
    status = subprocess.run(command, capture_output=True, timeout=60).returncode
    assert str(status) not in ["0", *unit["Service"]["RestartPreventExitStatus"].split()]


def test_the_alerts_fire_and_name_metrics_that_exist(tmp_path):
    run(PROMTOOL, "check", "rules", "deploy/alerts.yml")
    run(PROMTOOL, "test", "rules", "tests/setup/alerts_test.yml")
    with serving(BUILD / "karstd", tmp_path) as (_, get):
        metrics = get("metrics").decode()
    run(PROMTOOL, "check", "metrics", given=metrics)
    named = re.findall(r'karst_\w+(?:{stage="\w+")?', (ROOT / "deploy/alerts.yml").read_text())
    assert len(named) > 6 and [name for name in named if f"\n{name}" not in metrics] == []


def settings():
    return set(re.findall(r"KARST_\w+", run(BUILD / "karstd", "--help")))


@pytest.mark.parametrize("name", ["compose.yaml", "cluster.yaml"])
def test_a_compose_file_is_valid_and_names_real_settings(name):
    printed = run("/usr/bin/docker-compose", "-f", f"docker/{name}", "config",
                  POSTGRES_PASSWORD="x")
    known = settings() | set(re.findall(r"KARST_\w+", (ROOT / "deploy/haproxy.cfg").read_text()))
    assert "KARST_TOKEN_KEYS" in printed and set(re.findall(r"KARST_\w+", printed)) <= known


def test_the_image_and_the_manifest_agree_with_karstd(tmp_path):
    image, manifest = ((ROOT / name).read_text()
                       for name in ("docker/Dockerfile", "deploy/kubernetes.yaml"))
    assert set(re.findall(r"KARST_\w+", image + manifest)) <= settings()
    deployment, *services = yaml.safe_load_all(manifest)
    template = deployment["spec"]["template"]
    (container,) = template["spec"]["containers"]
    assert f"USER {template['spec']['securityContext']['runAsUser']}\n" in image
    assert container["image"] == "karst:" + run(BUILD / "karstd", "--version").split()[1]
    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    assert container["livenessProbe"]["httpGet"] == {
        "path": "/healthz", "port": "http",
        "httpHeaders": [{"name": "Karst-Probe", "value": "liveness"}]}
    with serving(BUILD / "karstd", tmp_path) as (_, get):
        for probe in "startupProbe", "readinessProbe", "livenessProbe":
            assert get(container[probe]["httpGet"]["path"].lstrip("/"))
    for service in services:
        assert service["spec"]["selector"] == template["metadata"]["labels"]
        assert f"0.0.0.0:{ports[service['spec']['ports'][0]['targetPort']]}" in image
