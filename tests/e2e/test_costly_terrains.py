"""A terrain that takes long to build holds up no other world, and is built only once."""

import costly
import pytest
from digging import edit, stroke
from harness import pb, wait_until
from storing import check, fork

BUILT = "terrain_builds_total"
CHANGES = 'stage_seconds_count{stage="world_change"}'


@pytest.mark.heavy
def test_cheaper_worlds_pass_a_queue_of_costly_ones_which_can_be_cancelled(start):
    server = start()
    link, hog = server.link(), server.link(protocol=2)
    asked = [hog.send(fork_world=pb.ForkWorld(name=f"w{seed}", source="demo", seed=seed,
                                              layout=costly.SLOWEST_ROADS)) for seed in range(20)]
    wait_until(lambda: server.metric(CHANGES) >= len(asked))
    edit(link, "demo", stroke((0, 0, 0)))
    link.create("plain", preset="noise")
    link.create("road", layout=costly.roads(1, 1, 1000, 8))
    link.create("roads", layout=costly.roads(4, 1, 2000, 8))
    for each in asked:
        hog.send(cancel=pb.Cancel(request_id=each))
    link.create("last", 99, layout=costly.SLOWEST_ROADS)
    assert server.metric(BUILT) < 16  # Five are those of the worlds that are not forks.


@pytest.mark.heavy
@pytest.mark.any_store
def test_a_costly_terrain_is_shared_by_forks_and_built_again_after_a_restart(start, store):
    server = start()
    link, keys = server.link(), [(0, 0, 0, 0), (2, 0, 1, 0)]
    link.create("roads", layout=costly.roads(8, 2, 1000, 8))
    hashes, before = link.hashes("roads", keys), server.metric(BUILT)
    fork(link, "copy", "roads")
    assert server.metric(BUILT) == before > 0
    server.hang_up()
    server.stop()
    check(server, store)
    server = start()
    assert [server.link().hashes(name, keys) for name in ("copy", "roads")] == [hashes] * 2


@pytest.mark.heavy
def test_a_plan_that_would_take_over_half_a_second_is_refused(server):
    places = [(i % 100 * 900, i // 100 * 900, 0) for i in range(8000)]
    for layout, cause in [(costly.roads(256, 40, 3900, 128), "laying them would take too long"),
                          (costly.stamps(server, places, 64, radius=1), "more than 500000 copies")]:
        error = server.link().call(create_world=pb.CreateWorld(name="slow", layout=layout)).error
        assert error.code == pb.ERROR_BAD_LAYOUT and cause in error.message
