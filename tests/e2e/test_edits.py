"""Edits on a server that keeps running: what they yield, and what reads then see."""

import itertools
import json
import math
import random

import pytest

from digging import UNIT, any_stroke, edit, edit_all, head, history, removed, stroke, try_edit
from harness import cube, karst, karst_json, pb

pytestmark = [pytest.mark.any_store, pytest.mark.local_too]

ROCK = (0, 0, -5000)
SKY = (0, 0, 5000)
names = (f"w{number}" for number in itertools.count())


@pytest.fixture
def link(server):
    return server.link()


@pytest.fixture
def world(link):
    return link.create(next(names), preset="surface").name


def test_a_dig_tells_its_box_and_volume(link, world):
    record = edit(link, world, stroke(ROCK, 10), actor="ana", id="one")
    assert (record.revision, record.actor, record.id) == (1, "ana", "one")
    assert removed(record) == pytest.approx(4 / 3 * math.pi * 1000, rel=0.02)
    assert -12 <= record.changed.low_x <= -10 and 10 <= record.changed.high_x <= 12
    assert head(link, world) == (1, record.digest, record.chain)
    assert history(link, world) == [record]


def test_two_who_dig_one_spot_are_paid_once(server, link, world):
    whole = removed(edit(link, world, stroke(ROCK), dry_run=True))
    assert whole > 200 and head(link, world)[0] == 0
    diggers = [server.link() for _ in range(8)]
    for digger in diggers:
        digger.send(edit=pb.Edit(world=world, strokes=[stroke(ROCK)]))
    assert sorted(removed(each.receive().edited.record) for each in diggers) == [0] * 7 + [whole]


def test_a_retry_applies_once_and_a_reused_id_is_an_error(link, world):
    first = edit(link, world, stroke(ROCK), id="swing")
    edit(link, world, stroke(ROCK, op=pb.OP_RESTORE))
    again = try_edit(link, world, stroke(ROCK), id="swing", expected_revision=0).edited
    assert again.repeated and again.record == first
    assert try_edit(link, world, stroke(ROCK, 5), id="swing").error.code == pb.ERROR_ID_REUSED
    assert head(link, world)[0] == 2


def test_an_expected_revision_guards_an_edit(link, world):
    edit(link, world, stroke(ROCK), expected_revision=0)
    assert try_edit(link, world, stroke(SKY), expected_revision=0).error.code == pb.ERROR_CONFLICT
    assert try_edit(link, world, stroke(SKY), world_id=bytes(16)).error.code == pb.ERROR_DIVERGED


@pytest.mark.parametrize("bad, code, words", [
    (stroke(ROCK, 0), pb.ERROR_BAD_REQUEST, "radius"),
    (stroke(ROCK, op=9), pb.ERROR_BAD_REQUEST, "op"),
    (stroke(ROCK, op=pb.OP_FILL, material=200), pb.ERROR_BAD_REQUEST, "material"),
    (stroke((2**30 + 9, 0, 0)), pb.ERROR_OUT_OF_RANGE, "world"),
    (stroke(ROCK, 100), pb.ERROR_TOO_LARGE, "limit"),
    (stroke((0, 0, 0), 30, shape=pb.SHAPE_CAPSULE, end_x=1000 * UNIT), pb.ERROR_TOO_LARGE, "limit"),
])
def test_one_bad_stroke_refuses_the_batch(link, world, bad, code, words):
    error = try_edit(link, world, stroke(ROCK), bad).error
    assert error.code == code and words in error.message
    assert head(link, world)[0] == 0


def test_a_sphere_of_radius_64_is_admitted_and_shows_at_coarse_lods(link, world):
    keys = [(lod, 0, 0, SKY[2] >> (5 + lod)) for lod in range(1, 6)]
    edit(link, world, stroke((40, 40, SKY[2]), 64, pb.OP_FILL))
    assert {tile.state for tile in link.tiles(world, keys)} == {pb.TILE_SURFACE}


@pytest.mark.parametrize("at", [(0, 0, 0), (32, 5, -5), (-32, -32, 7), (-33.5, 63.9, -32)])
def test_no_cached_neighbour_stays_stale(start, at):
    cached = start().link()
    fresh = start("--memory-cache-mb", 0, "--disk-cache-mb", 0, data="other").link()
    keys = [key for lod in range(4) for key in cube(4, lod)]
    for each in cached, fresh:
        each.create("w", preset="noise")
    for product in pb.PRODUCT_PACKED, pb.PRODUCT_DENSITY:
        before = cached.hashes("w", keys, product)
        change = stroke(at, 6, pb.OP_DIG if product == pb.PRODUCT_PACKED else pb.OP_FILL)
        for each in cached, fresh:
            edit(each, "w", change, stroke((at[0] + 7, *at[1:]), 3, pb.OP_FILL))
        after = cached.tiles("w", keys, product)
        assert [tile.hash for tile in after] == fresh.hashes("w", keys, product) != before
        assert {tile.revision for tile in after} == {head(cached, "w")[0]}


def test_a_far_edit_leaves_a_tile_and_its_cache_entry_alone(start):
    server = start()
    link = server.link()
    edit(link, "demo", stroke((10, 10, 0)))
    before = link.hashes("demo", cube(2))
    made = server.metric("tiles_generated_total")
    edit(link, "demo", stroke((900, 0, -5), 20))
    assert link.hashes("demo", cube(2)) == before
    assert server.metric("tiles_generated_total") == made


def test_reads_during_a_burst_never_go_back(server, link, world):
    chance, reader, seen = random.Random(1), server.link(), []
    for _ in range(60):
        sent = link.send(edit=pb.Edit(world=world, strokes=[any_stroke(chance, 10)]))
        seen.append(reader.tiles(world, [(0, 0, 0, 0)])[0])
        assert link.receive().id == sent
    assert all(tile.revision in (i, i + 1) for i, tile in enumerate(seen))
    for tile in seen[::12]:
        copy = link.call(fork_world=pb.ForkWorld(
            name=next(names), source=world, revision=tile.revision)).world
        assert link.hashes(copy.name, [(0, 0, 0, 0)]) == [tile.hash]


@pytest.mark.karstd_only
def test_queries_and_props_see_edits(server, link, world):
    path = f"/v1/worlds/{world}"
    props = f"{path}/props?from=0,0,-200&to=96,96,200"
    prop = server.json("GET", props)["props"][0]
    edit(link, world, stroke(prop["position"], 5), stroke(ROCK, 10))
    assert prop not in server.json("GET", props)["props"]
    ray = {"kind": "ray", "position": ROCK, "direction": [1, 0, 0]}
    answer = server.json("POST", f"{path}/queries", json.dumps({"queries": [ray]}))["answers"][0]
    assert answer["distance"] == pytest.approx(10, abs=0.05)


@pytest.mark.karstd_only
def test_rules_spare_materials(server):
    layout = "materials:\n  - {name: rock, color: '#808080', indestructible: true}\n" \
             "strates:\n  - archetype: surface\n"
    server.json("PUT", "/v1/worlds/rules?seed=1", layout, 201)

    def send(**fields):
        body = json.dumps({"strokes": [{"center": SKY, "radius": 6, **fields}]})
        return server.json("POST", "/v1/worlds/rules/edits", body)

    filled = send(op="fill", material="sand")["added"]["sand"]
    core = send(op="paint", material="rock", radius=3)["added"]["rock"]
    assert send(op="dig", affects=["grass"])["removed"] == {}
    assert send(op="dig", radius=9)["removed"] == {"sand": filled - core}
    assert send(op="restore", radius=12)["removed"] == {"rock": core}


@pytest.mark.karstd_only
def test_edits_over_http(server, world):
    path = f"/v1/worlds/{world}/edits"
    dig = {"op": "dig", "shape": "box", "center": ROCK, "size": [9, 5, 3], "yaw": 90}
    actor = 'Zoë <b>"🙂"'
    body = json.dumps({"id": "a", "actor": actor, "strokes": [dig]})
    first = server.json("POST", path, body)
    assert sum(first["removed"].values()) == 135 and not first["repeated"]
    assert server.json("POST", path, "\ufeff".encode() + body.encode())["repeated"]
    listed = server.json("GET", path + "?after=0&limit=5")["edits"]
    assert [(each["actor"], each["strokes"][0]["yaw"]) for each in listed] == [(actor, 90)]
    for number in "NaN", "Infinity", "1e999", ".inf":
        bad = '{"strokes": [{"op": "dig", "center": [0, 0, %s], "radius": 2}]}' % number
        cause = "leaves the world" if number == "1e999" else "center"
        assert cause in server.json("POST", path, bad, 400)["error"]["message"]
    server.json("POST", path, json.dumps({"expected_revision": 0, "strokes": [dig]}), 409)


def test_a_waiting_follower_hears_the_next_edit(server, link, world):
    follower = server.link()
    follower.send(get_edits=pb.GetEdits(world=world, wait=True))
    assert follower.call(ping=pb.Ping()).HasField("pong")
    record = edit(link, world, stroke(ROCK))
    assert list(follower.receive().edits.edits) == [record]
    for after, chain in (1, b"x" * 16), (2, b""):
        asked = pb.GetEdits(world=world, after_revision=after, chain=chain)
        assert follower.call(get_edits=asked).error.code == pb.ERROR_DIVERGED


@pytest.mark.karstd_only
def test_a_fork_has_the_past_and_its_own_future(server, link, world):
    chance = random.Random(2)
    records = edit_all(link, world, [any_stroke(chance) for _ in range(40)])
    hashes = link.hashes(world, cube(4))
    for revision in 0, 17, 40:
        name = next(names)
        server.json("PUT", f"/v1/worlds/{name}?fork={world}&revision={revision}", status=201)
        assert history(link, name) == records[:revision]
        later = edit_all(link, name, [record.strokes[0] for record in records[revision:]])
        assert [each.digest for each in later] == [each.digest for each in records[revision:]]
        assert link.hashes(name, cube(4)) == hashes
        edit(link, name, stroke((0, 0, 0), 20))
    assert link.hashes(world, cube(4)) == hashes
    server.json("PUT", f"/v1/worlds/late?fork={world}&revision=41", status=400)


def test_the_command_edits_and_lists(server, world):
    at = ["--server", server.address]
    box = karst_json("edit", world, "--op", "fill", "--at", "0,0,5000", "--box", "5,5,5",
                     "--material", "sand", "--actor", "mason", *at)
    assert box["added"] == {"sand": 125}
    batch = "strokes:\r\n  - {op: dig, center: [0, 0, 5000], radius: 9}\r\n"
    dry = karst_json("edit", world, "--batch", "-", "--dry-run", *at, input=batch)
    assert dry["removed"] == {"sand": 125} and dry["revision"] == 1
    assert "mason" in karst("world", "history", world, *at).stdout
    assert len(karst_json("world", "history", world, *at)["edits"]) == 1
    assert karst_json("world", "fork", world, next(names), "--revision", 0, *at)["revision"] == 0
    wrong = karst("edit", world, "--op", "fill", "--at", "0,0,0", "--material", "tofu", *at)
    assert wrong.returncode == 2 and "tofu" in wrong.stderr
