"""The hybrid mode of libkarst-local: tiles are made in the instance, and karstd keeps the edits."""

import random
import shutil
import time
from contextlib import suppress

import pytest
from digging import any_stroke, edit, edit_all, head, history, stroke, try_edit
from harness import FULL, cube, karst_json, pb, wait_until
from storing import trim
from watching import Watcher, camera, check_that_a_dig_ends_occlusion

GROUND = (60, 60, -4)


def true_hashes(link, keys, world="demo"):
    return [b"" if tile.state == pb.TILE_AIR else tile.hash for tile in link.tiles(world, keys)]


def watch_until_true(watcher, truth, world="demo"):
    """Takes batches until the view shows exactly the server's tiles. Their revision may be older
    than the server's, since an edit that changes no tile brings no batch."""
    digests = [0] + [record.digest for record in history(truth, world)]
    while True:
        last = watcher.batches[-1] if watcher.batches else watcher.settle()
        keys = list(watcher.tiles)
        if last.waiting == 0 and last.focus == watcher.focus and [
                watcher.tiles[key].hash for key in keys] == true_hashes(truth, keys, world):
            assert last.digest == digests[last.revision]
            return watcher.check_seams()
        watcher.settle()


def ray_down(at=GROUND, world="demo", **options):
    ray = pb.Query(kind=pb.QUERY_RAY, x=at[0] * 256, y=at[1] * 256, z=200 * 256, direction_z=-1,
                   distance=400 * 256)
    return pb.RunQueries(world=world, queries=[ray], **options)


def height(link, at=GROUND, world="demo"):
    return link.call(run_queries=ray_down(at, world)).answers.answers[0].z


def cut(hybrid):
    hybrid.cable.is_cut = True
    wait_until(lambda: hybrid.metric("upstream_status") != 0)


def without(*kinds):
    """Alters a cable so that it loses those kinds of reply."""
    return lambda reply: None if reply.WhichOneof("body") in kinds else reply


def restore(start, server):
    server.stop()
    return start("--listen", server.address, data="backup")


@pytest.fixture
def backed_up(start, tmp_path):
    """A server whose backup has one edit."""
    server = start()
    edit(server.link(), "demo", stroke((10, 0, -5)))
    server.stop()
    shutil.copytree(tmp_path / "data", tmp_path / "backup")
    return start()


def dig_at_surface(link, at=GROUND):
    return stroke((*at[:2], height(link, at) / 256), 5)


def test_it_joins_a_dug_world_and_makes_every_tile_and_answer_itself(start, hybrid_of):
    server, chance = start(), random.Random(1)
    truth = server.link()
    edit_all(truth, "demo", [any_stroke(chance, 300) for _ in range(120)] + [stroke(GROUND, 40)])
    link = hybrid_of(server).link()
    watcher = Watcher(link, camera=camera(GROUND))
    watcher.settle()
    box = pb.Region(low_z=-99, high_x=140, high_y=140, high_z=99)
    region = pb.InRegion(world="demo", region=box)
    asked = [{"get_props": region}, {"get_manifest": region},
             {"get_map": pb.GetMap(world="demo", kind=pb.MAP_HEIGHT, region=box)},
             {"run_queries": pb.RunQueries(world="demo", queries=[
                 pb.Query(kind=pb.QUERY_PATH, x=-60 * 256, z=16 * 256, end_y=-70 * 256,
                          end_z=16 * 256),
                 pb.Query(kind=pb.QUERY_SPAWN, way_out=200 * 256)])},
             {"open_world": pb.OpenWorld(name="demo")}]
    own = [watcher.ask(**body) for body in asked]
    assert server.metric("tiles_requested_total") == 0
    for reply, body in zip(own, asked):
        true = truth.call(**body)
        true.id = reply.id
        assert reply == true and not true.HasField("error")
    watch_until_true(watcher, truth)


def test_occlusion_goes_by_the_servers_edits(start, hybrid_of):
    server = start()
    check_that_a_dig_ends_occlusion(hybrid_of(server).link(), server.link())


def test_a_query_waits_for_all_the_ground_that_it_crosses(start, hybrid_of):
    server = start()
    truth = server.link()
    edit(truth, "demo", *[stroke((x, 0, 900), 9, pb.OP_FILL) for x in (2000, 3000)])
    ray = pb.Query(kind=pb.QUERY_RAY, z=900 * 256, direction_x=1, distance=4096 * 256)
    asked = pb.RunQueries(world="demo", queries=[ray])
    answers = hybrid_of(server).link().call(run_queries=asked).answers
    assert answers == truth.call(run_queries=asked).answers and answers.answers[0].hit


def test_it_digs_among_others_loses_its_link_and_ends_with_the_servers_ground(start, hybrid_of):
    server, chance = start(), random.Random(2)
    truth, hybrid = server.link(), hybrid_of(server)
    watcher, own = Watcher(hybrid.link(), camera=camera(distance=900)), hybrid.link()
    watcher.settle()
    sent = 0

    def resuming(action):
        """A cut amid loading makes it load the world anew, and a stream then opens a new view."""
        nonlocal watcher
        try:
            action(watcher)
        except AssertionError as fault:
            assert " anew; try again" in str(fault)
            watcher = Watcher(hybrid.link(), camera=camera(distance=900))
            action(watcher)

    for turn in range(60 if FULL else 6):
        hybrid.cable.is_cut = turn % 3 == 1
        for _ in range(8):
            own.send(edit=pb.Edit(world="demo", actor="own", strokes=[any_stroke(chance)]))
            sent += 1
            edit(truth, "demo", any_stroke(chance, chance.choice([40, 600, 5000])))
        edit(truth, "demo", stroke([chance.uniform(-900, 900) for _ in "xy"] + [0], 40))
        watcher.move(camera=camera([chance.uniform(-300, 300) for _ in "xy"] + [9], distance=900))
        if not hybrid.cable.is_cut:
            resuming(Watcher.settle)
    answered = [own.receive().edited.record for _ in range(sent)]
    assert [record for record in history(truth, "demo") if record.actor == "own"] == answered
    resuming(lambda view: watch_until_true(view, truth))
    wait_until(lambda: head(own, "demo") == head(truth, "demo"))


def test_an_edit_shows_before_the_server_has_it(start, hybrid_of):
    server = start()
    truth, hybrid = server.link(), hybrid_of(server)
    link, digger = hybrid.link(), hybrid.link()
    before, dig = height(link), dig_at_surface(truth)
    anchors = pb.Anchors(anchors=[pb.Anchor(x=60, y=60, z=before / 256, radius=8)])
    watcher = Watcher(hybrid.link(), anchors=anchors, event_radius=50)
    watcher.settle()
    cut(hybrid)
    digger.send(edit=pb.Edit(world="demo", strokes=[dig]))
    assert watcher.settle().revision == 0
    predicted, shown = height(link), {key: tile.hash for key, tile in watcher.tiles.items()}
    assert predicted < before == height(truth)
    assert link.call(list_worlds=pb.ListWorlds()).error.code == pb.ERROR_UNAVAILABLE
    hybrid.cable.is_cut = False
    record = digger.receive().edited.record
    assert height(link) == height(truth) == predicted
    assert list(watcher.settle(lambda batch: batch.revision == 1).edits) == [record]
    assert list(shown.values()) == true_hashes(truth, list(shown))


def test_an_undo_is_seen_as_soon_as_it_is_answered(start, hybrid_of):
    server = start()
    truth, hybrid = server.link(), hybrid_of(server)
    link, watcher = hybrid.link(), Watcher(hybrid.link(), camera=camera(GROUND, distance=900))
    before = height(link)
    edit(link, "demo", dig_at_surface(truth), actor="eve")
    watch_until_true(watcher, truth)
    assert height(link) < before
    assert edit(link, "demo", undo=pb.EditFilter(actor="eve")).undone == 1
    assert height(link) == before
    watch_until_true(watcher, truth)


def test_a_piece_is_gone_as_soon_as_it_is_answered(start, hybrid_of):
    server = start()
    truth, link = server.link(), hybrid_of(server).link(protocol=2)
    edit(link, "demo", stroke((30, 30, -30), 3, pb.OP_FILL, shape=pb.SHAPE_CAPSULE,
                              end_x=30 * 256, end_y=30 * 256, end_z=60 * 256))
    before = link.hashes("demo", cube(4))
    assert len(try_edit(link, "demo", stroke((30, 30, 40), 6), detach=True).edited.detached) == 1
    assert before != link.hashes("demo", cube(4)) == truth.hashes("demo", cube(4))


def test_a_refused_edit_is_taken_back(start_guarded, hybrid_of, signer):
    server = start_guarded()
    link = hybrid_of(server, signer.token(rights=["read", "replicate"])).link()
    before = height(link)
    assert try_edit(link, "demo", dig_at_surface(link)).error.code == pb.ERROR_FORBIDDEN
    assert try_edit(link, "demo", stroke(GROUND, 900)).error.code == pb.ERROR_FORBIDDEN
    assert height(link) == before


def test_it_says_why_it_cannot_follow(start_guarded, hybrid_of, signer):
    server = start_guarded()
    for token, world, code, word in [
            (signer.token(rights=["read"]), "demo", pb.ERROR_FORBIDDEN, "replicate"),
            (signer.token(rights=["read", "replicate"]), "none", pb.ERROR_NO_WORLD, "none"),
            ("forged", "demo", pb.ERROR_UNAUTHORIZED, "token")]:
        error = hybrid_of(server, token).link().call(open_world=pb.OpenWorld(name=world)).error
        assert error.code == code and word in error.message


def test_distant_edits_cost_it_next_to_nothing(start, hybrid_of):
    server, chance = start(), random.Random(3)
    truth, hybrid = server.link(), hybrid_of(server)
    watcher = Watcher(hybrid.link(), camera=camera())
    watcher.settle()
    before = hybrid.cable.received
    edit_all(truth, "demo", [stroke((9000 + chance.uniform(0, 99), 0, -9)) for _ in range(600)])
    assert hybrid.link().tiles("demo", cube(1), min_revision=600)[0].revision == 600
    assert hybrid.cable.received - before < 3000 + len(truth.call(
        open_world=pb.OpenWorld(name="demo")).SerializeToString())


def test_other_requests_are_the_servers_to_answer(start, hybrid_of):
    server = start()
    truth, link = server.link(), hybrid_of(server).link()
    assert link.create("made", preset="noise").created
    record = edit(link, "made", stroke((9, 9, 9)), id="once")
    assert try_edit(link, "made", stroke((9, 9, 9)), id="once").edited.repeated
    assert try_edit(link, "made", stroke((1, 1, 1)), dry_run=True).edited.record.revision == 1
    link.call(fork_world=pb.ForkWorld(name="fork", source="made"))
    assert history(link, "fork") == [record]
    assert link.hashes("fork", cube(2)) == truth.hashes("made", cube(2))
    waiting = link.send(get_edits=pb.GetEdits(world="made", after_revision=1, wait=True))
    link.send(cancel=pb.Cancel(request_id=waiting))
    assert link.receive().error.code == pb.ERROR_CANCELLED and link.receive().HasField("done")
    link.call(delete_world=pb.DeleteWorld(name="made"))
    listed = link.call(list_worlds=pb.ListWorlds()).worlds.worlds
    assert [world.name for world in listed] == ["demo", "fork"]


def test_a_world_that_is_replaced_while_it_is_away_is_opened_anew(start, hybrid_of):
    server = start()
    truth, hybrid = server.link(), hybrid_of(server)
    truth.create("w", preset="noise")
    link, digger = hybrid.link(), hybrid.link()
    old = link.hashes("w", cube(2))
    cut(hybrid)
    digger.send(edit=pb.Edit(world="w", strokes=[stroke((0, 0, 0))]))
    wait_until(lambda: link.hashes("w", cube(2)) != old)
    truth.call(delete_world=pb.DeleteWorld(name="w"))
    new = truth.create("w", seed=2, preset="noise")
    hybrid.cable.is_cut = False
    assert digger.receive().error.code == pb.ERROR_DIVERGED
    wait_until(lambda: link.call(open_world=pb.OpenWorld(name="w")).world.id == new.id)
    assert link.hashes("w", cube(2)) == truth.hashes("w", cube(2))
    assert head(truth, "w")[0] == 0


def test_a_world_that_is_restored_while_it_is_away_is_loaded_anew(start, backed_up, hybrid_of):
    hybrid = hybrid_of(backed_up)
    link, waiter = hybrid.link(), hybrid.link()
    undug = height(link)
    edit(link, "demo", dig_at_surface(link))
    cut(hybrid)
    link.send(edit=pb.Edit(world="demo", actor="away", strokes=[stroke((0, 0, 0))]))
    truth = restore(start, backed_up).link()
    edit_all(truth, "demo", [stroke((0, 20, -5)), stroke((0, -20, -5))])
    waiter.send(run_queries=ray_down((9000, 0)))
    assert height(waiter) != undug  # So the first query has been taken, and waits for its zones.
    hybrid.cable.is_cut = False
    assert waiter.receive().error.code == pb.ERROR_UNAVAILABLE
    assert link.receive().edited.record == history(truth, "demo")[3]
    assert height(link) == undug and head(link, "demo") == head(truth, "demo")
    assert link.hashes("demo", cube(2)) == truth.hashes("demo", cube(2))


def test_it_does_not_wait_for_a_revision_that_a_restore_took_back(start, backed_up, hybrid_of):
    hybrid, seen = hybrid_of(backed_up), []
    link = hybrid.link()
    undug = height(link)
    hybrid.cable.alter = lambda reply: seen.append(reply) or without("edits")(reply)
    link.send(edit=pb.Edit(world="demo", strokes=[dig_at_surface(link)]))
    wait_until(lambda: any(reply.HasField("edited") for reply in seen))
    cut(hybrid)
    restore(start, backed_up)
    hybrid.cable.alter, hybrid.cable.is_cut = without(), False
    assert link.receive().edited.record.revision == 2
    assert height(link) == undug


def test_a_request_is_not_told_that_a_world_which_is_loaded_anew_is_missing(start, hybrid_of):
    server = start()
    hybrid, opened = hybrid_of(server), []
    link = hybrid.link()
    height(link)

    def diverge_once_opened(reply):
        opened.extend([reply] * reply.HasField("world"))
        if not reply.HasField("edits"):
            return reply
        refusal = pb.Error(code=pb.ERROR_DIVERGED)
        return pb.Reply(id=reply.id, error=refusal) if opened else pb.Reply(
            id=reply.id, edits=pb.Edits())

    hybrid.cable.alter = diverge_once_opened
    edit(server.link(), "demo", stroke((9000, 0, 0)))
    assert link.call(run_queries=ray_down(min_revision=1)).error.code == pb.ERROR_UNAVAILABLE


def test_zones_ahead_of_its_edits_are_not_trusted_once_the_server_has_reloaded(start, hybrid_of):
    hybrid = hybrid_of(start())

    def pretend(reply):
        if reply.HasField("zones"):
            reply.zones.revision += 1
        return reply

    hybrid.cable.alter = pretend
    height(hybrid.link())
    refusal = pb.Error(code=pb.ERROR_UNAVAILABLE)
    hybrid.cable.alter = lambda reply: pb.Reply(id=reply.id, error=refusal)
    assert hybrid.link().call(run_queries=ray_down((9000, 0))).error.code == pb.ERROR_UNAVAILABLE


def test_an_edit_waits_for_the_server_even_while_its_world_is_loaded_anew(start, hybrid_of):
    server = start()
    hybrid = hybrid_of(server)
    link = hybrid.link()
    dig = dig_at_surface(link)
    refusal = pb.Error(code=pb.ERROR_DIVERGED)
    hybrid.cable.alter = lambda reply: None if reply.HasField("edited") else pb.Reply(
        id=reply.id, error=refusal)
    link.send(edit=pb.Edit(world="demo", strokes=[dig]))
    wait_until(lambda: hybrid.metric("worlds") == 0)
    cut(hybrid)
    hybrid.cable.alter, hybrid.cable.is_cut = without(), False
    assert [link.receive().edited.record] == history(server.link(), "demo")


def test_an_edit_of_too_many_strokes_does_not_hold_up_the_others(start, hybrid_of):
    link = hybrid_of(start("--arena-kb", 512)).link()
    dig = dig_at_surface(link)
    assert try_edit(link, "demo", *[dig] * 9000).error.code == pb.ERROR_TOO_LARGE
    assert edit(link, "demo", dig).revision == 1


def test_queries_that_wait_for_the_server_do_not_hold_up_the_others(start, hybrid_of):
    hybrid = hybrid_of(start())
    link = hybrid.link()
    before = height(link)
    cut(hybrid)
    for _ in range(8):
        link.send(run_queries=ray_down((9000, 0)))
    assert height(link) == before
    hybrid.cable.is_cut = False
    assert all(link.receive().answers.answers[0].hit for _ in range(8))


def test_ground_beyond_the_worlds_edge_is_not_waited_for(start, hybrid_of):
    server = start()
    truth, link, edge = server.link(), hybrid_of(server).link(), 1 << 30
    for sign in (1, -1):
        edit(truth, "demo", stroke((sign * (edge - 200), 0, 900), 9, pb.OP_FILL))
        asked = pb.RunQueries(world="demo", min_revision=head(truth, "demo")[0], queries=[
            pb.Query(kind=pb.QUERY_RAY, x=sign * (edge - 1) * 256, z=z * 256, direction_x=way,
                     distance=4096 * 256) for way in (1, -1) for z in (900, 30)])
        assert link.call(run_queries=asked).answers == truth.call(run_queries=asked).answers
        corners = [(lod, *[min(sign * (edge >> 5 + lod), (edge >> 5 + lod) - 1)] * 3)
                   for lod in range(11)]
        assert link.hashes("demo", corners) == truth.hashes("demo", corners)


def test_a_world_is_gone_as_soon_as_its_deletion_is_answered(start, hybrid_of):
    hybrid = hybrid_of(start())
    link = hybrid.link()
    height(link)
    hybrid.cable.alter = without("error")
    link.call(delete_world=pb.DeleteWorld(name="demo"))
    created = link.create("demo", preset="noise")
    assert link.call(open_world=pb.OpenWorld(name="demo")).world.id == created.id


def test_it_lets_go_of_unused_ground_and_keeps_what_a_view_shows(start, hybrid_of):
    server, chance = start(), random.Random(4)
    truth, hybrid = server.link(), hybrid_of(server, "", "--edit-cache-mb", 1)
    far = (9000, 0, 0)
    edit_all(truth, "demo", [stroke((9000 + chance.uniform(-99, 99), chance.uniform(-99, 99), -20),
                                    30) for _ in range(19)] + [stroke((70, 70, -9))])
    link = hybrid.link()
    anchors = pb.Anchors(anchors=[pb.Anchor(x=60, y=60, z=height(truth) / 256, radius=8)])
    watcher = Watcher(hybrid.link(), anchors=anchors)
    watcher.settle()
    assert height(link, far) == height(truth, far)
    loaded = hybrid.metric("edit_cache_bytes")
    assert loaded > 1 << 19
    # The gauge moves only when a reader lets go of nodes.
    wait_until(lambda: height(link) and hybrid.metric("edit_cache_bytes") < loaded / 2)
    edit_all(truth, "demo", [dig_at_surface(truth, far), dig_at_surface(truth)])
    watcher.settle(lambda batch: batch.revision == 22)
    watcher.check_content(truth)
    assert height(link, far) == height(truth, far)


def test_a_new_token_brings_it_back(start_guarded, hybrid_of, signer):
    server, rights = start_guarded(), ["read", "replicate", "edit"]
    hybrid = hybrid_of(server, signer.token(rights=rights, exp=time.time() - 3600))
    wait_until(lambda: hybrid.metric("upstream_status") == pb.ERROR_UNAUTHORIZED)
    hybrid.http("PUT", "/" + signer.token(rights=rights, sub="new"))
    wait_until(lambda: hybrid.metric("upstream_status") == 0)
    assert edit(hybrid.link(), "demo", stroke(GROUND)).actor == "new"


def test_it_follows_over_noise_and_only_the_pinned_server(start, hybrid_of, tmp_path):
    pin, other = (karst_json("keygen", tmp_path / name, "--tcp")["server_key"] for name in "ab")
    server = start("--tcp-key", tmp_path / "a.key")
    first, second = (hybrid_of(server, server_key=pin).link() for _ in range(2))
    before = height(second)
    edit(first, "demo", dig_at_surface(first))
    wait_until(lambda: height(second) == height(first) < before)
    error = hybrid_of(server, server_key=other).link().call(run_queries=ray_down()).error
    assert error.code == pb.ERROR_UNAUTHORIZED and "pinned" in error.message


def test_a_snapshot_without_the_zones_that_were_asked_for_is_refused(start, hybrid_of):
    hybrid, snapshots = hybrid_of(start()), []

    def repeat_first(reply):
        if not reply.HasField("zones"):
            return reply
        snapshots.append(reply.zones)
        return pb.Reply(id=reply.id, zones=snapshots[0])

    hybrid.cable.alter = repeat_first
    link = hybrid.link()
    link.hashes("demo", [(0, 0, 0, 0)])
    assert link.tiles("demo", [(0, 900, 0, 0)])[0].error.code == pb.ERROR_UNAVAILABLE


def numbers_in(message):
    """Lists each whole number in a message, as its holder and field."""
    for field in message.DESCRIPTOR.fields:
        value = getattr(message, field.name)
        if field.message_type and field.label == field.LABEL_REPEATED:
            yield from (number for each in value[:3] for number in numbers_in(each))
        elif field.message_type and message.HasField(field.name):
            yield from numbers_in(value)
        elif field.cpp_type <= field.CPPTYPE_UINT64:
            yield message, field


def test_it_outlives_a_server_that_sends_wrong_numbers(start, hybrid_of):
    server, chance = start(), random.Random(5)
    truth, hybrid = server.link(), hybrid_of(server)
    to_spoil = []

    def spoil(reply):
        if to_spoil and reply.HasField(to_spoil[0]) and (reply.zones.count or reply.edits.edits):
            holder, field = chance.choice(list(numbers_in(getattr(reply, to_spoil[0]))))
            value = chance.choice([0, 1, -1, 99, 2**31 - 1, -2**31, 2**63 - 1, 2**64 - 1])
            with suppress(ValueError):
                if field.label == field.LABEL_REPEATED:
                    getattr(holder, field.name).extend([chance.choice([3, value]), value, 0, value])
                else:
                    setattr(holder, field.name, value)
            to_spoil.clear()
        return reply

    hybrid.cable.alter = spoil
    anchors = pb.Anchors(anchors=[pb.Anchor(radius=2)])
    for turn in range(600 if FULL else 20):
        name, link = f"w{turn}", hybrid.link()
        truth.create(name, preset="noise")
        to_spoil.append("edits" if turn % 5 else "zones")
        link.send(open_view=pb.OpenView(world=name, anchors=anchors, event_radius=99))
        wait_until(lambda: edit(truth, name, stroke((0, 0, 0), 2, pb.OP_DIG))
                   and edit(truth, name, stroke((0, 0, 0), 2, pb.OP_RESTORE)) and not to_spoil)
        truth.call(delete_world=pb.DeleteWorld(name=name))
        link.close()
    truth.create("sound", preset="noise")
    assert hybrid.link().hashes("sound", cube(2)) == truth.hashes("sound", cube(2))


def test_streams_of_hybrid_players_dig_together(start):
    server = start()
    seen = karst_json("load", "demo", "--hybrid", "--route", "dig", "--clients", 3, "--groups", 1,
                      "--seconds", 2, "--pixels", 64, "--distance", 300, "--check", "--server",
                      server.address)
    assert seen["losses"] == 0 and seen["checked_tiles"] > 8
    assert head(server.link(), "demo")[0] == seen["digs"] > 8


def test_a_filter_lists_near_edits_and_names_the_far_zones_of_others(server):
    link = server.link()
    near, far, out = (edit(link, "noise", stroke((x, 0, 0), 20)) for x in (0, 700, 90000))
    boxes = pb.ZoneFilter(near_boxes=[0, -1, -1, -1, 1, 1, 1], far_boxes=[3, -9, -9, -9, 9, 9, 9])
    page = link.call(get_edits=pb.GetEdits(world="noise", filter=boxes)).edits
    assert list(page.edits) == [near] and page.last_skipped == pb.EditRecord(
        revision=3, digest=out.digest, chain=out.chain)
    assert sorted(zip(*[iter(page.far_zones)] * 4)) == sorted(
        (zone.lod, zone.x, zone.y, zone.z) for zone in far.zones if zone.lod == 3) != []
    link.send(get_edits=pb.GetEdits(world="noise", after_revision=1, filter=boxes, wait=True))
    edit(server.link(), "noise", stroke((700, 9, 0)))
    again = edit(server.link(), "noise", stroke((30, 0, 0), 20))
    assert list(link.receive().edits.edits) == [again]
    for bad, code in [([1] * 8, pb.ERROR_BAD_REQUEST), ([1] * 7 * 65, pb.ERROR_TOO_LARGE)]:
        asked = pb.GetEdits(world="noise", filter=pb.ZoneFilter(far_boxes=bad))
        assert link.call(get_edits=asked).error.code == code


def test_a_hybrid_passes_trims_on_and_loads_anew_if_it_lacks_trimmed_edits(start, hybrid_of):
    server = start()
    hybrid = hybrid_of(server)
    truth, link = server.link(), hybrid.link()
    height(link)
    for depth in range(3):
        edit(link, "demo", stroke((60, 60, -4 * depth), 6))
    assert trim(link, "demo", 2).trimmed_before == 2
    assert history(link, "demo") == history(truth, "demo") and len(history(truth, "demo")) == 2
    before = height(link)
    cut(hybrid)
    edit_all(truth, "demo", [stroke((60, 60, before / 256 - 4 * i), 6) for i in range(3)])
    trim(truth, "demo", 6)
    hybrid.cable.is_cut = False
    wait_until(lambda: [answer.z for answer in link.call(run_queries=ray_down()).answers.answers]
               == [height(truth)])
    assert height(truth) < before
