"""A large checkpoint takes several transactions, and a world is whole between any two."""

import random
import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

import pytest
from clustering import new_database
from digging import edit, faulty, head, stroke
from harness import FULL, Link, pb, wait_until
from power import Disk, read_trace
from storing import check, delete, fork, query, rows, trim

UNCACHED = "--memory-cache-mb", 0, "--disk-cache-mb", 0
PLACES = [(8 + 208 * (n % 20), 8 + 208 * (n // 20), 8) for n in range(400)]
KEYS = [(0, x // 32, y // 32, 0) for x, y, _ in PLACES[::9]]
BUNDLES = "SELECT count(*) FROM parts WHERE length(place) > 14"


def edit_everywhere(link: Link, world: str, op: int) -> None:
    edit(link, world, *(stroke(place, 2.9, op) for place in PLACES))


def has_bundles(folder: Path) -> bool:
    with closing(sqlite3.connect(f"file:{folder}/worlds.db?mode=ro", uri=True)) as database:
        return bool(database.execute(BUNDLES).fetchone()[0])


@pytest.mark.heavy
def test_a_world_that_a_power_cut_left_with_bundles_is_read_and_forked(
        start: Any, store: Any, tmp_path: Path) -> None:
    server = start(*UNCACHED)
    link = server.link()
    edit_everywhere(link, "demo", pb.OP_FILL)
    fork(link, "earlier", "demo")
    before = link.hashes("demo", KEYS)
    server.stop()

    disk, chance = Disk(server.data), random.Random(1)
    (tmp_path / "trace").touch()
    server = start(*UNCACHED, env=faulty(tmp_path))
    edit_everywhere(server.link(), "demo", pb.OP_DIG)
    after = server.link().hashes("demo", KEYS)
    assert after != before
    server.stop()

    cuts = []
    for number, call in enumerate(read_trace(tmp_path / "trace")):
        disk.apply(call)
        if call.name == "sync" and call.path.name == "worlds.db-wal":
            cuts.append(folder := tmp_path / f"cut-{number}")
            folder.mkdir()
            for name, content in disk.after_cut(chance, 0).items():
                (folder / name).write_bytes(content)
    cuts = [folder for folder in cuts if has_bundles(folder)]
    assert len(cuts) >= 3
    for folder in cuts if FULL else cuts[:2]:
        server = start(*UNCACHED, data=folder)
        link = server.link()
        check(server, store)
        assert has_bundles(folder)
        if folder == cuts[1]:  # Opening the world is enough to have them unpacked.
            assert link.hashes("demo", KEYS) == after
            wait_until(lambda: not has_bundles(folder))
        fork(link, "later", "demo")
        assert not has_bundles(folder)
        delete(link, "demo")
        rows(server)  # This waits for the sweep.
        assert link.hashes("later", KEYS) == after and link.hashes("earlier", KEYS) == before
        check(server, store)


@pytest.mark.heavy
@pytest.mark.any_store
@pytest.mark.parametrize("change", ["fork", "trim", "unload"])
def test_a_change_after_a_large_edit_has_its_checkpoint_written_in_slices(
        start: Any, store: Any, change: str) -> None:
    server = start(*UNCACHED, "--idle-worlds", 0 if change == "unload" else 9)
    link = server.link()
    edit(link, "demo", stroke((0, 0, 0)))
    edit_everywhere(link, "demo", pb.OP_FILL)
    if change == "fork":
        fork(link, "copy", "demo")
    elif change == "trim":
        trim(link, "demo", 2)
    else:
        link.create("other", preset="noise")
        assert head(link, "demo")[0] == 2
    wait_until(lambda: query(server, "SELECT max(checkpoint) FROM heads")[0][0] == 2)
    wait_until(lambda: query(server, BUNDLES)[0][0] == 0)
    # In one go, the rest would take a single transaction.
    assert server.metric('stage_seconds_count{stage="checkpoint"}') >= 4
    check(server, store)


@pytest.mark.heavy
def test_two_nodes_take_turns_at_large_edits_of_one_world(start: Any, postgres: Any) -> None:
    url = new_database(postgres)
    nodes = [start("--database", url, *UNCACHED, data=name) for name in "ab"]
    links = [node.link() for node in nodes]
    for turn, op in enumerate([pb.OP_FILL, pb.OP_DIG, pb.OP_FILL]):
        edit_everywhere(links[turn % 2], "demo", op)
    expected = head(links[0], "demo"), links[0].hashes("demo", KEYS)
    for node in nodes:
        node.hang_up()
        node.stop()
    later = start("--database", url, *UNCACHED, data="c")
    assert query(later, "SELECT checkpoint FROM heads")[0][0] == 3
    assert query(later, BUNDLES)[0][0] == 0
    assert (head(later.link(), "demo"), later.link().hashes("demo", KEYS)) == expected
    check(later, lambda _: ["--database", url])
