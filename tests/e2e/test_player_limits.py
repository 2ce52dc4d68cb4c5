"""The limits that a token puts on edits, and a world's protected boxes."""

import json
import random
import sqlite3
from contextlib import closing

import pytest
from clustering import new_database
from digging import LEVEL, UNIT, any_new_stroke, any_stroke, edit, head, stroke, try_edit
from harness import BUILD, Server, karst, karst_json, pb, run
from securing import Signer

SPAWN = {"name": "spawn", "from": [0, 0, -32], "to": [32, 32, 0]}


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("limits")
    signer = Signer(folder / "tokens")
    server = Server(folder / "data", "--token-keys", signer.public)
    server.signer = signer
    yield server
    server.stop()


def admin_of(server, signer):
    return server.link(token=signer.token(rights=["admin"]))


def player_of(server, signer, **limits):
    link = server.link(token=signer.token(rights=["edit"], edit_limits=limits or None), protocol=2)
    assert link.greeting.HasField("welcome"), link.greeting
    return link


def refusal(link, world, *strokes, **options):
    """A dry run must be refused alike, and neither may change the world."""
    before = head(link, world)
    errors = [try_edit(link, world, *strokes, dry_run=dry, **options).error
              for dry in (True, False)]
    assert errors[0] == errors[1] and errors[0].code == pb.ERROR_FORBIDDEN, errors
    assert head(link, world) == before
    return errors[0].message


def protect(link, world, *boxes, remove=()):
    put = [pb.ProtectedBox(name=box["name"], region=pb.Region(
        **{f"low_{axis}": at for axis, at in zip("xyz", box["from"])},
        **{f"high_{axis}": at - 1 for axis, at in zip("xyz", box["to"])})) for box in boxes]
    return link.call(protect=pb.Protect(world=world, put=put, remove=remove))


def names(reply):
    assert reply.HasField("protection"), reply
    return [box.name for box in reply.protection.boxes]


@pytest.mark.parametrize("limits, words", [
    ([], "must be an object"), ("dig", "must be an object"), (10**400, "must be an object"),
    ({"op": ["dig"]}, "no keys but"), ({"size": 8, "size\0": 9}, "no keys but"),
    *[({"ops": bad}, ".ops") for bad in ("dig", ["mine"], [1], None)],
    *[({key: bad}, f".{key}") for key in ("adds", "removes")
      for bad in ("sand", ["*"], ["a,gold"], ["auto"], [3], ["x" * 31] * 40)],
    *[({"size": bad}, ".size") for bad in (0, -1, 1.5, "8", 1e12, None, [8])],
    *[({"boxes": bad}, ".boxes") for bad in (
        {}, [[0, 0, 0]], [{"from": [0, 0, 0]}], [{"from": [0, 0], "to": [1, 1]}],
        [{"from": [0, 0, 0], "to": [1, 1, 0]}], [{"from": [0, 0, 0], "to": [1, 1, 1e10]}],
        [{"from": [0, 0, 0], "to": [1, 1, 1], "except": 1}],
        [{"from": [0, 0, 0], "to": [1, 1, 1]}] * 33)]])
def test_a_limit_that_is_not_understood_refuses_the_token(guarded, limits, words):
    error = guarded.link(token=guarded.signer.token(edit_limits=limits)).greeting.error
    assert error.code == pb.ERROR_UNAUTHORIZED and words in error.message


def test_an_admin_cannot_be_limited(guarded):
    token = guarded.signer.token(rights=["admin"], edit_limits={"size": 8})
    assert "'admin' cannot have edit_limits" in guarded.link(token=token).greeting.error.message


def test_ops_size_and_boxes(guarded):
    admin_of(guarded, guarded.signer).create("plots", layout=LEVEL)
    player = player_of(guarded, guarded.signer, ops=["dig", "fill"], size=8, boxes=[
        {"from": [0, 0, -40], "to": [40, 40, 40]}, {"from": [200, 0, -40], "to": [240, 40, 40]}])
    for place in (20, 20, 0), (12, 26.5, -0.3), (220, 20, 0):
        edit(player, "plots", stroke(place))
    assert refusal(player, "plots", stroke((20, 20, 0)), stroke((20, 20, 0), op=pb.OP_RESTORE)) == (
        "stroke 2: the token may not restore (edit_limits.ops)")
    assert "edit_limits.size" in refusal(player, "plots", stroke((20, 20, 0), 4.5))
    assert "spans 9 voxels along y" in refusal(player, "plots", stroke((20, 20, 0), 3),
                                               stroke((20, 23, 0), 3))
    for place in (11.9, 20, 0), (100, 20, 0), (20, 20, 28):
        assert "edit_limits.boxes" in refusal(player, "plots", stroke(place))
    for nothing in {"ops": []}, {"boxes": []}:
        refusal(player_of(guarded, guarded.signer, **nothing), "plots", stroke((20, 20, 0)))


def test_no_stroke_makes_a_material_that_the_token_may_not_add(guarded):
    admin = admin_of(guarded, guarded.signer)
    ids = {each.name: each.id for each in admin.create("mine", layout=LEVEL).palette}
    sand, gold, deep = ids["sand"], ids["gold"], (0, 0, -40)
    player = player_of(guarded, guarded.signer, adds=["sand", "unobtainium"])
    edit(player, "mine", stroke(deep))
    for op in pb.OP_FILL, pb.OP_PAINT:
        assert "may not add gold (edit_limits.adds)" in refusal(
            player, "mine", stroke((0, 0, 60), op=op, material=gold))
    for op in pb.OP_FILL, pb.OP_RESTORE:
        for then in [], [stroke(deep)]:
            assert "edit_limits.adds" in refusal(player, "mine", stroke(deep, op=op), *then)
    edit(player, "mine", stroke(deep, 3, pb.OP_FILL, material=sand))
    assert "edit_limits.adds" in refusal(player, "mine", stroke(deep, 2, pb.OP_PAINT))
    edit(admin, "mine", stroke((50, 0, -40), 8, pb.OP_PAINT, material=gold),
         stroke((50, 0, -40), 3))
    for rules, op, strength in (1, pb.OP_SCULPT, 3), (2, pb.OP_SCULPT, 3), (2, pb.OP_SMOOTH, 1):
        grow = stroke((50, 0, -40), 6, op, strength=strength * UNIT)
        assert "would add gold" in refusal(player, "mine", grow, rules=rules)

    player = player_of(guarded, guarded.signer, removes=["sand"])
    edit(player, "mine", stroke(deep, 2))
    for op, more in (pb.OP_DIG, {}), (pb.OP_PAINT, {"material": sand}):
        assert "would remove gold, which the token may not (edit_limits.removes)" in refusal(
            player, "mine", stroke((55, 0, -40), 1.5, op, **more))


def test_a_retry_gets_its_first_reply_under_any_later_limit(guarded):
    admin = admin_of(guarded, guarded.signer)
    admin.create("retried", layout=LEVEL)
    first = edit(player_of(guarded, guarded.signer), "retried", stroke((9, 9, -9)), id="swing")
    protect(admin, "retried", SPAWN)
    for limits in {}, {"ops": []}, {"removes": []}:
        player = player_of(guarded, guarded.signer, **limits)
        assert try_edit(player, "retried", stroke((9, 9, -9)), id="swing").edited == pb.Edited(
            record=first, repeated=True)
        refusal(player, "retried", stroke((9, 9, -9)), id="another")


def test_the_command_mints_limits(guarded):
    def mint(*flags):
        return karst("token", "ana", "--key", guarded.signer.private, "--rights", "edit", *flags)

    token = mint("--ops", "dig,fill", "--adds", "", "--removes", "sand,rock", "--size", 16,
                 "--boxes", "0,0,800:64,64,999 9,9,9:-9,-9,-9").stdout.strip()

    def post(op, center, radius=2):
        body = json.dumps({"strokes": [{"op": op, "center": center, "radius": radius}]})
        response = guarded.http("POST", "/v1/worlds/demo/edits", body,
                                Authorization=f"Bearer {token}")
        return response.status, response.body.decode()

    assert post("dig", [30, 30, 900])[0] == 200
    for rule, *what in (("ops", "restore", [30, 30, 900]), ("adds", "fill", [30, 30, 900]),
                        ("size", "dig", [30, 30, 900], 9), ("boxes", "dig", [99, 30, 900])):
        status, text = post(*what)
        assert status == 403 and f"edit_limits.{rule}" in text
    for flags in ("--ops", "mine"), ("--size", "0"), ("--boxes", "0,0,0"), ("--adds", "*"):
        assert mint(*flags).returncode == 2
    reader = karst("token", "ana", "--key", guarded.signer.private, "--ops", "dig")
    assert reader.returncode == 2 and "add --rights edit" in reader.stderr


def test_no_accepted_stroke_changes_a_sample_in_a_protected_box(guarded):
    admin, player = admin_of(guarded, guarded.signer), player_of(guarded, guarded.signer)
    admin.create("siege", preset="noise")
    protect(admin, "siege", {"name": "keep", "from": [-1, -1, -1], "to": [34, 34, 34]})

    def samples():
        return [admin.hashes("siege", [(0, 0, 0, 0)], product)
                for product in (pb.PRODUCT_DENSITY, pb.PRODUCT_MATERIALS)]

    before, chance = samples(), random.Random(5)
    for rules in [1, 2, 2] * 20:
        # Each stroke backs out of the box until it is let through.
        made, axis = (any_stroke, any_new_stroke)[rules - 1](chance, 8), chance.choice("xyz")
        while (error := try_edit(player, "siege", made, rules=rules).error).code:
            assert error.message == "stroke 1: it comes within 8 voxels of the protected box 'keep'"
            for field in [axis] + [f"end_{axis}"] * (made.shape == pb.SHAPE_CAPSULE):
                setattr(made, field, getattr(made, field) - UNIT)
    assert head(admin, "siege")[0] == 60 and samples() == before
    edit(admin, "siege", stroke((16, 16, 16), 12))
    assert samples() != before


@pytest.mark.any_store
def test_boxes_are_kept_and_inherited(start_guarded, signer, tmp_path):
    server = start_guarded()
    admin, dig = admin_of(server, signer), stroke((9, 9, -9))
    admin.create("town", layout=LEVEL)
    for x in range(3):
        edit(admin, "town", stroke((100 + x, 0, 0)))
    bank = {"name": "bank", "from": [500, 0, 0], "to": [501, 1, 1]}
    assert names(protect(admin, "town", {**SPAWN, "to": [1, 1, -31]}, bank, SPAWN)) == [
        "bank", "spawn"]
    for bad in {**SPAWN, "name": "no good"}, {**SPAWN, "to": [0, 32, 0]}:
        assert protect(admin, "town", bad, remove=["bank"]).error.code == pb.ERROR_BAD_REQUEST
    crowd = [{**bank, "name": f"plot-{i}"} for i in range(1023)]
    assert "at most 1024" in protect(admin, "town", *crowd).error.message
    assert protect(admin, "absent", SPAWN).error.code == pb.ERROR_NO_WORLD

    flags = ["--server", server.address, "--token", signer.token(rights=["admin"])]
    karst_json("world", "fork", "town", "early", "--revision", 1, *flags)
    for name in "replayed", "snapshot":
        karst_json("world", "export", "town", tmp_path / name, *flags)
        karst_json("world", "import", tmp_path / name, name, *flags)
        admin.call(trim_world=pb.TrimWorld(name="town", before_revision=2))
    assert names(protect(admin, "town", remove=["spawn", "absent"])) == ["bank"]
    edit(player_of(server, signer), "town", dig)
    admin.call(delete_world=pb.DeleteWorld(name="town"))
    admin.create("town", layout=LEVEL)
    server.kill()

    player = player_of(start_guarded(), signer)
    assert names(protect(player, "town")) == []
    for name in "early", "replayed", "snapshot":
        assert "'spawn'" in refusal(player, name, dig)
        assert names(protect(player, name)) == ["bank", "spawn"]


def test_every_node_heeds_a_change_at_once(start_guarded, signer, postgres):
    url = new_database(postgres)
    nodes = [start_guarded("--database", url, data=name) for name in "ab"]
    admins, players = ([kind(node, signer) for node in nodes] for kind in (admin_of, player_of))
    for turn in range(4):
        admin, player = admins[turn % 2], players[1 - turn % 2]
        edit(player, "demo", stroke((9, 9, -9)))
        protect(admin, "demo", SPAWN)
        assert "'spawn'" in try_edit(player, "demo", stroke((9, 9, -9))).error.message
        protect(admin, "demo", remove=["spawn"])
        if turn > 1:
            assert names(protect(player, "demo")) == []


def test_http_and_the_command_change_boxes(start):
    server, route = start(), "/v1/worlds/demo/protected"
    assert server.json("PUT", route + "/spawn?from=32,0,-32&to=0,32,0") == {"boxes": [SPAWN]}
    assert "both from and to" in str(server.json("PUT", route + "/bank?from=0,0,0", status=400))
    command = ["world", "protect", "demo", "--server", server.address]
    both = karst_json(*command, "bank", "--from", "-5,0,0", "--to", "1,1,1")
    assert both == server.json("GET", route) == karst_json(*command)
    assert both["boxes"] == [{"name": "bank", "from": [-5, 0, 0], "to": [1, 1, 1]}, SPAWN]
    for wrong in ["bank"], ["--remove"], ["bank", "--remove", "--to", "1,1,1"]:
        assert karst(*command, *wrong).returncode == 2
    mistyped = karst(*command, "spwan", "--remove")
    assert mistyped.returncode == 2 and "did you mean 'spawn'" in mistyped.stderr
    assert karst_json(*command, "bank", "--remove") == {"boxes": [SPAWN]}
    assert server.json("DELETE", route + "/spawn") == {"boxes": []}


@pytest.mark.parametrize("damage", [
    "DELETE FROM protections", "UPDATE heads SET protection = 0",
    "UPDATE protections SET boxes = CAST(replace(boxes, 'spawn', 'spawm') AS BLOB)"])
def test_a_backup_keeps_boxes_and_damage_never_opens_them(start, tmp_path, damage):
    karst_json("world", "create", "town", "--preset", "noise", "--data", tmp_path / "old")
    karst_json("world", "protect", "town", "spawn", "--from", "0,0,-32", "--to", "32,32,0",
               "--data", tmp_path / "old")
    for verb, folder in ("backup", "old"), ("restore", "data"):
        done = run(BUILD / "karstd", verb, tmp_path / "copy.db", "--data", tmp_path / folder)
        assert done.returncode == 0, done.stderr
    assert start().json("GET", "/v1/worlds/town/protected") == {"boxes": [SPAWN]}
    with closing(sqlite3.connect(tmp_path / "old/worlds.db")) as database:
        database.executescript(damage)
    assert "protected boxes" in run(BUILD / "karstd", "check", "--data", tmp_path / "old").stdout
    error = try_edit(start(data="old").link(), "town", stroke((9, 9, -9))).error
    assert error.code == pb.ERROR_STORAGE and "protected boxes" in error.message
