"""Makes Godot projects from the zips of `make godot`, and runs the engine on them."""

import os
import re
import shutil
import subprocess
import threading
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SCENARIOS = ROOT / "tests/engines/godot"
CACHE = ROOT / "build/godot/cache"  # The editor takes seconds to make its help and its shaders.
GODOT = os.environ.get("GODOT") or str(ROOT / "build/unpacked/godot/godot")
PATIENCE = 45  # Seconds after which the engine is taken to hang, as it does after a script error.
# The engine says these of itself, with no add-on.
NOISE = re.compile(r"V-Sync|ALSA|All audio drivers failed|Scan thread aborted")


class Project:
    def __init__(self, folder, archive, settings=""):
        self.folder = folder / "project"
        self.home = folder / "home"
        with zipfile.ZipFile(archive) as unpacked:
            unpacked.extractall(self.folder)
        shutil.copytree(SCENARIOS, self.folder, dirs_exist_ok=True)
        with open(self.folder / "project.godot", "a") as file:
            file.write(settings or ("" if file.tell() else "config_version=5\n"))
        # Without this list, the engine crashes as it quits from a first import with any extension.
        (self.folder / ".godot").mkdir()
        (self.folder / ".godot/extension_list.cfg").write_text(
            "res://addons/karst/karst.gdextension\n")
        self.finish(self.start("--import", "--quiet"), passes=False)

    def start(self, *arguments, window=None, program=None):
        """With a `window` such as "640x360" it draws, under Xvfb."""
        engine = [program] if program else [GODOT, "--path", self.folder]
        command = [*engine, "--headless"]
        if window:
            command = ["xvfb-run", "-a", "-s", f"-screen 0 {window}x24", *engine, "--resolution",
                       window, "--audio-driver", "Dummy", "--rendering-method", "gl_compatibility"]
        homes = {f"XDG_{kind}_HOME": str(self.home) for kind in ("DATA", "CONFIG")}
        homes["XDG_CACHE_HOME"] = str(CACHE)
        process = subprocess.Popen(
            [str(word) for word in [*command, *arguments]], env=os.environ | homes, text=True,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, start_new_session=True)
        process.watchdog = threading.Timer(PATIENCE, os.killpg, (process.pid, 9))
        process.watchdog.daemon = True
        process.watchdog.start()
        return process

    @staticmethod
    def finish(process, allowed=None, passes=True):
        """Returns the output, which may have no error or warning but those that match `allowed`."""
        output = process.stdout.read()
        process.communicate()
        process.watchdog.cancel()
        faults = [line for line in output.splitlines() if re.search("ERROR|WARNING|FAILED", line)
                  and not NOISE.search(line) and not (allowed and re.search(allowed, line))]
        assert process.returncode == 0 and not faults, output
        assert not passes or "PASSED" in output, output
        return output

    def begin(self, scenario, *flags, window=None, **given):
        """`scenario` is FILE.METHOD, of the folder SCENARIOS."""
        script, method = scenario.split(".")
        words = [f"{key}={value}" for key, value in given.items()]
        return self.start(*flags, "--script", f"{script}.gd", "--", method, *words, window=window)

    def play(self, scenario, *flags, allowed=None, **given):
        return self.finish(self.begin(scenario, *flags, **given), allowed)
