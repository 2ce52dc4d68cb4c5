"""A terrain that takes long to build holds up no other world, and is built only once."""

import select

import costly
import pytest
from digging import edit, stroke
from harness import pb, wait_until
from storing import check, fork

BUILT = "terrain_builds_total"
CHANGES = 'stage_seconds_count{stage="world_change"}'


def ask_to_create(server, seeds):
    """Gives a link for each world, once the writer has seen them all."""
    links, before = [server.link() for _ in seeds], server.metric(CHANGES)
    for seed, link in zip(seeds, links):
        link.send(create_world=pb.CreateWorld(name=f"w{seed}", seed=seed,
                                              layout=costly.SLOWEST_ROADS))
    wait_until(lambda: server.metric(CHANGES) >= before + len(links))
    return links


def answered(links):
    return len(select.select([link.socket for link in links], [], [], 0)[0])


@pytest.mark.heavy
def test_cheaper_worlds_pass_a_queue_of_costly_ones_which_leave_with_their_clients(start):
    server = start()
    link, waiting = server.link(), ask_to_create(server, range(12))
    edit(link, "demo", stroke((0, 0, 0)))
    link.create("plain", preset="noise")
    link.create("road", layout=costly.roads(1, 1, 2000, 8))
    link.create("roads", layout=costly.roads(4, 1, 2000, 8))
    assert answered(waiting) < 6
    for each in waiting:
        each.close()
    link.create("last", 99, layout=costly.SLOWEST_ROADS)
    assert len(link.call(list_worlds=pb.ListWorlds()).worlds.worlds) < 12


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
