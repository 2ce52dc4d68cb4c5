"""A reader of 3D Tiles, which checks each tileset against the rules of the specification."""

import json
import re
from dataclasses import dataclass, field
from urllib.parse import urljoin

import numpy as np

from mesh_files import glb_meshes

VOXEL = 0.25  # Metres.
TILE_KEYS = {"boundingVolume", "geometricError", "refine", "transform", "content", "children"}


def key_of(uri):
    return tuple(map(int, re.search(r"(\d+)/(-?\d+)/(-?\d+)/(-?\d+)\.", uri).groups()))


def box_of(tile):
    """The low and the high corner, in metres."""
    box = np.array(tile["boundingVolume"]["box"], float).reshape(4, 3)
    half = np.diag(box[1:])
    assert np.array_equal(box[1:], np.diag(half)) and (half > 0).all()
    return np.array([box[0] - half, box[0] + half])


def cube_of(key):
    return (np.array([key[1:]]) + [[0], [1]]) * (32 << key[0]) * VOXEL


def holds(outer, inner):
    return (outer[0] <= inner[0]).all() and (inner[1] <= outer[1]).all()


def meshes_of(glb):
    """Yields each mesh's points, in the tileset's axes, and its triangles."""
    for translation, arrays in glb_meshes(glb):
        x, y, z = (arrays["POSITION"].astype(float) + translation).T
        yield np.stack([x, -z, y], 1), arrays["indices"].reshape(-1, 3).astype(int)


@dataclass
class Tile:
    """A link and the root that it leads to are one tile here."""
    box: np.ndarray
    error: float
    uri: str | None = None
    children: list = field(default_factory=list)

    def all(self):
        yield self
        for child in self.children:
            yield from child.all()

    def meshes(self):
        return {key_of(tile.uri): tile for tile in self.all() if tile.uri}


class Reader:
    """It follows the links whose boxes `wants` is true for, and lists those in `subtrees`."""

    def __init__(self, web, wants=lambda box: True, **headers):
        self.web, self.wants, self.headers, self.subtrees = web, wants, headers, []

    def get(self, uri):
        response = self.web.http("GET", uri, **self.headers)
        assert response.status == 200, (uri, response.body)
        return response.body

    def tileset(self, uri, parent=None):
        self.subtrees.append(uri)
        document = json.loads(self.get(uri))
        assert document.keys() == {"asset", "geometricError", "root"}
        assert document["asset"] == {"version": "1.1"} and document["root"]["refine"] == "REPLACE"
        assert document["geometricError"] >= document["root"]["geometricError"]
        return self.tile(document["root"], uri, parent)

    def tile(self, value, base, parent):
        assert value.keys() <= TILE_KEYS and value.get("children") != []
        tile = Tile(box_of(value), value["geometricError"])
        assert tile.error >= 0
        assert not parent or (holds(parent.box, tile.box) and tile.error <= parent.error), base
        uri = urljoin(base, value["content"]["uri"]) if "content" in value else ""
        if ".json" in uri:
            assert "children" not in value and uri not in self.subtrees
            return self.tileset(uri, tile) if self.wants(tile.box) else tile
        tile.uri = uri or None
        tile.children = [self.tile(child, base, tile) for child in value.get("children", [])]
        # CesiumJS would wait for ever for such a link's mesh.
        for child, given in zip(tile.children, value.get("children", [])):
            assert not tile.uri or "content" not in given or child.uri or not self.wants(child.box)
        return tile


def near(*voxel, reach=0):
    """For a Reader that goes only to the boxes around a place."""
    place = np.array(voxel) * VOXEL
    return lambda box: holds(box + [[-reach * VOXEL], [reach * VOXEL]], [place, place])
