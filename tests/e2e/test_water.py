"""Tiles carry the surface of their water, and queries answer its level."""

import json
import struct

import pytest
from bundles import GROUND, PROPS, WATER, parts_of, squares_of
from digging import UNIT, edit, stroke
from harness import content_of, karst, karst_json, pb
from test_export import validated_triangles
from watching import Watcher, camera

# The land falls along x from z = 40 to a sea bed at -80, and has a lake around x = -300.
COAST = b"""{endless: true, fields: {bowl: 'smoothstep(60, 20, length(x + 300, y))'}, strates: [{
  archetype: custom, water: 5.5, height: 'clamp(-x / 2, -80, 40) - 15 * bowl',
  waters: [{level: 35, mask: 'length(x + 300, y) < 80'}],
  props: [{name: oak, water: either, spacing: 8}]}]}"""
# The ground is level at z = 0, and all that lies under z = -25.6 is wet.
MARSH = b"""{top: 128, strates: [{archetype: surface, elevation: 0, mountains: 0, detail: 0,
  water: 0.4, landing: 0}]}"""
SHORE, OPEN_SEA, LAKE, LAND, SKY = (0, -1, 0, 0), (0, 9, 0, 0), (0, -10, 0, 1), (0, -5, 0, 1), \
    (0, 9, 0, 2)


@pytest.fixture(name="link")
def link_to_the_coast(server):
    link = server.link(protocol=2)
    assert link.create("coast", layout=COAST).strates[0].water_by_columns
    return link


def bundles(link, world, keys, options=pb.WITH_WATER):
    return link.tiles(world, keys, pb.PRODUCT_BUNDLE, options=options)


def water_in(tile):
    """It gives the cells that have a square, and the one level in voxels."""
    parts = parts_of(content_of(tile)) if tile.hash else {}
    if WATER not in parts:
        return None
    squares, level = squares_of(parts[WATER])
    return squares, (32 * tile.z + struct.unpack("<h", level)[0] / UNIT) * 2 ** tile.lod


def test_a_bundle_has_the_packed_tile_and_only_the_parts_that_it_is_asked_for(link):
    keys = [SHORE, OPEN_SEA, LAKE, LAND, SKY]
    packed, wet = link.tiles("coast", keys), bundles(link, "coast", keys)
    assert [parts_of(content_of(tile))[GROUND] for tile in wet] == list(map(content_of, packed))
    shore, sea, lake, land, sky = map(water_in, wet)
    assert {cell % 32 for cell in shore[0]} == set(range(21, 32)) and shore[1] == 5.5
    assert sea == (set(range(1024)), 5.5) and lake[1] == 35 and land is sky is None
    assert [packed[1].state, wet[1].state, wet[4].state] == [
        pb.TILE_AIR, pb.TILE_SURFACE, pb.TILE_AIR]
    props, both = (parts_of(content_of(bundles(link, "coast", [SHORE], options)[0]))
                   for options in (pb.WITH_PROPS, pb.WITH_PROPS | pb.WITH_WATER))
    assert props.keys() == {GROUND, PROPS}
    assert both == {**props, **parts_of(content_of(wet[0]))}


def test_options_that_do_not_fit_are_refused(link, server):
    for product, options in (pb.PRODUCT_PACKED, pb.WITH_WATER), (pb.PRODUCT_BUNDLE, 1 << 17):
        error = link.until_end(link.ask("coast", [SHORE], product, options=options))[-1].error
        assert error.code == pb.ERROR_UNSUPPORTED and str(options) in error.message
    for options, word in (1 << 17, "options"), (pb.WITH_PROPS, "prop_lods"):
        assert word in link.call(open_view=pb.OpenView(
            world="coast", camera=camera(), options=options)).error.message
    for end in "tile?with=lava", "tile?with=water,", "glb?with=props", "brick?with=water":
        path = f"/v1/worlds/coast/tiles/0/0/0/0.{end}"
        assert "takes water" in str(server.json("GET", path, status=400))


def test_http_and_exports_have_the_water(link, server, tmp_path):
    path, file = "/v1/worlds/coast/tiles/0/9/0/0", tmp_path / "a.glb"
    assert server.http("GET", f"{path}.tile?with=water").body == content_of(
        bundles(link, "coast", [OPEN_SEA])[0])
    assert server.http("GET", f"{path}.glb").status == 204
    glb = server.http("GET", f"{path}.glb?with=water").body
    file.write_bytes(glb)
    assert validated_triangles(file) == 2
    document = json.loads(glb[20:20 + struct.unpack_from("<I", glb, 12)[0]])
    node, = document["nodes"]
    primitive, = document["meshes"][node["mesh"]]["primitives"]
    heights = document["accessors"][primitive["attributes"]["POSITION"]]
    assert node["translation"][1] + heights["min"][1] == 5.5 / 4
    assert document["materials"][primitive["material"]]["alphaMode"] == "BLEND"

    words = ["export", "coast", "--server", server.address, "--from", "-32,0,-32", "--to",
             "64,32,32", "-o"]
    dry = karst_json(*words, file)["triangles"]
    assert karst_json(*words, file, "--water")["triangles"] == validated_triangles(file) == dry + 6
    assert ".glb" in karst(*words, tmp_path / "a.obj", "--water").stderr


def test_a_view_shows_open_water_at_every_lod_if_it_asks(link, server):
    eye = camera((600, 0, 20))
    wet = Watcher(server.link(protocol=2), "coast", camera=eye, options=pb.WITH_WATER)
    dry = Watcher(server.link(protocol=2), "coast", camera=eye)
    wet.settle(), dry.settle()
    at_sea = {key: tile for key, tile in wet.tiles.items()
              if key[1] > 0 and key[3] == 0 and key[0] < 10}
    assert len({key[0] for key in at_sea}) > 3
    assert all(water_in(tile) == (set(range(1024)), 5.5) for tile in at_sea.values())
    assert not any(dry.tiles[key].hash for key in at_sea)
    dry.check_content(link, "coast")
    wet.check_seams()


def test_a_view_shows_water_in_a_pit_that_is_dug_down_to_it(server):
    link = server.link(protocol=2)
    assert not link.create("marsh", layout=MARSH).strates[0].water_by_columns
    watcher = Watcher(server.link(protocol=2), "marsh", camera=camera((16, 16, 8)),
                      options=pb.WITH_WATER)
    watcher.settle()
    assert water_in(watcher.tiles[0, 0, 0, -1]) is None
    edit(link, "marsh", stroke((16, 16, -25), 8))
    watcher.settle(lambda batch: batch.revision == 1)
    squares, level = water_in(watcher.tiles[0, 0, 0, -1])
    assert 200 < len(squares) < 260 and level == pytest.approx(-25.6, abs=0.01)


def test_queries_answer_the_level_of_the_water_over_them(link, server):
    link.call(fork_world=pb.ForkWorld(name="pits", source="coast"))
    edit(link, "pits", stroke((-40, 0, 5), 20), stroke((300, 0, -85), 12))
    levels = {(300, 0, 0): 5.5, (300, 0, 6): None, (-300, 0, 30): 35, (-40, 0, -5): None,
              (300, 0, -92): 5.5}
    answers = link.call(run_queries=pb.RunQueries(world="pits", queries=[
        pb.Query(kind=pb.QUERY_POINT, x=x * UNIT, y=y * UNIT, z=z * UNIT)
        for x, y, z in levels])).answers.answers
    assert not any(answer.hit for answer in answers)
    assert [answer.water_level / UNIT if answer.HasField("water_level") else None
            for answer in answers] == list(levels.values())
    body = json.dumps({"queries": [{"kind": "point", "position": at} for at in levels]})
    answers = server.json("POST", "/v1/worlds/pits/queries", body)["answers"]
    assert [answer["water_level"] for answer in answers] == list(levels.values())
    assert server.json("GET", "/v1/worlds/pits")["strates"][0]["water_by_columns"]
