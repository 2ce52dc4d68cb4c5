"""What edits do to props lasts, and reaches views, replicas and hybrids."""

import json
import struct

import pytest
from bundles import PROPS, parts_of
from digging import MEADOW, UNIT, edit, head, history, stroke
from harness import BUILD, content_of, karst, karst_json, pb, run
from storing import trim
from watching import Watcher, camera

AROUND = pb.Region(low_x=-40, low_y=-40, low_z=-32, high_x=39, high_y=39, high_z=31)
EDITS = "/v1/worlds/meadow/edits"


def meadow(server):
    link = server.link(protocol=2)
    link.create("meadow", layout=MEADOW)
    return link


def props_of(link, world="meadow", region=AROUND, **options):
    reply = link.call(get_props=pb.InRegion(world=world, region=region, **options))
    assert reply.HasField("props"), reply
    return list(reply.props.props)


def at(prop, /, *more, **options):
    return stroke((prop.x / UNIT, prop.y / UNIT, prop.z / UNIT), *more, **options)


def clear(prop):
    return at(prop, 1, pb.OP_CLEAR, prop=prop.id)


def refill(prop):
    return pb.Stroke(op=pb.OP_FILL, shape=pb.SHAPE_BOX, x=prop.x, y=prop.y, z=-4 * UNIT,
                     size_x=12 * UNIT, size_y=12 * UNIT, size_z=8 * UNIT)


def change_three(link):
    """Clears one prop, digs one away and fills its pit, and lifts one. Gives the edits."""
    cleared, dug, lifted = props_of(link)[1:13:4]
    return [edit(link, "meadow", clear(cleared), id="clear"),
            edit(link, "meadow", at(dug, 3), id="dig"), edit(link, "meadow", refill(dug)),
            edit(link, "meadow", at(lifted, 8, pb.OP_SCULPT, strength=3 * UNIT))]


def props_in(tile):
    if not tile.is_bundle:
        return []
    return list(pb.Props.FromString(parts_of(content_of(tile)).get(PROPS, b"")).props)


@pytest.mark.any_store
@pytest.mark.local_too
def test_state_lasts_through_restarts_forks_trims_and_files(start, tmp_path):
    server = start()
    link = meadow(server)
    before = props_of(link)
    cleared, dug, lifted = before[1:13:4]
    records = change_three(link)
    assert [list(each.removed_props) for each in records] == [[cleared], [dug], [], []]
    after = props_of(link)
    moved, = [prop for prop in after if prop not in before]
    assert moved.id == lifted.id and moved.z - lifted.z > 2 * UNIT
    assert {prop.id for prop in after} == {prop.id for prop in before} - {cleared.id, dug.id}
    assert not edit(link, "meadow", clear(cleared)).removed_props

    def move_to(name):
        karst_json("world", "export", "meadow", tmp_path / name, "--server", server.address)
        karst_json("world", "import", tmp_path / name, name, "--server", server.address)
        assert props_of(link, name) == after and head(link, name) == head(link, "meadow")
        assert edit(link, name, at(dug, 3), id="dig").removed_props == records[1].removed_props

    for stop in "kill", "stop":  # The first replays the log, and the second reads a checkpoint.
        getattr(server, stop)()
        server = start()
        link = server.link(protocol=2)
        assert props_of(link) == after
        assert edit(link, "meadow", at(dug, 3), id="dig") == records[1]
    link.call(fork_world=pb.ForkWorld(name="now", source="meadow"))
    link.call(fork_world=pb.ForkWorld(name="early", source="meadow", revision=1))
    assert props_of(link, "now") == after
    assert props_of(link, "early") == [prop for prop in before if prop != cleared]
    move_to("whole")
    trim(link, "meadow", 2)
    move_to("trimmed")


def test_a_restore_lists_the_props_that_it_brings_back(start):
    server = start()
    link = meadow(server)
    cleared, lifted, hidden, kept = props_of(link)[1:17:4]
    edit(link, "meadow", clear(cleared))
    edit(link, "meadow", at(lifted, 12, pb.OP_SCULPT, strength=7 * UNIT), at(lifted, 10))
    edit(link, "meadow", at(hidden, 2), rules=1)
    for prop in cleared, lifted, hidden:
        assert prop.id not in [each.id for each in props_of(link)]
        record = edit(link, "meadow", at(prop, 3, pb.OP_RESTORE))
        assert list(record.restored_props) == [prop] and prop in props_of(link)
    assert not edit(link, "meadow", at(kept, 3, pb.OP_RESTORE)).restored_props
    assert len(server.json("GET", f"{EDITS}?after=3")["edits"][0]["restored_props"]) == 1


def test_json_and_the_command_name_props_by_id(start):
    server = start()
    meadow(server)
    flags = ["meadow", "--server", server.address]
    listed = server.json("GET", "/v1/worlds/meadow/props?from=-40,-40,-32&to=40,40,32")["props"]
    first, second = listed[:2]

    def post(status=200, **more):
        strokes = [{"op": "clear", "center": first["position"], "radius": 30, "prop": first["id"],
                    **more.pop("stroke", {})}]
        return server.json("POST", EDITS, json.dumps({"strokes": strokes, **more}), status=status)

    assert post(dry_run=True)["removed_props"] == post()["removed_props"] == [first]
    assert post()["removed_props"] == [] and post()["changed"] is None
    place = ",".join(map(str, second["position"]))
    assert karst_json("edit", *flags, "--op", "clear", "--at", place, "--prop",
                      second["id"])["removed_props"] == [second]
    assert server.json("GET", EDITS)["edits"][-1]["strokes"][0]["prop"] == second["id"]
    for bad in "oak", "0" * 16, "1" * 17:
        assert "16 hexadecimal digits" in str(post(400, stroke={"prop": bad}))
    assert "'prop'" in str(post(400, stroke={"op": "dig"}))
    assert "rules 1" in str(post(400, rules=1))
    assert "--prop" in karst("edit", *flags, "--op", "clear", "--at", place, "--prop", "x").stderr


def test_a_reply_lists_1024_props_and_counts_the_rest(start):
    link = start().link(protocol=2)
    link.create("meadow", layout=MEADOW.replace(b"spacing: 16", b"spacing: 8"))
    region = pb.Region(low_x=-170, low_y=-170, low_z=-8, high_x=170, high_y=170, high_z=8)
    before = len(props_of(link, region=region))
    record = edit(link, "meadow", pb.Stroke(op=pb.OP_CLEAR, shape=pb.SHAPE_BOX, size_x=280 * UNIT,
                                            size_y=280 * UNIT, size_z=UNIT))
    assert len(record.removed_props) == 1024 and record.unlisted_props > 100
    assert len(props_of(link, region=region)) == before - 1024 - record.unlisted_props


def expect_shown(watcher, truth):
    """The tiles that can have props have exactly those of their place."""
    keys = [key for key in watcher.tiles if key[0] < 3]
    assert {key[0] for key in keys if props_in(watcher.tiles[key])} == {0, 1, 2}
    for lod, *index in (key for key in keys if key[3] in (-1, 0)):
        low = [part * (32 << lod) for part in index]
        region = pb.Region(**{f"{end}_{axis}": part + more for axis, part in zip("xyz", low)
                              for end, more in [("low", 0), ("high", (32 << lod) - 1)]})
        assert props_in(watcher.tiles[(lod, *index)]) == props_of(truth, region=region)


@pytest.mark.parametrize("is_hybrid", [False, True])
def test_a_view_sends_props_with_tiles_and_again_when_they_change(start, hybrid_of, is_hybrid):
    server = start()
    truth = meadow(server)
    edit(truth, "meadow", clear(props_of(truth)[0]))
    host = hybrid_of(server) if is_hybrid else server
    watcher = Watcher(host.link(protocol=2), "meadow", prop_lods=3,
                      camera=camera(distance=300, pixel_error=24, rear_radius=1))
    watcher.settle()
    expect_shown(watcher, truth)

    key = next(key for key, tile in watcher.tiles.items() if key[0] == 2 and props_in(tile))
    watcher.received.clear()
    record = edit(truth, "meadow", clear(props_in(watcher.tiles[key])[0]))
    watcher.settle(lambda batch: batch.revision == record.revision)
    assert [(tile.lod, tile.x, tile.y, tile.z) for tile in watcher.received] == [key]

    records = change_three(host.link(protocol=2))
    assert [len(each.removed_props) for each in records] == [1, 1, 0, 0]
    # A hybrid has shown its own edits before they are confirmed, so those may bring no batch.
    last = edit(truth, "meadow", clear(props_of(truth)[-1]))
    watcher.settle(lambda batch: batch.revision == last.revision)
    expect_shown(watcher, truth)
    assert props_of(host.link(protocol=2), min_revision=last.revision) == props_of(truth)
    refused = truth.call(open_view=pb.OpenView(world="meadow", camera=camera(), prop_lods=4))
    assert "prop_lods" in refused.error.message


def test_a_coarse_tile_of_32_kinds_has_all_but_those_that_were_cleared(start):
    link = start().link(protocol=2)
    kinds = [{"name": f"kind-{number}", "spacing": 8, "max_slope": 90} for number in range(32)]
    layout = {"strates": [{"archetype": "noise", "wavelength": 32, "props": kinds}]}
    link.create("thicket", layout=json.dumps(layout).encode())
    region = pb.Region(low_x=128, low_z=-128, high_x=255, high_y=127, high_z=-1)
    before = props_of(link, "thicket", region)
    chosen = list({prop.kind: prop for prop in before}.values())
    assert len(chosen) == 32 and len(before) > 64 * 128
    assert list(edit(link, "thicket", *map(clear, chosen)).removed_props) == chosen
    tile, = link.tiles("thicket", [(2, 1, 0, -1)], pb.PRODUCT_BUNDLE, options=pb.WITH_PROPS)
    gone = {prop.id for prop in chosen}
    assert props_in(tile) == [prop for prop in before if prop.id not in gone]


def test_streams_and_feeds_of_libkarst_have_the_servers_props(start):
    server = start()
    link = meadow(server)
    near = pb.Region(low_x=-32, low_y=-32, low_z=-32, high_x=31, high_y=31, high_z=31)
    edit(link, "meadow", clear(props_of(link, region=near)[0]))
    last = change_three(link)[-1]
    result = run(BUILD / "tests/tools/watcher", server.address, "meadow",
                 input=f"until {last.revision}\nprops\n")
    total = sum(prop.id + prop.z for prop in props_of(link, region=near)) % 2 ** 64
    assert json.loads(result.stdout.splitlines()[-1]) == [total, total]


def test_protocol_1_never_hears_of_the_state_of_props(start):
    server = start()
    new, old = meadow(server), server.link()
    records = change_three(new)
    assert {zone.lod for zone in records[0].zones} == {11}
    for record, told in zip(records, history(old, "meadow")):
        assert list(told.zones) == [zone for zone in record.zones if zone.lod != 11]
    zone = records[0].zones[0]
    asked = pb.GetZones(world="meadow", zones=[pb.ZoneSum(x=zone.x, y=zone.y, z=zone.z)])
    state = struct.pack("<Q", zone.sum)
    fork = new.call(fork_world=pb.ForkWorld(name="first", source="meadow", revision=1)).world
    asked.world = fork.name
    assert state in content_of(new.call(get_zones=asked).zones)
    assert state not in content_of(old.call(get_zones=asked).zones)
    assert props_of(old) == props_of(new)
