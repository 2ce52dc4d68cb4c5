"""The .glb and .obj files, by Khronos's validator and by their geometry."""

import json
from collections import Counter

import numpy as np
import pytest
from harness import ROOT, karst_json, run

REGION = ["--from", "-64,-32,-32", "--to", "32,32,32"]


def validated_triangles(path):
    result = run("node", ROOT / "tests/tools/validate_gltf.js", path)
    assert result.returncode == 0, result.stderr
    report = json.loads(result.stdout)
    assert report["issues"]["numErrors"] == report["issues"]["numWarnings"] == 0, report
    assert "extensionsRequired" not in report["info"]
    return report["info"]["totalTriangleCount"]


@pytest.mark.parametrize("flags", [
    ["--preset", "surface", *REGION],
    ["--preset", "noise", *REGION, "--skirts", "all", "--local"],
    ["--preset", "noise", "--lod", 10, "--from", "1073741000,0,0", "--to", "1073741824,1,1"],
    ["--preset", "surface", "--from", "0,0,9000", "--to", "1,1,9001"],
], ids=["surface", "capped", "edge", "empty"])
def test_an_export_is_valid_gltf(tmp_path, flags):
    summary = karst_json("export", "--seed", 3, *flags, "-o", tmp_path / "a.glb")
    assert validated_triangles(tmp_path / "a.glb") == summary["triangles"]


def test_a_served_tile_is_valid_gltf(server, tmp_path):
    counts = []
    for query in ("", "?skirts=x-low,z-high", "?skirts=all"):
        response = server.http("GET", f"/v1/worlds/noise/tiles/0/0/0/0.glb{query}")
        assert response.headers["Content-Type"] == "model/gltf-binary"
        (tmp_path / "a.glb").write_bytes(response.body)
        counts.append(validated_triangles(tmp_path / "a.glb"))
    assert 0 < counts[0] < counts[1] < counts[2]


@pytest.mark.parametrize("name", ["a.glb", "a.obj"])
def test_a_server_and_a_seed_give_the_same_file(server, tmp_path, name):
    files = []
    for source in (["noise", "--server", server.address], ["--seed", 1, "--preset", "noise"]):
        karst_json("export", *source, *REGION, "-o", tmp_path / name)
        files.append((tmp_path / name).read_bytes())
    assert files[0] == files[1]


def test_an_obj_is_one_surface_in_metres_with_y_up(tmp_path):
    karst_json("export", "--seed", 3, "--preset", "surface", "--lod", 2, "--from", "0,0,-256",
               "--to", "256,128,256", "-o", tmp_path / "a.obj")
    lines = [line.split() for line in (tmp_path / "a.obj").read_text().splitlines() if line]
    points = np.array([line[1:4] for line in lines if line[0] == "v"], float)
    faces = [[int(w.split("/")[0]) - 1 for w in line[1:]] for line in lines if line[0] == "f"]
    assert (points.min(0)[::2].tolist(), points.max(0)[::2].tolist()) == ([0, -32], [64, 0])
    a, b, c = points[np.array(faces).T]
    assert np.cross(b - a, c - a).sum(0)[1] / 2 == pytest.approx(64 * 32), "the ground faces up"
    edges = Counter((tuple(p), tuple(q)) for p, q in zip([*a, *b, *c], [*b, *c, *a]))
    open_ends = [p for p, q in edges if (q, p) not in edges]
    assert all(x in (0, 64) or z in (0, -32) for x, _, z in open_ends)
