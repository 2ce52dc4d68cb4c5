"""Makes Godot projects from the zips of `make godot`, and runs the engine on them."""

import os
import re
import shutil
import signal
import subprocess
import threading
import zipfile
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
SCENARIOS = ROOT / "tests/engines/godot"
CACHE = ROOT / "build/godot/cache"  # The editor takes seconds to make its help and its shaders.
GODOT = os.environ.get("GODOT") or str(ROOT / "build/unpacked/godot/godot")
PATIENCE = 180  # Seconds after which the engine is taken to hang, as it does after a script error.
# The engine says these with no add-on too, the last when it steps as fast as it can.
NOISE = re.compile(r"V-Sync|Scan thread aborted|Jolt Physics job system")


def find_zip(build: Path, name: str) -> Path:
    version = re.findall(r'KARST_VERSION "(.*)"', (ROOT / "core/karst_core.h").read_text())[0]
    return build / f"dist/{name}-{version}.zip"


class Engine:
    """One run of Godot, or of an exported game."""

    def __init__(self, command: list[object], environment: dict[str, str]) -> None:
        self.process = subprocess.Popen(
            [str(word) for word in command], env=environment, text=True, stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT, start_new_session=True)
        self.watchdog = threading.Timer(PATIENCE, os.killpg, (self.process.pid, signal.SIGKILL))
        self.watchdog.daemon = True
        self.watchdog.start()
        self.output = ""

    def read_until(self, word: str | None) -> None:
        """With None it reads to the end."""
        for line in self.process.stdout or []:
            self.output += line
            if "Parse Error" in line:
                self.watchdog.function(*self.watchdog.args)
            if line.strip() == word:
                return
        assert word is None, self.output

    def finish(self, allowed: str | None = None, passes: bool = True) -> str:
        """Returns the output, which may have no error or warning but those that match `allowed`."""
        self.read_until(None)
        self.process.communicate()
        self.watchdog.cancel()
        faults = [line for line in self.output.splitlines()
                  if re.search("ERROR|WARNING|FAILED", line) and not NOISE.search(line)
                  and not (allowed and re.search(allowed, line))]
        assert self.process.returncode == 0 and not faults, self.output
        assert not passes or "PASSED" in self.output, self.output
        return self.output


class Project:
    def __init__(self, folder: Path, archive: Path, settings: str = "config_version=5\n") -> None:
        """`settings` are those of project.godot, unless the archive has its own."""
        self.folder = folder / "project"
        self.home = folder / "home"
        shutil.copytree(SCENARIOS, self.folder)
        (self.folder / "project.godot").write_text(settings)
        with zipfile.ZipFile(archive) as unpacked:
            unpacked.extractall(self.folder)
        # Without this list, the engine crashes as it quits from a first import with any extension.
        (self.folder / ".godot").mkdir()
        (self.folder / ".godot/extension_list.cfg").write_text(
            "res://addons/karst/karst.gdextension\n")
        self.start("--import", "--quiet").finish(passes=False)

    def choose_physics(self, engine: str) -> None:
        (self.folder / "override.cfg").write_text(f'[physics]\n3d/physics_engine="{engine}"\n')

    def start(self, *arguments: object, window: str | None = None,
              program: Path | None = None) -> Engine:
        """With a `window` such as "640x360" it draws, under Xvfb."""
        engine: list[object] = [program] if program else [GODOT, "--path", self.folder]
        command = [*engine, "--headless"]
        if window:
            command = ["xvfb-run", "-a", "-s", f"-screen 0 {window}x24", *engine, "--resolution",
                       window, "--audio-driver", "Dummy", "--rendering-method", "gl_compatibility"]
        homes = {"XDG_DATA_HOME": self.home, "XDG_CONFIG_HOME": self.home, "XDG_CACHE_HOME": CACHE}
        return Engine([*command, *arguments],
                      os.environ | {name: str(path) for name, path in homes.items()})

    def begin(self, scenario: str, *flags: object, window: str | None = None,
              **given: object) -> Engine:
        """`scenario` is FILE.METHOD, of the folder SCENARIOS."""
        script, method = scenario.split(".")
        words = [f"{key}={value}" for key, value in given.items()]
        return self.start(*flags, "--script", f"{script}.gd", "--", method, *words, window=window)

    def play(self, scenario: str, *flags: object, allowed: str | None = None, **given: Any) -> str:
        return self.begin(scenario, *flags, **given).finish(allowed)
