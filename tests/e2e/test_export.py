"""The .glb and .obj files, by Khronos's validator and by their geometry."""

import json
from collections import Counter

import numpy as np
import pytest
from harness import FULL, ROOT, karst, karst_json, run
from mesh_files import expect_solid, glb_meshes, read_glb, read_obj

REGION = ["--from", "-64,-32,-32", "--to", "32,32,32"]
PRESETS = ["canyon", "crystal", "depths", "maze", "mountains", "noise", "shafts", "volcano"]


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
    points, faces = read_obj(tmp_path / "a.obj")
    assert (points.min(0)[::2].tolist(), points.max(0)[::2].tolist()) == ([0, -32], [64, 0])
    a, b, c = points[faces.T]
    assert np.cross(b - a, c - a).sum(0)[1] / 2 == pytest.approx(64 * 32), "the ground faces up"
    edges = Counter((tuple(p), tuple(q)) for p, q in zip([*a, *b, *c], [*b, *c, *a]))
    open_ends = [p for p, q in edges if (q, p) not in edges]
    assert all(x in (0, 64) or z in (0, -32) for x, _, z in open_ends)


@pytest.mark.parametrize("name, flags", [
    ("a.glb", []),
    ("a.glb", ["--simplify", 0.125, "--blend", "--seamless"]),
    ("a.glb", ["--simplify", 0.5, "--weld"]),
    ("a.obj", []),
    ("a.obj", ["--simplify", 1]),
], ids=["glb", "finished", "welded", "obj", "simplified-obj"])
def test_a_capped_export_is_closed_and_manifold(start, tmp_path, name, flags):
    server = start()
    server.link().create("dug", preset="tunnels")
    rng = np.random.default_rng(17)
    # Boxes on whole voxels, and spheres about the corners of tiles, are the hardest to cap.
    strokes = [{"op": op, "center": (16 * rng.integers(-2, 3, 3)).tolist(), **shape}
               for op in ("dig", "fill") * 4
               for shape in ({"shape": "box", "size": [8, 16, 2]}, {"radius": 7})]
    for stroke in strokes:
        stroke |= {"material": "rock"} if stroke["op"] == "fill" else {}
    server.json("POST", "/v1/worlds/dug/edits", json.dumps({"strokes": strokes}))
    cases = [
        ["--seed", 7, "--preset", "surface", "--from", "-64,-64,-96", "--to", "64,64,160"],
        ["dug", "--server", server.address, "--from", "-32,-32,-32", "--to", "32,32,32"],
    ]
    for preset in PRESETS if FULL else rng.permutation(PRESETS)[:2]:
        lod = rng.integers(4)
        corner = rng.integers(-200, 200, 3) * [1, 1, 0] - 32 << lod
        cases.append(["--seed", 2, "--preset", preset, "--lod", lod,
                      "--from", ",".join(map(str, corner)),
                      "--to", ",".join(map(str, corner + (60 << lod)))])
    for case in cases:
        summary = karst_json("export", *case, *flags, "--skirts", "all", "-o", tmp_path / name)
        points, faces = (read_obj if name == "a.obj" else read_glb)(tmp_path / name)
        assert len(faces) == summary["triangles"] > 0 and len(points) == summary["vertices"]
        places, numbers = np.unique(points, axis=0, return_inverse=True)
        if name == "a.obj" or "--weld" in flags:
            assert len(places) == len(points), "each place is one vertex"
        expect_solid(places, numbers.ravel()[faces])
    if name == "a.glb":
        assert validated_triangles(tmp_path / name) == len(faces)


def test_a_served_tile_is_finished_as_asked(server, tmp_path):
    path, tile = "/v1/worlds/demo/tiles/3/0/0/0.glb?skirts=all", tmp_path / "a.glb"
    plain = server.http("GET", path).body
    queries = ["finish=seamless", "finish=closed", "simplify=0.125", "simplify=0.25",
               "finish=seamless,blend&simplify=0.125"]
    bodies = [server.http("GET", f"{path}&{query}").body for query in queries]
    assert len({plain, *bodies}) == 1 + len(queries), "each has its own place in the cache"
    assert b"_MATERIAL" not in plain and server.http("GET", f"{path}&simplify=0").body == plain
    karst_json("tile", "demo", 3, 0, 0, 0, "--server", server.address, "--skirts", "all",
               "--seamless", "--blend", "--simplify", 0.125, "-o", tile)
    assert tile.read_bytes() == bodies[-1] and validated_triangles(tile) > 0
    karst_json("tile", "demo", 3, 0, 0, 0, "--server", server.address, "--skirts", "all",
               "--closed", "-o", tmp_path / "closed.glb")
    assert (tmp_path / "closed.glb").read_bytes() == bodies[1]
    (_, arrays), = glb_meshes(tile)
    ids, weights = arrays["_MATERIAL_IDS"], arrays["_MATERIAL_WEIGHTS"]
    assert (weights.sum(1) == 255).all() and (weights.max(1) < 255).any() and ids[weights > 0].all()
    corners = ids[arrays["indices"].reshape(-1, 3)]
    assert (corners == corners[:, :1]).all()


def test_the_route_refuses_a_finished_tile_that_is_too_large(server):
    materials = "slate snow coal sand iron gold copper moss basalt limestone clay gravel".split()
    paints = ", ".join(
        f"{{modifier: paint, material: {name}, mask: 'noise3({2 + i / 5}) > 0.2'}}"
        for i, name in enumerate(materials))
    layout = f"strates: [{{archetype: custom, density: 8 * noise3(2), modifiers: [{paints}]}}]"
    server.link().create("grit", layout=layout.encode())
    path = "/v1/worlds/grit/tiles/0/0/0/0.glb?skirts=all"
    assert server.http("GET", f"{path}&simplify=1").status == 200
    response = server.http("GET", f"{path}&finish=blend")
    assert response.status == 413 and b"6 MiB" in response.body


@pytest.mark.parametrize("query, cause", [
    (".glb?simplify=1.01", "from 0 to 1 cell"),
    (".glb?simplify=-0.1", "from 0 to 1 cell"),
    (".glb?simplify=fine", "'fine'"),
    (".glb?finish=blend,", "seamless, blend and closed"),
    (".tile?simplify=0.1", "only a .glb"),
])
def test_the_route_names_a_bad_finish(server, query, cause):
    response = server.http("GET", f"/v1/worlds/demo/tiles/0/0/0/0{query}")
    assert response.status == 400 and cause in response.body.decode()


@pytest.mark.parametrize("words, name, cause", [
    (["export", "--simplify", 2], "a.glb", "from 0 to 1 cell"),
    (["export", "--blend"], "a.obj", "needs a .glb"),
    (["export", "--weld", "--water"], "a.glb", "single mesh"),
    (["tile", 0, 0, 0, 0, "--simplify", 0.1], "a.tile", "--simplify is for .glb and .obj"),
])
def test_a_bad_finish_leaves_no_file(tmp_path, words, name, cause):
    result = karst(*words, "--seed", 1, "-o", tmp_path / name)
    assert result.returncode != 0 and cause in result.stderr
    assert not list(tmp_path.iterdir())
