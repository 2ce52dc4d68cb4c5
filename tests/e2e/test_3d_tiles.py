"""A world as a tileset of 3D Tiles. tests/3d-tiles draws it in real clients."""

import gzip
import itertools
import json
import random

import numpy as np
import pytest
import zstandard

import costly
from digging import LEVEL, edit, stroke
from harness import FULL, content_of, pb, wait_until
from raw_http import Raw, request
from test_export import validated_triangles
from tilesets import VOXEL, Reader, box_of, cube_of, holds, key_of, meshes_of, near

SLICES = 'stage_seconds_count{stage="errand"}'
RIVER = b"""strates: [{archetype: custom, height: 100 * smoothstep(8, 0, y), splines: [
  {kind: river, width: 8, points: [[16, -64], [16, 64]]}]}]"""
# All of these are under a cell wide at the levels that the tileset starts with.
SPECKS = json.dumps({"strates": [{"archetype": "surface"}], "stamps": [
    {"op": "fill", "x": 5000, "y": 0, "z": 3000, "radius": 2},
    {"op": "dig", "x": 5000, "y": 0, "z": -3000, "radius": 2}]}).encode()
# Under low hills are two holes on the faces of tiles. Only fine levels have the first, and only
# coarse ones the second, since the rock that plugs it is too small for them.
POCKETS = json.dumps({"strates": [{"archetype": "custom", "height": "9*noise2(wavelength=99)-30"}],
                      "stamps": [{"x": 768, "y": 81, "z": -81, "radius": 1.2},
                                 {"x": 768, "y": 176, "z": -176, "shape": "box", "length": 4.5,
                                  "width": 1, "height": 1},
                                 *({"op": "fill", "x": x, "y": 176, "z": -176, "radius": 1.9}
                                   for x in (767, 769))]}).encode()


def url(world, query="", file="tileset.json"):
    return f"/v1/worlds/{world}/3d-tiles/{file}{query and '?'}{query}"


def region(low, high):
    return "from={},{},{}&to={},{},{}".format(*low, *high)


def world_of(server, terrain):
    name = terrain if isinstance(terrain, str) else f"layout-{len(terrain)}"
    server.link().create(name, 7, **{"preset" if name == terrain else "layout": terrain})
    return name


def keys_in(low, high, lod):
    spans = [range(a >> 5 + lod, (b - 1 >> 5 + lod) + 1) for a, b in zip(low, high)]
    return [(lod, *at) for at in itertools.product(*spans)]


def air_of(server, world, keys):
    """Tells of each tile's lattice points, by x, y and z, whether they are air."""
    tiles = server.link().tiles(world, keys, pb.PRODUCT_DENSITY)
    return {key: np.frombuffer(content_of(tile), "<i2").reshape(35, 35, 35).T[1:34, 1:34, 1:34] >= 0
            for key, tile in zip(keys, tiles)}


def ancestor(key, lod):
    return (lod, *(index >> lod - key[0] for index in key[1:]))


@pytest.mark.parametrize("terrain", [POCKETS, "surface", "tunnels"][:3 if FULL else 1],
                         ids=lambda terrain: "pockets" if terrain == POCKETS else terrain)
def test_any_mix_of_levels_has_all_ground_and_no_gap(server, terrain):
    world, low, high = world_of(server, terrain), (512, 0, -256), (1024, 256, 256 * FULL)
    listed = Reader(server).tileset(url(world, region(low, high))).meshes()
    air = air_of(server, world, [key for lod in range(4) for key in keys_in(low, high, lod)])
    assert listed.keys() <= air.keys()
    inner_skirts = spared = 0
    for key, points in air.items():
        above = [ancestor(key, lod) for lod in range(key[0] + 1, 4)]
        if points.all():
            assert key not in listed or b'"water"' in server.http("GET", listed[key].uri).body
        elif points.any():
            assert key in listed
        elif not any(each in listed and not listed[each].children for each in above):
            # This is rock that may be shown, and only its skirts hide a neighbour's air.
            cube, is_open = cube_of(key) / VOXEL, False
            for lod, axis, end in itertools.product(range(4), range(3), range(2)):
                face = cube.astype(int)
                face[:, axis] = face[end, axis]
                if face[0, axis] % (32 << lod) == 0:
                    for other in keys_in(*cube.astype(int), lod):
                        first, last = (face - np.array(other[1:]) * (32 << lod)) / (1 << lod)
                        is_open |= air[other][tuple(
                            slice(max(int(a), 0), max(int(np.ceil(b)) + 1, 0))
                            for a, b in zip(first, last))].any()
            is_border = (cube == [low, high]).any()
            assert key in listed or not (is_open or is_border), key
            inner_skirts += is_open and not is_border
            spared += key not in listed
    assert spared > 0 and (inner_skirts >= 6 or terrain != POCKETS)


@pytest.mark.parametrize("terrain, query", [
    ("surface", region((-200, -70, -50), (-60, 10, 30))),
    (RIVER, region((0, -64, -64), (64, 64, 192)) + "&simplify=0")], ids=["surface", "river"])
def test_each_mesh_lies_in_its_box_and_its_tile(server, terrain, query):
    reader, fallen = Reader(server), 0
    for key, tile in reader.tileset(url(world_of(server, terrain), query)).meshes().items():
        points = np.concatenate([points for points, _ in meshes_of(reader.get(tile.uri))])
        hull = np.array([points.min(0), points.max(0)])
        assert holds(tile.box, hull) and holds(cube_of(key)[:, :2], hull[:, :2])
        fallen += hull[0, 2] < cube_of(key)[0, 2]
        if key[0] == 0:
            assert holds(hull + [[-2 * VOXEL], [2 * VOXEL]], tile.box), "a leaf's box is tight"
    assert bool(fallen) == (terrain == RIVER), "a waterfall leaves its tile"


def distance(point, a, b, c):
    """From the nearest of these triangles."""
    normal = np.cross(b - a, c - a)
    is_over, nearest = normal.any(1), []
    for start, end in (a, b), (b, c), (c, a):
        edge, to = end - start, point - start
        is_over &= (np.cross(edge, to) * normal).sum(1) >= 0
        along = np.clip((to * edge).sum(1) / np.maximum((edge * edge).sum(1), 1e-12), 0, 1)
        nearest.append(np.linalg.norm(to - along[:, None] * edge, axis=1))
    unit = normal[is_over] / np.linalg.norm(normal[is_over], axis=1)[:, None]
    return np.concatenate([*nearest, abs(((point - a[is_over]) * unit).sum(1))]).min()


@pytest.mark.parametrize("preset", ["surface", "mountains", "canyon"][:3 if FULL else 1])
def test_geometric_errors_hold_for_the_ground_of_lod_0(server, preset):
    """Skirts are left out here, since they would make any ground within rock seem near."""
    world, chance, shares = world_of(server, preset), random.Random(1), []
    for _ in range(60 if FULL else 3):
        x, y = (chance.randrange(-8000, 8000) for _ in range(2))
        ray = {"kind": "ray", "position": [x, y, 2000], "direction": [0, 0, -1], "distance": 4000}
        hit, = server.json("POST", f"/v1/worlds/{world}/queries",
                           json.dumps({"queries": [ray]}))["answers"]
        place = np.array(hit["position"])
        listed = Reader(server, near(*place)).tileset(url(world)).meshes()
        errors = {key[0]: tile.error for key, tile in listed.items() if tile.children}
        for lod in range(1, 11):
            bounds = place.astype(int) + [[-3 << lod], [3 << lod]]
            corners = np.concatenate([points[faces] for key in keys_in(*bounds, lod) for glb in [
                server.http("GET", "/v1/worlds/{}/tiles/{}/{}/{}/{}.glb?simplify=0.125".format(
                    world, *key)).body] if glb for points, faces in meshes_of(glb)])
            shares.append(distance(place * VOXEL, *corners.transpose(1, 0, 2)) / errors[lod])
    print(preset, len(shares), np.percentile(shares, [50, 95, 99, 100]))
    assert np.percentile(shares, 95) <= 1 and max(shares) > 0.1, "they are not much too large"


def finest_at(server, world, *voxel):
    listed = Reader(server, near(*voxel)).tileset(url(world)).meshes()
    return listed.get((0, *(part >> 5 for part in voxel)))


def test_specks_that_only_fine_levels_have_are_reached(server):
    world = world_of(server, SPECKS)
    for z in 3000, -3000:
        assert server.http("GET", finest_at(server, world, 5000, 0, z).uri).headers[
            "Karst-Tile"] == "surface"


@pytest.mark.parametrize("place, op", [
    ((70016, 16, 40016), pb.OP_FILL), ((-2**30 + 16, 2**30 - 16, -9008), pb.OP_DIG)])
def test_edits_in_proven_air_and_rock_are_reached(server, place, op):
    server.link().create(f"edited-{op}", preset="surface")
    assert not finest_at(server, f"edited-{op}", *place)
    edit(server.link(), f"edited-{op}", stroke(place, 1.5, op))
    (points, _), = meshes_of(server.http("GET", finest_at(server, f"edited-{op}", *place).uri).body)
    assert np.linalg.norm(points / VOXEL - place, axis=1).min() < 2


def test_the_sky_and_the_bedrock_are_not_listed(server):
    world = world_of(server, "surface")
    for z in 4096, -8192:
        reader = Reader(server)
        root = reader.tileset(url(world, region((1024, 0, z), (2048, 1024, z + 1024))))
        assert len(reader.subtrees) == 1
        # What is left of the bedrock is the region's outside.
        assert len(root.meshes()) == len(root.children) == (8 if z < 0 else 0)


@pytest.mark.parametrize("terrain", ["surface", "volcano", "canyon", "mountains", "islands",
                                     b"{radius: 900, strates: [{archetype: surface}]}"])
def test_what_is_left_out_has_no_ground_at_any_level(server, terrain):
    world, chance, looked = world_of(server, terrain), random.Random(2), 0
    for _ in range(20 if FULL else 1):
        x, y = (chance.randrange(-1200, 1200) for _ in range(2))
        low, high = (x, y, -1024), (x + 1, y + 1, 1024)
        column = np.array([low, high]) * VOXEL
        listed = Reader(server, lambda box: (box[0] < column[1]).all() and (
            column[0] < box[1]).all()).tileset(url(world)).meshes()
        keys = [key for lod in range(6) for key in keys_in(low, high, lod) if key not in listed]
        assert all(each.all() or not each.any() for each in air_of(server, world, keys).values())
        looked += len(keys)
    assert looked > 20


def test_meshes_pass_the_validator_even_if_an_edit_has_emptied_them(server, tmp_path):
    link = server.link()
    link.create("emptied", layout=LEVEL)
    edit(link, "emptied", stroke((16, 16, 80), 4, pb.OP_FILL))
    uri = finest_at(server, "emptied", 16, 16, 80).uri
    edit(link, "emptied", stroke((16, 16, 80), 8))
    wet = server.http("GET", url(world_of(server, "surface"), file="6/0/0/-1.glb")).body
    assert b'"water"' in wet and b'"COLOR_0"' in wet
    for glb, has_triangles in (wet, True), (Reader(server).get(uri), False):
        (tmp_path / "a.glb").write_bytes(glb)
        assert bool(validated_triangles(tmp_path / "a.glb")) == has_triangles


def test_a_place_on_the_globe_has_east_north_and_up(server):
    def transform(origin):
        root = server.json("GET", url("demo", f"origin={origin}"))["root"]
        return np.array(root["transform"]).reshape(4, 4)

    assert np.allclose(transform("90,0,100"),
                       [[-1, 0, 0, 0], [0, 0, 1, 0], [0, 1, 0, 0], [0, 6378237, 0, 1]], 0, 1e-6)
    assert np.allclose(transform("0,-90")[3], [0, 0, -6356752.314, 1], 0, 1e-3)
    at, north = transform("14.2,45.8"), transform("14.2,45.80001")
    step = (north - at)[3]
    assert np.allclose(at[1], step / np.linalg.norm(step), 0, 1e-6)
    assert "transform" not in server.json("GET", url("demo", "origin=1,2", "2/0/0/0.json"))["root"]


def test_parameters_are_carried_on_and_a_client_may_repeat_them(server):
    world_id = server.json("GET", "/v1/worlds/noise")["id"]
    kept = f"simplify=0.5&min_revision=0&world_id={world_id}"
    query = f"{kept}&{region((-70, 0, 0), (70, 9, 9))}&origin=1,2"
    reader = Reader(server)
    listed = reader.tileset(url("noise", query)).meshes()
    assert all(uri.endswith(query.split("&origin")[0]) for uri in reader.subtrees[1:])
    assert all(tile.uri.endswith(f"?{kept}") for tile in listed.values())
    assert {key for key in listed if key[0] == 0} <= set(keys_in((-70, 0, 0), (70, 9, 9), 0))
    tile = listed[1, 0, 0, 0]
    assert tile.error == 1.5 * 2 * VOXEL
    same = "/v1/worlds/noise/tiles/1/0/0/0.glb?skirts=all&with=water&finish=seamless,blend&"
    assert reader.get(f"{tile.uri}&{query}") == reader.get(same + kept)
    assert reader.get(f"{reader.subtrees[1]}&{query}") == reader.get(reader.subtrees[1])


def test_the_largest_and_the_smallest_tilesets(server):
    whole = server.json("GET", url("noise"))["root"]
    assert len(whole["children"]) == 8 and box_of(whole)[1, 0] == 2**30 * VOXEL
    most = server.json("GET", url("noise", region([-129] * 3, [126] * 3)))["root"]
    assert len(most["children"]) > 64
    one, = Reader(server).tileset(url("noise", region([0] * 3, [1] * 3))).meshes().values()
    assert key_of(one.uri) == (0, 0, 0, 0)


@pytest.mark.parametrize("file, query, status, words", [
    ("tileset.json", "from=0,0,0", 400, "needs both from and to"),
    ("tileset.json", "from=0,0,0&to=9,0,9", 400, "the region is empty"),
    ("tileset.json", "from=0,0,0&to=9,9,2000000000", 400, "to"),
    ("tileset.json", "simplify=2", 400, "simplify must be"),
    ("tileset.json", "lod=1", 400, "lod"),
    ("tileset.json", "min_revision=9", 503, "revision"),
    *(("tileset.json", f"origin={bad}", 400, "origin must be")
      for bad in ["", "1", "1,", "1,2,", "1,91", "nan,0", "1,2,3,4", "1,2,1e9", "1,2x"]),
    ("26/0/0/0.json", "", 400, "level from 0 to 25"),
    ("-1/0/0/0.json", "", 400, "level from 0 to 25"),
    ("25/1/0/0.json", "", 400, "must meet"),
    ("0/2147483647/0/0.json", "", 400, "must meet"),
    ("0/1/0/0.json", "from=0,0,0&to=9,9,9", 400, "must meet"),
    ("11/0/0/0.glb", "", 400, "LOD"),
    ("0/0/x/0.json", "", 400, "y must be"),
    ("0/0/0/0.b3dm", "", 404, "must end in .json or .glb"),
])
def test_bad_requests_are_explained(server, file, query, status, words):
    error = server.json("GET", url("demo", query, file), status=status)["error"]
    assert words.lower() in error["message"].lower()


@pytest.mark.parametrize("file", ["tileset.json", "2/0/0/0.json", "0/0/0/2.glb"])
def test_caches_are_told_what_tiles_tell_them(start, file):
    server = start("--edge-seconds", 5, "--cors-origins", "http://a.example")
    link = server.link()
    link.create("level", layout=LEVEL)
    uri = url("level", region((0, 0, 64), (96, 32, 96)) * (file == "tileset.json"), file)
    first = server.http("GET", uri, Origin="http://a.example")
    tile = server.http("GET", "/v1/worlds/level/tiles/0/0/0/0.tile", Origin="http://a.example")
    for name in "Cache-Control", "Vary", "Access-Control-Allow-Origin", "Karst-Revision":
        assert first.headers[name] == tile.headers[name] is not None
    edit(link, "level", stroke((9000, 0, 0)))
    same = server.http("GET", uri, If_None_Match=first.headers["ETag"])
    assert (same.status, same.body, same.headers["Karst-Revision"]) == (304, b"", "1")
    edit(link, "level", stroke((16, 16, 80), 4, pb.OP_FILL))
    changed = server.http("GET", uri, If_None_Match=first.headers["ETag"])
    assert changed.status == 200 and changed.body != first.body
    for coding, undo in ("gzip", gzip.decompress), ("zstd", lambda packed: (
            zstandard.ZstdDecompressor().decompress(packed, max_output_size=1 << 20))):
        packed = server.http("GET", uri, Accept_Encoding=coding)
        assert packed.headers["ETag"] == "W/" + changed.headers["ETag"]
        assert packed.headers["Content-Encoding"] == coding and undo(packed.body) == changed.body


def test_a_reader_needs_a_token_for_each_part_and_learns_no_seed(start_guarded, signer):
    server, seed = start_guarded(), 987654321987
    server.link(token=signer.token(rights=["admin"])).create("secret", seed, preset="noise")
    reader = Reader(server, **signer.header(worlds=["secret"]))
    listed = reader.tileset(url("secret", region([0] * 3, [128, 32, 32]))).meshes()
    for uri in [*reader.subtrees, *(tile.uri for tile in listed.values())]:
        response = server.http("GET", uri, **reader.headers)
        assert response.headers["Cache-Control"] == "private, no-cache"
        for secret in str(seed).encode(), seed.to_bytes(8, "little"), b"noise":
            assert secret not in response.body + response.headers.as_bytes()
        assert server.http("GET", uri).status == 401
        assert server.http("GET", uri, **signer.header(worlds=["demo"])).status == 403


def test_a_costly_subtree_comes_in_slices_and_is_charged(start_guarded, signer):
    server = start_guarded("--workers", 1, "--client-work-ms", 20)
    admin = server.link(token=signer.token(rights=["admin"]))
    admin.create("roads", layout=costly.roads(16, 16, 240, 8))
    uri = "/v1/worlds/" + costly.ROUTES["3D Tiles"][0].replace("lists", "roads")
    refusal = server.http("GET", uri, **signer.header())
    assert refusal.status == 429 and b"client_work_ms" in refusal.body
    whole = Reader(server, **signer.header(rights=["admin"])).get(uri)
    # Two at once, so that each has another to give way to.
    before, hogs = server.metric(SLICES), [Raw(server.http_port) for _ in range(2)]
    for hog in hogs:
        hog.send(request(uri, "Authorization: Bearer " + signer.token(rights=["admin"])) * 2)
    for hog in hogs:
        with hog:
            assert hog.reply().body == hog.reply().body == whole
    assert server.metric(SLICES) - before > 20
    wait_until(lambda: server.metric("jobs") == server.metric("reply_bytes") == 0)
