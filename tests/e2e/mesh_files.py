"""Readers of the .glb and .obj files that Karst writes, and a check of their triangles."""

import json

import numpy as np

COMPONENTS = {5121: "u1", 5123: "<u2", 5125: "<u4", 5126: "<f4"}
WIDTHS = {"SCALAR": 1, "VEC3": 3, "VEC4": 4}


def glb_meshes(file):
    """Yields each mesh's translation within its parent, and its arrays by name."""
    data = file if isinstance(file, bytes) else file.read_bytes()
    end = 20 + int.from_bytes(data[12:16], "little")
    document = json.loads(data[20:end])

    def array(index):
        accessor = document["accessors"][index]
        view = document["bufferViews"][accessor["bufferView"]]
        kind, width = np.dtype(COMPONENTS[accessor["componentType"]]), WIDTHS[accessor["type"]]
        start = end + 8 + view["byteOffset"] + accessor["byteOffset"]
        strides = view.get("byteStride", width * kind.itemsize), kind.itemsize
        return np.ndarray((accessor["count"], width), kind, data, start, strides)

    for node in document.get("nodes", []):
        for part in document["meshes"][node["mesh"]]["primitives"] if "mesh" in node else []:
            named = {**part["attributes"], "indices": part["indices"]}
            yield node["translation"], {name: array(index) for name, index in named.items()}


def read_glb(path):
    """The positions and the triangles of all meshes."""
    points, faces = [], []
    for translation, arrays in glb_meshes(path):
        faces.append(arrays["indices"].reshape(-1, 3).astype(int) + sum(map(len, points)))
        points.append(arrays["POSITION"].astype(float) + translation)
    return np.concatenate(points), np.concatenate(faces)


def read_obj(path):
    lines = [line.split() for line in path.read_text().splitlines() if line]
    faces = [[int(w.split("/")[0]) - 1 for w in line[1:]] for line in lines if line[0] == "f"]
    return np.array([line[1:4] for line in lines if line[0] == "v"], float), np.array(faces)


def expect_solid(points, faces):
    """Each edge runs once each way, each vertex has one fan, and the triangles face outward."""
    starts, ends = faces.ravel(), np.roll(faces, -1, 1).ravel()
    edges, backs = starts * len(points) + ends, ends * len(points) + starts
    order = np.argsort(edges)
    assert np.diff(edges[order]).all(), "no edge is drawn twice"
    assert np.array_equal(edges[order], np.sort(backs)), "each edge has a partner"
    twins = order[np.searchsorted(edges[order], backs)]
    turns, fans = twins - twins % 3 + (twins + 1) % 3, np.arange(len(edges))
    for _ in range(10):
        fans, turns = np.minimum(fans, fans[turns]), turns[turns]
    assert len(np.unique(fans)) == len(points), "each vertex has one fan"
    a, b, c = (points - points[0])[faces.T]
    assert np.cross(b - a, c - a).any(1).all() and (np.cross(a, b) * c).sum() > 0
