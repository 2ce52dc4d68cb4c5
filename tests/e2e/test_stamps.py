"""The karst command reads the models and lists that a layout's stamps name."""

import re
from pathlib import Path

import numpy
import pytest
from harness import ROOT, karst, karst_json
from PIL import Image
from stamp_files import TETRAHEDRON, glb


@pytest.fixture
def layout(tmp_path: Path) -> Path:
    """The manual's example, beside its files."""
    page = (ROOT / "docs/stamps.md").read_text("utf-8")
    for name, kind in ("mine.yaml", "yaml"), ("rocks.csv", "csv"):
        (tmp_path / name).write_text(re.findall(f"```{kind}\n(.*?)```", page, re.S)[0])
    (tmp_path / "rock.glb").write_bytes(glb())
    return tmp_path / "mine.yaml"


def test_the_terrain_depends_on_the_rows_and_not_on_how_they_are_saved(layout: Path) -> None:
    table = layout.parent / "rocks.csv"
    header, *rows = table.read_text().splitlines()
    first = karst_json("layout", "check", layout)["terrain_id"]
    german = "\r\n".join([header, *reversed(rows)]).replace(",", ";").replace(".", ",")
    table.write_bytes(german.encode("utf-8-sig"))
    assert karst_json("layout", "check", layout)["terrain_id"] == first
    table.write_text("\n".join([header, *rows[1:]]))
    assert karst_json("layout", "check", layout)["terrain_id"] != first


def test_each_row_puts_the_model_on_the_ground(layout: Path) -> None:
    layout.write_text("""
        materials: [{name: red, color: "#ff0000"}]
        stamps: [{op: fill, mesh: rock.glb, list: rocks.csv, on_ground: true, material: red}]
        strates: [{archetype: custom, height: 50}]""")
    (layout.parent / "rocks.csv").write_text("x,y,yaw,scale\n-60,50,0,1\n20,-70,90,2\n")
    path = layout.parent / "map.png"
    karst_json("render", "--layout", layout, "--view", "map", "--span", 200, "--width", 200,
               "--height", 200, "-o", path)
    picture = numpy.asarray(Image.open(path)).astype(int)
    red = picture[..., 0] > 3 * picture[..., 1] + 40
    # From above, each copy is a right triangle whose legs are 32 voxels times its scale.
    for half, middle in (red[:100], (-49.3, 39.3)), (red[100:], (41.3, 51.3)):
        rows, columns = numpy.nonzero(half)
        assert (columns.mean() - 99.5, 99.5 - rows.mean()) == pytest.approx(middle, abs=2)


@pytest.mark.parametrize("name, content, cause", [
    ("rock.glb", glb(TETRAHEDRON[3:]), "'rock.glb': the mesh is not closed: 3 of its edges"),
    ("rocks.csv", b"x,y\n1,2\n3,?\n", "'rocks.csv': line 3: y must be a number"),
    ("mine.yaml", b"{stamps: [{on_ground: true}], strates: [{archetype: maze}]}",
     "in stamp 1, 'on_ground' needs a strate"),
], ids=["mesh", "list", "ground"])
def test_a_fault_names_its_cause(layout: Path, name: str, content: bytes, cause: str) -> None:
    (layout.parent / name).write_bytes(content)
    result = karst("layout", "check", layout)
    assert result.returncode != 0 and cause in result.stderr
