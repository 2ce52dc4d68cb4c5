"""Views and anchors."""

import itertools
import math
import random

import numpy
import pytest

from costly import far_anchors, scattered
from digging import any_stroke, edit, stroke
from harness import FULL, frame, pb, wait_until
from watching import Watcher, ancestors, camera, check_that_a_dig_ends_occlusion

pytestmark = [pytest.mark.any_store, pytest.mark.local_too]

UNCACHED = ("--memory-cache-mb", 0, "--disk-cache-mb", 0)


def corners(key, eye):
    side = 32 << key[0]
    ends = [(n * side, (n + 1) * side) for n in key[1:]]
    return numpy.array(list(itertools.product(*ends))) - eye


def distance(key, eye):
    box = corners(key, eye)
    return numpy.linalg.norm(numpy.clip(0, box[0], box[-1]))


def must_split(key, eye, way, view):
    """The rules of docs/views.md, apart from seals."""
    ahead = numpy.array(way) / numpy.linalg.norm(way)
    right = numpy.cross(ahead, (0, 0, 1))
    right /= numpy.linalg.norm(right)
    depth, across, up = (corners(key, eye) @ v for v in (ahead, right, numpy.cross(right, ahead)))
    rise, far = math.tan(math.radians(30)), distance(key, eye)
    faced = far < view.rear_radius or all(
        (depth * slope + sign * side >= 0).any()
        for side, slope in ((up, rise), (across, rise * 16 / 9)) for sign in (1, -1))
    pixels = (1 << key[0]) * 540 / rise / max(far, 1e-9)
    return key[0] > 0 and (far < 32 or pixels > view.pixel_error * (1 if faced else 4))


@pytest.mark.parametrize("seed", range(12 if FULL else 3))
def test_the_selection_equals_brute_force_and_covers_space_once(server, seed):
    chance = random.Random(seed)
    eye = [chance.uniform(-900, 900) for _ in range(3)] if seed else [0, 0, 0]
    way = [chance.uniform(-1, 1) for _ in range(3)]
    view = camera(eye, way, pixel_error=chance.choice([24, 40]), rear_radius=90)
    watcher = Watcher(server.link(), "noise", camera=view)
    watcher.settle()
    expected, open_ = set(), [(10, *at) for at in itertools.product((-1, 0), repeat=3)]
    while open_:
        lod, x, y, z = key = open_.pop()
        if distance(key, eye) <= view.distance and must_split(key, eye, way, view):
            open_ += [(lod - 1, 2 * x + i, 2 * y + j, 2 * z + k)
                      for i, j, k in itertools.product((0, 1), repeat=3)]
        elif distance(key, eye) <= view.distance:
            expected.add(key)
    assert watcher.tiles.keys() == expected
    shown = {key for key, reason in watcher.reasons().items() if reason != pb.REASON_UNSELECTED}
    assert shown == expected
    watcher.check_seams()
    watcher.check_content(server.link(), "noise")


def test_a_large_report_is_of_its_own_move_and_is_refused_if_its_view_ends(start):
    def report_of(turn):
        return link.send(update_view=pb.UpdateView(view=view, anchors=far_anchors(turn),
                                                   report=True))

    def reply_to(request):
        return next(reply for reply in iter(link.receive, None) if reply.id == request)

    link = start().link()
    view = link.send(open_view=pb.OpenView(world="demo", anchors=far_anchors(0), window_bytes=1))
    tiles = list(reply_to(report_of(1)).report.tiles)
    wanted = [tiles[at:at + 4] for at in range(0, len(tiles), 5)
              if tiles[at + 4] != pb.REASON_UNSELECTED]
    assert sorted(wanted) == [[0, 2048 * i + x, 2048 + y, z] for i in range(256)
                              for x in (-1, 0) for y in (-1, 0) for z in (-1, 0)]
    link.write(b"".join(frame(request) for request in [
        pb.Request(id=900, update_view=pb.UpdateView(view=view, report=True)),
        pb.Request(id=901, cancel=pb.Cancel(request_id=view))]))
    reply = reply_to(900)
    assert reply.error.code == pb.ERROR_CANCELLED or len(reply.report.tiles) == len(tiles)
    report_of(0)  # The connection closes while this one is under way.


def test_ground_underfoot_comes_first_and_ready_follows_it(server):
    eye = (5000, 300, 10)
    watcher = Watcher(server.link(), camera=camera(eye, pixel_error=8))
    for eye in eye, (-9000, 70, -300):
        watcher.move(camera=camera(eye, pixel_error=8))
        before = len(watcher.received)
        assert watcher.settle(lambda batch: batch.ready).waiting > 0
        near = itertools.product(*[range(int(n) // 32 - 1, int(n) // 32 + 2) for n in eye])
        assert all((0, *at) in watcher.tiles for at in near if distance((0, *at), eye) < 32)
        early = len(watcher.received) - before
        watcher.settle()
        assert early < (len(watcher.received) - before) / 3


def test_flying_and_turning_opens_no_gap(server):
    watcher, chance = Watcher(server.link(), camera=camera((0, 0, 40))), random.Random(1)
    watcher.settle()
    for step in range(1, 40 if FULL else 10):
        eye = (step * 45, 0, 40)
        watcher.move(camera=camera(eye, (math.cos(step), math.sin(step), -0.2)))
        probes = [(0, *((n + chance.randint(-r, r)) // 32 for n in eye))
                  for r in (40, 200, 700) for _ in range(40)]
        for _ in watcher.each_batch(lambda batch: batch.waiting < 20):
            watcher.check_seams()
            assert all(watcher.covering(key) for key in probes)
    watcher.move(camera=camera((90000, 0, 0)))
    watcher.settle()
    assert all(distance(key, (90000, 0, 0)) <= 2300 for key in watcher.tiles)


def test_a_still_camera_costs_nothing_and_small_moves_cause_no_churn(server):
    watcher = Watcher(server.link(), camera=camera((32, 64, 20)))
    watcher.settle()
    selections = server.metric('stage_seconds_count{stage="select"}')
    watcher.move(camera=camera((32.2, 64, 20)))
    assert watcher.settle().bytes == 0
    assert server.metric('stage_seconds_count{stage="select"}') == selections
    for swing in range(8):
        count = len(watcher.received)
        watcher.move(camera=camera((32 + swing % 2 * 3, 64, 20), (1, swing % 2 * 0.04, 0)))
        watcher.settle()
        assert swing < 2 or len(watcher.received) == count


def test_look_ahead_refines_where_the_camera_will_be(server):
    for look_ahead in False, True:
        watcher = Watcher(server.link(), camera=camera(velocity_x=300, look_ahead=look_ahead))
        watcher.settle()
        assert ((0, 9, 0, 0) in watcher.tiles) == look_ahead


def test_a_budget_holds_detail_back_and_leaves_no_hole(server):
    free, tight = (Watcher(server.link(), camera=camera((0, 0, 30), pixel_error=8, budget_bytes=b))
                   for b in (0, 40_000_000))
    assert free.settle().detail == 1 > tight.settle().detail
    used = [12 * sum(tile.size for tile in each.tiles.values()) for each in (free, tight)]
    assert used[0] > 40_000_000 >= used[1] > 25_000_000
    covered = tight.tiles.keys() | {above for key in tight.tiles for above in ancestors(key)}
    assert all(tight.covering(key) or key in covered for key in free.tiles)
    assert pb.REASON_BUDGET in tight.reasons().values() and (0, 0, 0, 0) in tight.tiles
    tight.check_seams()


def test_sealed_strates_stay_coarse_until_the_seal_is_dug(start):
    server = start()
    link = server.link()
    floor = link.call(open_world=pb.OpenWorld(name="demo")).world.strates[0].bottom
    view = camera((3000, 0, floor + 60), (1, 0, -0.3), pixel_error=8)
    watcher, under = Watcher(server.link(), camera=view), (0, 3100 // 32, 0, (floor - 76) // 32)
    watcher.settle()
    assert watcher.reasons()[watcher.covering(under)] == pb.REASON_HIDDEN
    edit(link, "demo", stroke((3100, 10, floor), 20))
    watcher.settle(lambda batch: batch.revision == 1 and batch.waiting == 0)
    assert under in watcher.tiles


def test_occluded_ground_stays_coarse_until_a_dig_opens_it(start):
    server = start(*UNCACHED)
    check_that_a_dig_ends_occlusion(server.link(), server.link())


def test_fast_digging_shows_whole_revisions_in_order(start):
    server, chance = start("--workers", 1, *UNCACHED), random.Random(2)
    link = server.link()
    watcher = Watcher(server.link(), camera=camera(distance=300), event_radius=200)
    for step in range(60):
        edit(link, "demo", any_stroke(chance))
        watcher.move(camera=camera((step * 2, 0, 0), distance=300))
        batch = watcher.settle(lambda batch: True)
        if step % 15 == 14:
            link.call(fork_world=pb.ForkWorld(name=f"at{step}", source="demo",
                                              revision=batch.revision))
            watcher.check_content(link, f"at{step}")
    assert 0 < batch.revision
    far = edit(link, "demo", stroke((9000, 0, 0), 20))
    last = edit(link, "demo", stroke((100, 0, -20), 9))
    watcher.settle(lambda batch: batch.revision == last.revision and batch.waiting == 0)
    revisions = [batch.revision for batch in watcher.batches]
    assert revisions == sorted(revisions)
    events = [record for batch in watcher.batches for record in batch.edits]
    assert events[-1] == last and far not in events and len(events) > 30
    watcher.check_content(link)
    watcher.check_seams()


def test_an_edit_of_digs_far_apart_rechecks_only_the_tiles_that_they_touch(start):
    server = start()
    link, watcher = server.link(), Watcher(server.link(), camera=camera())
    watcher.settle()
    before = server.metric("tiles_requested_total")
    edit(link, "demo", stroke((-1500, -1500, -1500), 1, pb.OP_FILL), stroke((16, 16, -16), 2),
         stroke((1500, 1500, 900), 1, pb.OP_FILL))
    watcher.settle(lambda batch: batch.revision == 1)
    assert 0 < server.metric("tiles_requested_total") - before <= 3 * 8 < len(watcher.tiles) / 10
    edit(link, "demo", *scattered(200, reach=300))
    watcher.settle(lambda batch: batch.revision == 2 and batch.waiting == 0)
    watcher.check_content(link)


@pytest.mark.parametrize("count, strokes", [(300, 1)] + [(160, 250)] * FULL)
def test_a_slow_view_is_told_of_the_edits_that_it_missed(start, count, strokes):
    server = start()
    link, near = server.link(), pb.Anchors(anchors=[pb.Anchor(radius=8)])
    watcher = Watcher(server.link(), anchors=near, event_radius=1e6, window_bytes=1)
    watcher.settle()
    watcher.pays = False
    edit(link, "demo", stroke((0, 0, -4), 6))
    unpaid = watcher.settle(lambda batch: batch.revision == 1)
    padding = [stroke((9e6, 9e6, 9e6), 1)] * (strokes - 1)
    for step in range(count):
        edit(link, "demo", stroke((0, 0, 900), 2, [pb.OP_FILL, pb.OP_DIG][step % 2]), *padding)
    watcher.link.send(update_view=pb.UpdateView(view=watcher.id, credit=unpaid.bytes))
    batch = watcher.settle(lambda batch: batch.revision == 1 + count)
    assert [record.revision for record in batch.edits] == list(range(2, batch.missed_after + 1))
    assert 0 < batch.missed_edits == count - len(batch.edits) and batch.ByteSize() < 2 << 20


def test_edits_near_a_move_that_waits_come_as_events(start):
    server = start()
    watcher = Watcher(server.link(), anchors=far_anchors(0), event_radius=64, window_bytes=1)
    watcher.pays = False
    watcher.settle(lambda batch: True)
    there = pb.Anchors(anchors=[pb.Anchor(y=-9000, z=900, radius=1)])
    link = server.link()
    # The second move finds the selection for the first under way.
    watcher.move(anchors=far_anchors(1))
    watcher.focus = watcher.ask(update_view=pb.UpdateView(view=watcher.id, anchors=there)).id
    edit(link, "demo", stroke((0, -9000, 900), 2, pb.OP_FILL))
    watcher.pays = True
    watcher.link.send(update_view=pb.UpdateView(
        view=watcher.id, credit=sum(batch.bytes for batch in watcher.batches)))
    watcher.settle(lambda batch: batch.revision == 1)
    assert [record.revision for batch in watcher.batches for record in batch.edits] == [1]


def test_a_reconnecting_client_gets_only_what_changed(start):
    server = start()
    link = server.link()
    terrain = link.call(open_world=pb.OpenWorld(name="demo")).world.terrain_id
    watcher = Watcher(server.link(), camera=camera())
    watcher.settle()
    for change in None, stroke((20, 20, -20), 6):
        if change:
            edit(link, "demo", change)
        watcher = Watcher(server.link(), tiles=watcher.tiles, camera=camera(),
                          held=watcher.held(terrain))
        assert watcher.settle().ready
        assert (0 < len(watcher.received) < 9) if change else not watcher.received
    watcher.check_content(link)


def test_a_client_without_credit_is_sent_little_and_harms_nobody(start):
    server = start()
    slow = Watcher(server.link(), camera=camera(pixel_error=8), window_bytes=20000)
    slow.pays = False
    slow.settle(lambda _: sum(batch.bytes for batch in slow.batches) >= 20000)
    count = len(slow.batches)
    assert slow.ask(ping=pb.Ping()).HasField("pong")
    wait_until(lambda: server.metric("jobs") == 0)
    assert server.metric("tiles_generated_total") < 400
    Watcher(server.link(), camera=camera((7000, 0, 0))).settle()
    assert slow.ask(ping=pb.Ping()) and len(slow.batches) == count
    slow.link.close()
    wait_until(lambda: server.metric("views") == 1)


def test_work_for_a_place_that_was_left_is_dropped(start):
    server = start("--workers", 1)
    watcher = Watcher(server.link(), camera=camera(pixel_error=8))
    for jump in range(1, 11):
        watcher.move(camera=camera((jump * 50000, 0, 0), pixel_error=8))
        watcher.settle(lambda batch: batch.ready)
    watcher.settle()
    assert server.metric("tiles_generated_total") < 3 * len(watcher.tiles)


def test_anchors_give_bare_lod_0_tiles(server):
    def anchors(*xs):
        return pb.Anchors(anchors=[pb.Anchor(x=x, y=16, z=16, radius=20) for x in xs])

    places = [16 + 64000 * i for i in range(100)]
    watcher = Watcher(server.link(), "noise", anchors=anchors(*places))
    assert watcher.settle().ready
    assert watcher.tiles.keys() == {(0, x // 32 + i, j, k) for x in places
                                    for i, j, k in itertools.product((-1, 0, 1), repeat=3)}
    assert not any(tile.skirts for tile in watcher.tiles.values())
    watcher.move(anchors=anchors(16))
    assert watcher.settle().ready and len(watcher.tiles) == 27


def test_a_view_past_the_limits_is_clamped_and_told(start):
    greedy = camera(pixel_error=0.01, distance=1e9, fov=179, rear_radius=1e9)
    watcher = Watcher(start("--view-tiles", 1024).link(), camera=greedy)
    last = watcher.settle()
    assert (last.clamped.distance, last.clamped.fov) == (65536, 150)
    assert last.clamped.pixel_error > 0.1 and last.detail < 1 and len(watcher.tiles) < 1100


@pytest.mark.parametrize("options, code", [
    ({"camera": camera(way=(0, 0, 0))}, pb.ERROR_BAD_REQUEST),
    ({"camera": camera((2.0**31, 0, 0))}, pb.ERROR_OUT_OF_RANGE),
    ({"camera": camera(fov=math.nan)}, pb.ERROR_BAD_REQUEST),
    ({}, pb.ERROR_BAD_REQUEST),
    ({"anchors": pb.Anchors(anchors=[pb.Anchor()] * 257)}, pb.ERROR_TOO_LARGE),
    ({"anchors": pb.Anchors(anchors=[pb.Anchor(x=math.inf)])}, pb.ERROR_OUT_OF_RANGE),
    ({"camera": camera(), "held": pb.HeldTiles(keys=[0, 0, 0, 0, 1, 0, 0, 0], hashes=[1, 1],
                                               sizes=[1, 1], skirts=b"aa")}, pb.ERROR_BAD_REQUEST),
])
def test_bad_views_are_refused(server, options, code):
    assert server.link().call(open_view=pb.OpenView(world="demo", **options)).error.code == code


def test_the_corner_of_the_world_is_an_ordinary_place(server):
    watcher = Watcher(server.link(), camera=camera([2**30] * 3, (0, 0, -1)))
    assert watcher.settle().ready and (0, *[2**25 - 1] * 3) in watcher.tiles
