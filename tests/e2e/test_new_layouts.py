"""A fork may name a new layout or seed, and then has its source's edits on that terrain."""

import json
import random

import pytest
from digging import UNIT, any_new_stroke, edit, edit_all, head, history, region, stroke
from harness import FULL, cube, karst, karst_json, pb, wait_until
from securing import Signer
from storing import check, delete, fork, query, rows, trim
from uploading import heights, layout_of

SHARED, REMADE = pb.FORKED_EDITS_SHARED, pb.FORKED_EDITS_REMADE
KEYS = cube(2) + cube(2, 2)
BRICK, TILE = {"name": "brick", "color": "#aa5533"}, {"name": "tile", "color": "#3355aa"}
OAKS = [{"name": "oak", "spacing": 16, "density": 1}]


def layout(materials=(BRICK, TILE), height="3 * noise2(wavelength=40)", props=OAKS):
    return json.dumps({"materials": materials, "strates": [
        {"archetype": "custom", "height": height, "props": props}]}).encode()


REPAINTED = layout([{**BRICK, "color": "#ffffff"}, TILE, {"name": "grass", "color": "#ff8800"}])
RAISED = layout(height="5 + 3 * noise2(wavelength=40)")


def play(link, name, terrain, seed=1, last=None):
    """Makes a world with edits of every kind, or only the first few of them."""
    ids = {each.name: each.id for each in link.create(name, seed, layout=terrain).palette}
    brick, tile, chance = ids["brick"], ids["tile"], random.Random(16)
    post = pb.Stroke(op=pb.OP_FILL, shape=pb.SHAPE_BOX, z=12 * UNIT, size_x=6 * UNIT,
                     size_y=6 * UNIT, size_z=36 * UNIT, material=brick)
    steps = [
        {"strokes": [post]},
        {"strokes": [stroke((0, 0, 26), 5, pb.OP_PAINT, material=tile)]},
        {"strokes": [stroke((0, 0, 16), 6)], "detach": True},
        {"strokes": [stroke((16, 0, 2), 7, pb.OP_FILL, material=tile)], "rules": 1},
        {"strokes": [stroke((14, 0, 0), 6, affects=(1 << tile).to_bytes(32, "little"))]},
        {"strokes": [stroke((-16, 8, 2), 12)]},
        {"strokes": [stroke((-16, 0, 0), 7, pb.OP_SMOOTH, strength=UNIT)]},
        {"strokes": [stroke((0, 16, 2), 7, pb.OP_FLATTEN, strength=UNIT)]},
        {"undo": pb.EditFilter(revisions=[6])},
        {"undo": pb.EditFilter(actor="player 1", since_ms=1007)},
        *({"strokes": [any_new_stroke(chance, 20)]} for _ in range(60 if FULL else 3))]
    for number, step in enumerate(steps[:last], 1):
        edit(link, name, *step.pop("strokes", []), id=f"swing {number}",
             actor=f"player {number % 2}", time_ms=1000 + number, **step)


def state(link, world):
    return head(link, world), history(link, world), link.hashes(world, KEYS)


def names(link):
    return [each.name for each in link.call(list_worlds=pb.ListWorlds()).worlds.worlds]


def refusal(link, source="old", **options):
    error = link.call(fork_world=pb.ForkWorld(name="new", source=source, **options)).error
    assert error.code and not any(name.startswith("remake") for name in names(link))
    return error


@pytest.mark.any_store
@pytest.mark.local_too
def test_the_fork_is_the_world_that_the_same_edits_give(start, store, tmp_path):
    server = start()
    link = server.link(protocol=2)
    play(link, "old", layout())
    before, wanted = state(link, "old"), {}
    assert {bool(each.undone) for each in before[1] if each.HasField("undo")} == {True}
    assert any(each.removed_props for each in before[1])
    for name, terrain, seed, last, how in [
            ("repainted", REPAINTED, None, None, SHARED),
            ("repainted-early", REPAINTED, 1, 5, SHARED),
            ("raised", RAISED, None, None, REMADE),
            ("raised-early", RAISED, None, 5, REMADE),
            ("raised-bare", RAISED, None, 0, REMADE),
            ("reordered", layout([TILE, BRICK]), None, None, REMADE),
            ("hardened", layout([BRICK, {**TILE, "indestructible": True}]), None, 5, REMADE),
            ("treeless", layout(props=[]), None, 6, REMADE),
            ("reseeded", None, 0, 6, REMADE)]:
        made = fork(link, name, "old", layout=terrain, seed=seed, revision=last)
        assert (made.edits, made.created, made.temporary) == (how, True, False)
        play(link, "fresh", terrain or layout(), 1 if seed is None else seed, last)
        fresh = link.call(open_world=pb.OpenWorld(name="fresh")).world
        assert (made.terrain_id, made.palette) == (fresh.terrain_id, fresh.palette)
        assert state(link, name) == wanted.setdefault(name, state(link, "fresh"))
        delete(link, "fresh")
    assert wanted["raised"][0][1] != before[0][1] != wanted["reordered"][0][1]
    assert state(link, "old") == before and names(link) == sorted(["demo", "old", *wanted])

    delete(link, "old")
    rows(server)
    server.kill()
    server = start("--disk-cache-mb", 0)
    link = server.link(protocol=2)
    assert {name: state(link, name) for name in wanted} == wanted
    for name in "repainted", "raised":
        karst_json("world", "export", name, tmp_path / "file", "--server", server.address)
        karst_json("world", "import", tmp_path / "file", name + "2", "--server", server.address)
        assert state(link, name + "2") == wanted[name]
        assert edit(link, name, undo=pb.EditFilter(revisions=[4])).undone == 1
    server.stop()
    check(server, store)


@pytest.mark.any_store
def test_new_colours_copy_nothing_and_suit_a_trimmed_world(start):
    server = start()
    link = server.link(protocol=2)
    play(link, "old", layout())
    trim(link, "old", 4)
    fork(link, "plain", "old")
    before = rows(server)
    made = fork(link, "repainted", "old", layout=REPAINTED)
    assert made.edits == SHARED and rows(server) == before
    assert head(link, "repainted") == head(link, "old")
    assert [each.color for each in made.palette if each.name == "brick"] == [0xffffff]
    for change in {"layout": RAISED}, {"seed": 2}, {"preset": "noise"}:
        assert "before revision 4 was trimmed" in refusal(link, **change).message


def test_a_refusal_names_its_cause_and_leaves_nothing(start):
    server = start("--max-worlds", 4)
    link = server.link(protocol=2)
    play(link, "old", layout())
    edits = server.metric("edits_total")
    lacking = refusal(link, layout=layout([BRICK]))
    assert lacking.code == pb.ERROR_BAD_LAYOUT and server.metric("edits_total") == edits
    assert "edit 2 " in lacking.message and "material 'tile'" in lacking.message
    assert "mine.yaml:1" in refusal(link, layout=b"strate: 1", layout_name="mine.yaml").message
    assert refusal(link, recipe=b"").code == pb.ERROR_BAD_LAYOUT
    assert refusal(link, layout=layout_of("asset:" + "1" * 32)).code == pb.ERROR_NO_ASSET
    assert refusal(link, "absent", seed=2).code == pb.ERROR_NO_WORLD
    assert "has no revision 999" in refusal(link, seed=2, revision=999).message
    assert refusal(server.link(), seed=2).code == pb.ERROR_VERSION
    assert names(link) == ["demo", "old"]
    assert [fork(link, "new", "old", layout=layout([BRICK]), revision=1).created
            for _ in range(2)] == [True, False]
    assert "another history" in refusal(link, layout=layout([BRICK])).message
    assert "another layout" in refusal(link, layout=RAISED).message
    full = link.call(fork_world=pb.ForkWorld(name="more", source="old", seed=2)).error
    assert full.code == pb.ERROR_LIMIT and "max_worlds" in full.message


def test_a_long_history_fits_through_a_short_queue(start):
    link = start("--edit-queue", 1024).link(protocol=2)
    chance = random.Random(1)
    specks = [stroke([chance.uniform(-9, 9) for _ in range(3)], 1) for _ in range(700)]
    for name, terrain in ("old", layout()), ("fresh", layout([BRICK], "2")):
        link.create(name, layout=terrain)
        edit_all(link, name, specks[:150])
        for _ in range(2):
            edit(link, name, *specks)
    link.call(protect=pb.Protect(world="old", put=[
        pb.ProtectedBox(name="spawn", region=region((-9,) * 3, (9,) * 3))]))
    made = fork(link, "new", "old", layout=layout([BRICK], "2"), temporary=True)
    assert made.temporary and head(link, "new") == head(link, "fresh")
    assert link.call(protect=pb.Protect(world="new")).protection.boxes[0].name == "spawn"


@pytest.mark.any_store
def test_a_fork_that_is_cut_off_leaves_nothing(start, store):
    server = start()
    link = server.link(protocol=2)
    link.create("old", layout=layout(height="-900", props=[]))
    # In thin air these cost little, and on the new ground a good deal more.
    edit_all(link, "old", [stroke((0, 0, 0), 12, pb.OP_SMOOTH, strength=UNIT)] * 300)
    before = rows(server)[0]
    for ending in "cancel", "leave", "stop", "kill":
        other = server.link(protocol=2)
        edits = server.metric("edits_total")
        asked = other.send(fork_world=pb.ForkWorld(name="new", source="old", layout=RAISED))
        wait_until(lambda: server.metric("edits_total") > edits)
        assert other.call(ping=pb.Ping()).HasField("pong")
        edit(link, "demo", stroke((0, 0, 0)))
        before += 1
        meddling = link.call(edit=pb.Edit(world=names(link)[-1], strokes=[stroke((0, 0, 0))]))
        assert "takes no other edits" in meddling.error.message
        if ending == "cancel":
            other.send(cancel=pb.Cancel(request_id=asked))
            assert other.receive().error.code == pb.ERROR_CANCELLED
        elif ending == "leave":
            other.close()
        else:
            server.kill() if ending == "kill" else (server.hang_up(), server.stop())
            server = start()
            link = server.link(protocol=2)
        wait_until(lambda: names(link) == ["demo", "old"])
        assert rows(server)[0] == before
    server.hang_up()
    server.stop()
    check(server, store)


def test_http_takes_a_layout_a_preset_or_a_seed(start):
    server = start()
    link = server.link(protocol=2)
    play(link, "old", layout(), last=3)
    for name, more, body, how in [("a", "", REPAINTED, "shared"), ("b", "", RAISED, "remade"),
                                  ("c", "&seed=5", None, "remade"), ("d", "", None, None),
                                  ("e", "&preset=noise&revision=0", None, "remade")]:
        made = server.json("PUT", f"/v1/worlds/{name}?fork=old{more}", body, 201)
        assert (made.get("edits"), made["seed"]) == (how, "5" if name == "c" else "1")
    assert head(link, "b")[1] == fork(link, "f", "old", layout=RAISED).digest
    for more, body in ("&preset=noise", RAISED), ("&seed=x", None), ("&files=a:b", None):
        server.json("PUT", f"/v1/worlds/bad?fork=old{more}", body, 400)


@pytest.mark.parametrize("way", ["server", "folder", "hybrid"])
def test_the_command_uploads_the_new_files_and_the_old_ones_go(start, hybrid_of, tmp_path, way):
    server = None if way == "folder" else start()
    at = ["--data", tmp_path / "data"] if way == "folder" else [
        "--server", (hybrid_of(server) if way == "hybrid" else server).address]
    for phase, name in enumerate(["old", "new"]):
        (tmp_path / f"{name}.r16").write_bytes(heights(32, phase))
        (tmp_path / f"{name}.yaml").write_bytes(layout_of(f"{name}.r16"))

    def dug(name, file):
        karst_json("world", "create", name, "--seed", 3, "--layout", tmp_path / file, *at)
        return karst_json("edit", name, "--at", "0,0,0", "--radius", 24, *at)["digest"]

    dug("old", "old.yaml")
    made = karst_json("world", "fork", "old", "new", "--layout", tmp_path / "new.yaml", *at)
    assert (made["edits"], made["seed"], made["digest"]) == ("remade", "3", dug("a", "new.yaml"))
    assert karst_json("world", "fork", "new", "b", "--seed", 3, *at)["edits"] == "shared"
    assert karst_json("world", "fork", "new", "c", "--seed", 0, *at)["edits"] == "remade"
    assert "edits" not in karst_json("world", "fork", "new", "d", *at)
    (tmp_path / "empty.yaml").touch()
    assert "empty.yaml" in karst("world", "fork", "old", "e", "--layout", tmp_path / "empty.yaml",
                                 *at).stderr
    karst_json("world", "delete", "old", *at)
    assert sorted(query(server or start(), "SELECT users FROM assets WHERE users > 0")) == [(5,)]


def test_a_pattern_that_matches_a_drafts_name_does_not_reach_it(start, tmp_path):
    signer = Signer(tmp_path / "tokens")
    server = start("--token-keys", signer.public, "--public-worlds", "r*")
    admin = server.link(token=signer.token(rights=["admin"]), protocol=2)
    admin.create("old", layout=layout(height="-900", props=[]))
    edit_all(admin, "old", [stroke((0, 0, 0), 12, pb.OP_SMOOTH, strength=UNIT)] * 300)
    for name in "import-0123456789abcdef", "export-0123456789abcdef", "remake-of-town":
        admin.create(name, temporary=True)
    claims = {"rights": ["admin"], "worlds": ["remake-*", "i*", "e*"]}
    narrow, anyone = server.link(token=signer.token(**claims), protocol=2), server.link()
    admin.send(fork_world=pb.ForkWorld(name="new", source="old", layout=RAISED))
    wait_until(lambda: len(names(admin)) == 6)
    draft, = set(names(admin)[-2:]) - {"remake-of-town"}
    assert names(narrow) == names(anyone) == ["remake-of-town"]
    assert narrow.call(open_world=pb.OpenWorld(name=draft)).error.code == pb.ERROR_FORBIDDEN
    assert anyone.call(open_world=pb.OpenWorld(name=draft)).error.code == pb.ERROR_UNAUTHORIZED
    assert server.http("GET", f"/v1/worlds/{draft}", **signer.header(**claims)).status == 403
    listed = json.loads(server.http("GET", "/v1/worlds", **signer.header(**claims)).body)
    assert [each["name"] for each in listed["worlds"]] == ["remake-of-town"]
