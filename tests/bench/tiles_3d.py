"""The rows about 3D Tiles."""

import json
from statistics import median
from typing import Any, Iterator
from urllib.parse import urljoin

import zstandard

import servers
from groups import Bench, group
from measure import Row, require

PLACE, REACH = (175, 75, 0), 20  # In metres. The subtrees within reach of that place are fetched.


def content(server: servers.Server, uri: str) -> bytes:
    """An empty mesh is the one reply that is not compressed."""
    body = server.http("GET", uri)
    return body if body.startswith(b"glTF") else bytes(
        zstandard.ZstdDecompressor().decompressobj().decompress(body))


def uris_near(tile: Any, base: str) -> Iterator[str]:
    box = tile["boundingVolume"]["box"]
    if all(abs(box[axis] - PLACE[axis]) <= box[3 + 4 * axis] + REACH for axis in range(3)):
        if "content" in tile:
            yield urljoin(base, tile["content"]["uri"])
        for child in tile.get("children", []):
            yield from uris_near(child, base)


def milliseconds(server: servers.Server, uris: list[str]) -> float:
    """Of the server's CPU, for each. No subtree is cached, so all are cold."""
    costs = []
    for _ in range(5):
        start = server.cpu_seconds()
        for uri in uris:
            server.http("GET", uri)
        costs.append((server.cpu_seconds() - start) * 1000 / len(uris))
    return median(costs)


@group
def tiles_3d(bench: Bench) -> Iterator[Row]:
    with servers.karstd(bench.build, one_cpu=True) as server:
        for preset in "surface", "depths":
            server.http("PUT", f"/v1/worlds/{preset}?seed=7&preset={preset}")
            subtrees = [f"/v1/worlds/{preset}/3d-tiles/tileset.json"]
            meshes: list[str] = []
            for subtree in subtrees:
                for uri in uris_near(json.loads(content(server, subtree))["root"], subtree):
                    (subtrees if uri.endswith(".json") else meshes).append(uri)
            with_meshes = [uri for uri in subtrees[1:] if int(uri.split("/")[-4]) <= 10]
            require(len(meshes) > 20, "the tileset lists too few meshes")
            yield Row(f"`{preset}`: tileset.json", "ms", milliseconds(server, subtrees[:1] * 100))
            yield Row(f"`{preset}`: a cold subtree", "ms", milliseconds(server, with_meshes))
            # A solid tile is listed for its skirts, and has no surface.
            plain = (uri.replace("/3d-tiles/", "/tiles/") + "?with=water" for uri in meshes)
            solid = sum(not server.http("GET", uri) for uri in plain)
            empty = sum(b'"meshes"' not in content(server, uri) for uri in meshes)
            for name, count in ("are empty", empty), ("have only skirts", solid - empty):
                yield Row(f"`{preset}`: listed meshes that {name}", "%", 100 * count / len(meshes))
