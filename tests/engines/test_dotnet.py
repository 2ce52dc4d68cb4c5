"""The .NET package, as `make dotnet` wrote it, in fresh projects. `make test-dotnet` runs this."""

import json
import os
import re
import shutil
import sys
import zipfile
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
import dotnet_layouts  # noqa: E402
from harness import BUILD, FULL, PATIENCE, ROOT, Server, karst_json, run  # noqa: E402
from securing import Signer  # noqa: E402

DOTNET = ROOT / "client-lib/dotnet/dotnet.sh"
GUIDE = (ROOT / "docs/dotnet.md").read_text("utf-8")
PROGRAM, UNITY_SCRIPT = re.findall(r"```csharp\n(.*?)```", GUIDE, re.S)
INSTALL, PLAY = re.findall(r"```shell\n(.*?)```", GUIDE, re.S)
VERSION = re.search(r'KARST_VERSION "(.*)"', (ROOT / "core/karst_core.h").read_text())[1]
PACKAGE = BUILD / f"dist/Karst.{VERSION}.nupkg"
FACADE = ROOT / "build/unpacked/mono-devel/usr/lib/mono/4.5/Facades/netstandard.dll"
# With `--full-aot` Mono has no compiler at run time, as with IL2CPP. Compiling its own libraries
# for that takes half a minute.
RUNTIMES = ["dotnet", "mono"] + ["mono-aot"] * FULL
MONO_LIBRARIES = ("mscorlib Mono.Security System System.Configuration System.Core System.Numerics "
                  "System.Security System.Xml").split()
CHECKS = ("interop worlds layouts brushes history queries tiles faults conventions streams garbage "
          "hybrid disposal silence waiting loss finalizers threads unity").split()


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    """Runs commands as a new user, who has no package yet, and no registry to ask."""
    home = tmp_path_factory.mktemp("home")
    (home / ".nuget/NuGet").mkdir(parents=True)
    (home / ".nuget/NuGet/NuGet.Config").write_text(
        "<configuration><packageSources><clear/></packageSources></configuration>")
    (home / "karst").mkdir()
    (home / "karst/build").symlink_to(BUILD)
    variables = {**os.environ, "HOME": str(home), "DOTNET_CLI_HOME": str(home),
                 "NUGET_PACKAGES": str(home / "packages"), "KARST": str(home / "karst"),
                 "LC_ALL": "C.UTF-8"}

    def run_in(folder, script):
        result = run("bash", "-ec", f'dotnet() {{ "{DOTNET}" "$@"; }}\n{script}', cwd=folder,
                     env=variables, timeout=5 * PATIENCE)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout

    return run_in


@pytest.fixture(scope="module")
def checks(shell, tmp_path_factory):
    """Builds tests/engines/dotnet, and gives the command that runs it on each runtime."""
    folder = tmp_path_factory.mktemp("checks")
    shutil.copytree(ROOT / "tests/engines/dotnet", folder, dirs_exist_ok=True)
    (folder / "KarstTerrain.cs").write_text(UNITY_SCRIPT)
    shell(folder, 'dotnet build -o out --source "$KARST/build/dist"')
    out = folder / "out"
    (out / "Checks.deps.json").unlink()
    (out / "Checks.runtimeconfig.json").write_text(json.dumps({"runtimeOptions": {
        "rollForward": "Major",
        "framework": {"name": "Microsoft.NETCore.App", "version": "8.0.0"}}}))
    for_mono = shutil.copytree(out, folder / "mono")
    shutil.copy(FACADE, for_mono)
    aot = shutil.copytree(for_mono, folder / "aot")
    if FULL:
        for name in MONO_LIBRARIES:
            shutil.copy(f"/usr/lib/mono/4.5/{name}.dll", aot)
        shell(aot, f'for file in *.dll; do MONO_PATH={aot} mono --aot=full "$file"; done')
    return {"dotnet": f"dotnet {out}/Checks.dll", "mono": f"mono {for_mono}/Checks.dll",
            "mono-aot": f"MONO_PATH={aot} mono --full-aot {aot}/Checks.dll"}


def test_the_guide_digs_in_a_save_and_on_a_server(shell, tmp_path):
    shell(tmp_path, INSTALL)
    game = tmp_path / "game"
    (game / "Program.cs").write_text(PROGRAM)

    def dug(script):
        output = shell(game, script)
        assert re.search(r"[1-9]\d* voxels of \w+\n[1-9]\d{3,} triangles", output), output
        revision, height = re.search(r"Edit (\d) is at a height of (\S+) m", output).groups()
        return int(revision), float(height)

    revision, height = dug(PLAY)
    again = "dotnet bin/Debug/*/game.dll"
    assert revision == 1 and dug(again) == (2, pytest.approx(height - 2, abs=0.11))
    assert karst_json("world", "show", "home", "--data", game / "save")["revision"] == 2
    server = Server(tmp_path / "data")
    try:
        assert dug(f"{again} {server.address}") == (1, height)
        assert karst_json("world", "show", "home", "--server", server.address)["revision"] == 1
    finally:
        server.stop()


@pytest.mark.parametrize("runtime", RUNTIMES)
@pytest.mark.parametrize("name", CHECKS)
def test_check(name, runtime, checks, shell, tmp_path):
    if name != "hybrid":
        shell(tmp_path, f"{checks[runtime]} {name}")
        return
    signer = Signer(tmp_path / "tokens")
    token = signer.token(rights=["admin", "read", "edit", "replicate"])
    server = Server(tmp_path / "data", "--token-keys", signer.public)
    try:
        shell(tmp_path, f"{checks[runtime]} {name} {server.address} {token}")
    finally:
        server.stop()


def test_structs_enums_and_functions_are_those_of_c(checks, shell, tmp_path):
    bound = shell(tmp_path, f"{checks['dotnet']} describe").splitlines()
    assert len(bound) > 500
    assert set(bound) == set(dotnet_layouts.describe(bound, tmp_path))


def test_the_package_has_its_files_and_nothing_that_makes_code():
    with zipfile.ZipFile(PACKAGE) as package:
        names, assembly = set(package.namelist()), package.read("lib/netstandard2.1/Karst.dll")
        assert b"<dependency " not in package.read("Karst.nuspec")
    native = {"linux": "runtimes/linux-x64/native/libkarst-local.so",
              "windows": "runtimes/win-x64/native/karst-local.dll"}
    assert {name for name in names if name.startswith("runtimes/")} == {
        native[platform] for platform in os.environ.get("PLATFORMS", "linux windows").split()}
    assert {"THIRD-PARTY-NOTICES.txt", "lib/netstandard2.1/Karst.xml"} <= names
    # An assembly spells out the name of each type and method that it uses.
    assert b"SafeHandle\0" in assembly and b"GetFunctionPointerForDelegate\0" in assembly
    for name in ("Reflection.Emit Linq.Expressions CSharp.RuntimeBinder Activator MethodInfo "
                 "MakeGenericType DynamicInvoke PtrToStructure StructureToPtr").split():
        assert name.encode() + b"\0" not in assembly, name
