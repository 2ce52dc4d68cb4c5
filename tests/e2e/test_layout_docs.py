"""docs/layouts.md agrees with the parameter tables and with the reader."""

import os
import re
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("KARST_BUILD", "build")
PAGE = (ROOT / "docs/layouts.md").read_text("utf-8")


def test_the_tables_are_current():
    tables = subprocess.check_output([BUILD / "tests/tools/layout_reference"], text=True)
    written = PAGE.split("<!-- begin generated -->\n")[1].split("<!-- end generated -->")[0]
    assert written == tables, "run `make docs`"


def test_every_preset_file_is_listed():
    files = {path.stem for path in (ROOT / "proto/presets").glob("*.yaml")}
    section = PAGE.split("## Presets")[1].split("##")[0]
    assert set(re.findall(r"^\| `(.+?)` \|", section, re.M)) == files


def test_the_example_is_a_valid_layout(tmp_path):
    (example,) = re.findall(r"```yaml\n(.*?)```", PAGE, re.S)
    path = tmp_path / "example.yaml"
    path.write_text(example)
    subprocess.run([BUILD / "karst", "layout", "check", path], check=True)
