"""An undo takes chosen edits back and leaves the others, and the history is chosen from alike."""

import json
import random
from collections import Counter

import pytest
from clustering import new_database
from digging import (LEVEL, MEADOW, UNIT, any_new_stroke, edit, edit_all, head, history, region,
                     solid, stroke, try_edit, voxels)
from harness import FULL, cube, karst, karst_json, pb
from storing import check, fork, trim

AROUND = cube(4) + [key for lod in range(1, 5) for key in cube(2, lod)]
EDITS = "/v1/worlds/level/edits"


def any_brush(chance, reach):
    made = any_new_stroke(chance, reach)
    made.z //= 3
    if chance.random() < 0.1:
        made.radius //= 8
    return made


def try_undo(link, world, options=None, **chosen):
    return try_edit(link, world, undo=pb.EditFilter(**chosen), **(options or {}))


def undo(link, world, options=None, **chosen):
    return edit(link, world, undo=pb.EditFilter(**chosen), **(options or {}))


def level(link, name="level"):
    link.create(name, layout=LEVEL)
    return name


def balance(records):
    """The voxels that the edits have taken out of the ground, less those that they have put in."""
    total = Counter()
    for each in (each for record in records for each in record.yields):
        total[each.material] += each.removed - each.added
    return {material: count for material, count in total.items() if count}


@pytest.mark.any_store
@pytest.mark.local_too
@pytest.mark.parametrize("seed", range(20 if FULL else 2))
def test_undoing_everything_in_any_order_gives_the_first_ground_and_pays_nothing(server, seed):
    link, chance = server.link(protocol=2), random.Random(seed)
    terrain = {"preset": "depths"} if seed % 2 else {"layout": MEADOW}
    world = link.create(f"all-{seed}", seed=seed, **terrain).name
    actors = ["ana", "bob", "eve"]
    for _ in range(30):
        edit(link, world, *[any_brush(chance, 14) for _ in range(chance.choice([1, 1, 3]))],
             actor=chance.choice(actors))
    dug = head(link, world)[1]
    first = undo(link, world, actor="eve")
    assert first.digest != dug and undo(link, world, revisions=[first.revision]).digest == dug
    undo(link, world, revisions=chance.sample(range(1, 31), 5))
    undo(link, world, actor="bob", box=region((0, -99, -99), (99, 99, 99)))
    edit(link, world, any_brush(chance, 14), actor="bob")
    for actor in chance.sample(actors, 3):
        last = undo(link, world, actor=actor)
    assert last.digest == 0 and balance(history(link, world)) == {}


@pytest.mark.parametrize("seed", range(20 if FULL else 2))
def test_every_voxel_that_another_changed_later_stays_and_the_rest_comes_back(server, seed):
    link, chance = server.link(protocol=2), random.Random(seed)
    world = level(link, f"others-{seed}")
    states = [voxels(link, world)]
    for actor in ["bob"] * 4 + ["eve"] * 4:
        edit(link, world, any_brush(chance, 10), actor=actor)
        states.append(voxels(link, world))
    before, griefed = states[4], states[8]
    later = any_brush(chance, 10)
    edit(link, world, later, actor="bob")
    repaired = voxels(link, world)
    undo(link, world, actor="eve")
    result = voxels(link, world)
    fork(link, f"without-{seed}", world, revision=4)
    edit(link, f"without-{seed}", later)
    without_eve = voxels(link, f"without-{seed}")
    assert before != griefed
    for was, spoilt, mended, alone, now in zip(before, griefed, repaired, without_eve, result):
        assert now == mended if mended != spoilt else now in (was, alone)


def test_what_is_left_is_the_ground_of_the_others_strokes_at_every_lod(server):
    link, chance = server.link(protocol=2), random.Random(3)
    mixed, alone = level(link, "mixed"), level(link, "alone")
    for turn in range(16):
        made = stroke([chance.uniform(-20, 20), chance.uniform(-20, 20), chance.uniform(-4, 4)],
                      chance.uniform(3, 12), *chance.choice([[], [pb.OP_FILL]]))
        record = edit(link, mixed, made, actor="eve" if turn % 2 else "bob")
        if turn % 2 == 0 and record.HasField("changed"):
            edit(link, alone, made)
    assert undo(link, mixed, actor="eve").undone == 8
    assert voxels(link, mixed, AROUND) == voxels(link, alone, AROUND)


def test_digging_undoing_and_digging_pays_once(server):
    link = server.link(protocol=2)
    world = level(link, "paid")
    dig = edit(link, world, stroke((0, 0, -3), 6))
    dry = undo(link, world, {"dry_run": True}, revisions=[1])
    back = undo(link, world, {"id": "oops"}, revisions=[1, 1])
    assert dry.yields == back.yields and back.revision == 2 and back.changed == dig.changed
    assert [(y.material, y.added) for y in back.yields] == [
        (y.material, y.removed) for y in dig.yields]
    again = try_undo(link, world, {"id": "oops"}, revisions=[1]).edited
    assert again.repeated and again.record == back
    assert try_undo(link, world, {"id": "oops"}, revisions=[2]).error.code == pb.ERROR_ID_REUSED
    edit(link, world, stroke((0, 0, -3), 6))
    twice = undo(link, world, revisions=[1])
    assert (twice.undone, twice.HasField("changed"), twice.digest) == (0, False, dig.digest)
    assert balance(history(link, world)) == balance([dig]) != {}


def test_props_come_back_and_are_reported(server):
    link = server.link(protocol=2)
    link.create("meadow", layout=MEADOW)
    near = pb.InRegion(world="meadow", region=region([-40] * 3, [40] * 3))
    props = list(link.call(get_props=near).props.props)
    dug, cleared = props[3], props[9]
    for prop, op, actor in (dug, pb.OP_DIG, "eve"), (cleared, pb.OP_CLEAR, "bob"):
        made = stroke((prop.x / UNIT, prop.y / UNIT, prop.z / UNIT), 3, op)
        assert list(edit(link, "meadow", made, actor=actor).removed_props) == [prop]
    back = undo(link, "meadow", actor="eve")
    assert list(back.restored_props) == [dug] and not back.removed_props
    assert list(link.call(get_props=near).props.props) == [one for one in props if one != cleared]
    assert list(undo(link, "meadow", revisions=[back.revision]).removed_props) == [dug]
    reply = server.json("POST", "/v1/worlds/meadow/edits", '{"undo": {"since": 0}}')
    assert len(reply["restored_props"]) == 2 and int(reply["digest"], 16) == 0


def test_a_prop_is_reported_when_the_last_edit_that_took_its_ground_is_undone(server):
    link = server.link(protocol=2)
    link.create("shared", layout=MEADOW)
    near = pb.InRegion(world="shared", region=region([-40] * 3, [40] * 3))
    prop = link.call(get_props=near).props.props[3]
    for actor, radius in ("eve", 2), ("bob", 4):
        edit(link, "shared", stroke((prop.x / UNIT, prop.y / UNIT, 0), radius), actor=actor)
    assert not undo(link, "shared", actor="eve").restored_props
    assert prop not in link.call(get_props=near).props.props
    back = undo(link, "shared", actor="bob")
    assert list(back.restored_props) == [prop] and back.digest == 0
    assert list(undo(link, "shared", revisions=[back.revision]).removed_props) == [prop]


def test_a_box_takes_the_edits_within_it_and_cuts_those_that_cross_it(server):
    link = server.link(protocol=2)
    world = level(link, "boxed")
    far = edit(link, world, stroke((300, 0, 0), 20), actor="eve")
    edit(link, world, stroke((0, 0, 0), 9), actor="eve")
    assert undo(link, world, actor="eve", box=region([-12] * 3, [12] * 3)).digest == far.digest
    undo(link, world, actor="eve", box=region((300, -99, -99), (400, 99, 99)))
    assert solid(link, world, (292, 0, -8), (308, 0, -8)) == [False, True]
    for lod in range(4):
        x = [at >> lod for at in (288, 312)]
        tile = voxels(link, world, [(lod, x[0] // 32, 0, -1)])
        row = ((33 - (8 >> lod)) * 35 + 1) * 35 + 1
        assert [tile[row + at % 32] != 0 for at in x] == [False, True]
    assert undo(link, world, actor="eve").digest == 0


def test_an_undo_sees_edits_that_are_not_yet_on_disk(server):
    link = server.link(protocol=2)
    world = level(link, "hurried")
    for x in range(20):
        link.send(edit=pb.Edit(world=world, actor="eve", strokes=[stroke((3 * x, 0, 0))]))
        link.send(edit=pb.Edit(world=world, undo=pb.EditFilter(actor="eve")))
    records = [link.receive().edited.record for _ in range(40)]
    assert {(record.undone, record.digest) for record in records[1::2]} == {(1, 0)}


@pytest.mark.any_store
def test_an_undo_is_copied_by_restarts_forks_and_files(start, store, tmp_path):
    server, chance = start(), random.Random(5)
    link = server.link(protocol=2)
    for turn in range(12):
        edit(link, "demo", any_brush(chance, 12), actor=["eve", "bob"][turn % 2])
    undone = undo(link, "demo", actor="eve")
    undo(link, "demo", actor="nobody")
    edit(link, "demo", stroke((0, 0, 0)))
    before = head(link, "demo"), link.hashes("demo", AROUND)
    server.kill()
    server = start("--disk-cache-mb", 0)
    link = server.link(protocol=2)
    assert (head(link, "demo"), link.hashes("demo", AROUND)) == before
    assert fork(link, "old", "demo", revision=13).digest == undone.digest
    assert undo(link, "old", actor="bob").digest == 0
    for name in "whole", "trimmed":
        karst_json("world", "export", "demo", tmp_path / name, "--server", server.address)
        karst_json("world", "import", tmp_path / name, name, "--server", server.address)
        assert head(link, name) == before[0]
        copy = next(record for record in history(link, name) if record.revision == 13)
        assert (copy.undo, copy.undone, copy.yields) == (undone.undo, 6, undone.yields)
        trim(link, "demo", 13)
    assert undo(link, "whole", revisions=[13, 15]).digest == history(link, "whole")[11].digest
    assert "snapshot" in try_undo(link, "trimmed", revisions=[15]).error.message
    server.stop()
    check(server, store)


def test_another_node_copies_an_undo(start, postgres):
    url = new_database(postgres)
    here, there = (start("--database", url, data=name).link(protocol=2) for name in "ab")
    kept = edit(there, "demo", stroke((0, 0, 0), 8), actor="bob")
    edit(here, "demo", stroke((5, 0, 0), 8), actor="eve")
    undo(here, "demo", actor="eve")
    assert history(there, "demo", 3)[-1].digest == head(there, "demo")[1] == kept.digest
    assert there.hashes("demo", AROUND) == here.hashes("demo", AROUND)


def test_a_patch_must_fit_its_ground(server):
    link = server.link(protocol=2)
    source, target = level(link, "source"), level(link, "target")
    for world in source, target:
        edit(link, world, stroke((0, 0, 0)))
    edit(link, source, stroke((3, 0, 0)))
    assert not undo(link, source, revisions=[2]).patch
    patch = link.call(get_edits=pb.GetEdits(world=source, with_patches=True)).edits.edits[2].patch
    box = region((0, 0, 0), (1, 1, 1))
    for bad, words in [
            (patch, "other ground"), (patch[:-1], "malformed"),
            (pb.Patch(bricks=[pb.PatchBrick(data=b"x")], changed=box), "malformed"),
            (pb.Patch(bricks=[pb.PatchBrick(runs=[4000, 97])], changed=box), "malformed"),
            (pb.Patch(bricks=[pb.PatchBrick()]), "box is malformed"),
            (pb.Patch(bricks=[pb.PatchBrick(lod=12)], changed=box), "outside the world")]:
        bad = bad if isinstance(bad, bytes) else bad.SerializeToString()
        options = {"has_patch": True, "patch": bad}
        assert words in try_undo(link, target, options, revisions=[1]).error.message
    assert head(link, target)[0] == 1


@pytest.mark.any_store
def test_an_undo_is_refused_where_it_needs_trimmed_edits(server):
    link = server.link(protocol=2)
    world = level(link, "cut")
    places = [(0, 0, 2), (100, 0, 2), (0, 0, 2), (105, 0, 2), (40, 0, 2)]
    log = [edit(link, world, stroke((x, y, z - 6), radius), actor="eve", time_ms=1000 + turn)
           for turn, ((x, y, z), radius) in enumerate(zip(places, [3, 6, 8, 6, 6]))]
    trim(link, world, 3)
    for chosen in [{"revisions": [2]}, {"actor": "eve"}, {"since_ms": 1001}, {"revisions": [3]},
                   {"revisions": [4]}]:
        error = try_undo(link, world, **chosen).error
        assert error.code == pb.ERROR_DIVERGED and "before revision 3 was trimmed" in error.message
    assert balance([log[4], undo(link, world, actor="eve", since_ms=1004)]) == {}
    assert solid(link, world, (0, 0, -4), (40, 0, -4)) == [False, True]


def test_after_a_trim_a_patch_is_undone_at_every_lod_or_refused(server):
    link = server.link(protocol=2)
    for name, x, last in [("redone", 48, {"undo": pb.EditFilter(revisions=[2])}),
                          ("raised", 48, {"strokes": [stroke((0, 0, 8), 9)], "detach": True}),
                          ("lost", 0, {"undo": pb.EditFilter(revisions=[1])})]:
        edit(link, level(link, name), stroke((x, 0, -4), 8))
        edit(link, name, *[stroke((0, 0, z), 7, pb.OP_FILL) for z in range(0, 40, 8)])
        before = voxels(link, name, AROUND)
        assert link.call(edit=pb.Edit(world=name, **last)).edited.record.zones
        trim(link, name, 2)
        reply = try_undo(link, name, revisions=[3])
        if name == "lost":
            assert reply.error.code == pb.ERROR_DIVERGED
        else:
            assert reply.HasField("edited") and voxels(link, name, AROUND) == before


def test_an_undo_past_a_limit_is_refused_and_changes_nothing(start):
    link = start("--edit-cache-mb", 1).link(protocol=2)
    edit_all(link, "demo", [stroke((100 * x, 0, 0), 8) for x in range(30)])
    error = try_undo(link, "demo", since_ms=1).error
    assert error.code == pb.ERROR_TOO_LARGE and "edit_cache_mb" in error.message
    assert undo(link, "demo", revisions=[30]).digest == history(link, "demo")[28].digest


def test_only_an_admin_undoes_another_and_a_player_keeps_to_the_limits(start_guarded, signer):
    server = start_guarded()
    admin = server.link(token=signer.token(rights=["admin"]))

    def player(name, **limits):
        token = signer.token(sub=name, rights=["edit"], edit_limits=limits or None)
        return server.link(token=token)

    def refusal(link, options=None, **chosen):
        error = try_undo(link, "level", options, **chosen).error
        assert error.code == pb.ERROR_FORBIDDEN, error
        return error.message

    level(admin)
    kept = edit(player("bob"), "level", stroke((0, 0, 0)))
    edit(player("eve"), "level", stroke((50, 0, 0)))
    for chosen in {"actor": "bob"}, {"revisions": [1, 2]}, {"since_ms": 1}:
        assert "only an admin" in refusal(player("eve"), {"actor": "bob"}, **chosen)
    assert "only an admin" in refusal(player("eve"), {"has_patch": True}, actor="eve")
    for key, value in [("ops", ["dig"]), ("adds", []), ("size", 4),
                       ("boxes", [{"from": [50, -20, -20], "to": [90, 20, 20]}])]:
        assert f"edit_limits.{key}" in refusal(player("eve", **{key: value}), actor="eve")
    box = pb.ProtectedBox(name="mine", region=region((50, 0, -2), (50, 0, -2)))
    admin.call(protect=pb.Protect(world="level", put=[box]))
    assert "'mine'" in refusal(player("eve"), revisions=[2])
    admin.call(protect=pb.Protect(world="level", remove=["mine"]))
    assert undo(player("eve", ops=["undo"], size=8), "level", actor="eve").digest == kept.digest
    assert undo(admin, "level", actor="bob").digest == 0
    corner = pb.ProtectedBox(name="corner", region=region((7, 7, -9), (30, 30, 9)))
    admin.call(protect=pb.Protect(world="level", put=[corner]))
    edit(player("ana"), "level", stroke((-5, 7, 0), 2), stroke((7, -5, 0), 2))
    assert undo(player("ana"), "level", actor="ana").digest == 0


@pytest.mark.any_store
def test_the_history_is_chosen_from_alike_everywhere(start):
    server = start("--requests-in-flight", 512)
    link = server.link(protocol=2)
    level(link)
    for x in range(300):
        link.send(edit=pb.Edit(world="level", strokes=[stroke((10 * x, 0, 0), 2)],
                               actor="eve" if x % 100 == 50 else "bob", time_ms=951782400000 + x))
    assert all(link.receive().HasField("edited") for _ in range(300))
    since = "2000-02-29T00:00:00.150Z"
    for chosen, words, revisions in [
            ({"actor": "eve"}, {"actor": "eve"}, [51, 151, 251]),
            ({"actor": "eve", "since_ms": 951782400150}, {"actor": "eve", "since": since},
             [151, 251]),
            ({"revisions": [300, 7, 999]}, {"revisions": "300,7,999"}, [7, 300]),
            ({"box": region((20, 0, 0), (30, 0, 0))}, {"from": "20,0,0", "to": "31,1,1"}, [3, 4])]:
        page = link.call(get_edits=pb.GetEdits(world="level", only=pb.EditFilter(**chosen))).edits
        assert [record.revision for record in page.edits] == revisions
        query = "&".join(f"{key}={value}" for key, value in words.items())
        flags = [word for key, value in words.items() for word in (f"--{key}", value)]
        listed = server.json("GET", f"{EDITS}?{query}")
        assert listed == karst_json("world", "history", "level", *flags, "--server", server.address)
        assert [record["revision"] for record in listed["edits"]] == revisions
    assert [record["revision"] for record in
            server.json("GET", f"{EDITS}?actor=eve&after=51&limit=1")["edits"]] == [151]
    waiting = pb.GetEdits(world="level", only=pb.EditFilter(actor="eve"), wait=True)
    assert link.call(get_edits=waiting).error.code == pb.ERROR_BAD_REQUEST
    chosen = {"actor": "eve", "box": {"from": [0, -9, -9], "to": [2000, 9, 9]}, "since": since}
    reply = server.json("POST", EDITS, json.dumps({"undo": chosen}))
    assert reply["undone"] == 1 and reply["added"] and not reply["removed"]
    assert server.json("GET", f"{EDITS}?after=300")["edits"][0]["undo"] == chosen
    assert karst_json("undo", "level", "--actor", "eve", "--as", "mod",
                      "--server", server.address)["undone"] == 2
    assert "undo    of 2  mod" in karst("world", "history", "level", "--actor", "mod",
                                        "--server", server.address).stdout


@pytest.mark.parametrize("body, words", [
    ({"undo": {}}, "must give"), ({"undo": "eve"}, "must be an object"),
    ({"undo": {"actors": "eve"}}, "no key 'actors'"), ({"undo": {"actor": ""}}, "is empty"),
    ({"undo": {"revisions": []}}, "lists none"), ({"undo": {"revisions": [0]}}, "count from 1"),
    ({"undo": {"revisions": [[1]]}}, "a revision"), ({"undo": {"revisions": [9]}}, "no revision 9"),
    ({"undo": {"revisions": [1] * 4097}}, "limit of 4096"),
    ({"undo": {"box": {"from": [0, 0, 0]}}}, "'to'"),
    ({"undo": {"box": {"from": [0, 0, 0], "to": [1, 1, 0]}}}, "is empty"),
    *[({"undo": {"since": bad}}, "time in UTC")
      for bad in ("today", "2030-02-29T00:00:00Z", "2030-01-01T00:00:00", "2030-01-01T00:00", -1)],
    ({"undo": {"actor": "eve"}, "strokes": [{"op": "dig", "center": [0, 0, 0], "radius": 1}]},
     "no strokes")])
def test_a_bad_undo_names_its_fault(server, body, words):
    response = server.http("POST", "/v1/worlds/noise/edits", json.dumps(body))
    assert response.status in (400, 413) and words in json.loads(response.body)["error"]["message"]
