"""What each release stored and said, in tests/compat, is opened and replayed. It never changes."""

import io
import json
import shutil
import sys

import pytest
from clustering import new_database, sql
from digging import head
from google.protobuf.json_format import MessageToDict
from harness import (BRIDGE, BUILD, PREAMBLE, ROOT, content_of, frame, karst_json, pb, read_frame,
                     run)

sys.path.insert(0, str(ROOT / "tests/compat"))
from record import answer_to, http_answer, is_last  # noqa: E402
from surface import surface  # noqa: E402

RELEASES = sorted(path.parent for path in (ROOT / "tests/compat").glob("*/surface.txt"))
FREE = {"message", "server", "limits"}  # Wording, the version, and settings.


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


def assert_holds(now, then, free):
    """A later version may add members, but not change one."""
    if isinstance(then, dict):
        for name in then.keys() - free:
            assert_holds(now[name], then[name], free)
    elif isinstance(then, list):
        assert len(now) == len(then)
        for pair in zip(now, then):
            assert_holds(*pair, free)
    else:
        assert now == then


def meaning(replies):
    """Apart from what is not promised: zstd's bytes, the order of tiles, and where batches end."""
    for reply in replies:
        for compressed in reply.tile, reply.zones:
            if compressed.data:
                compressed.data = content_of(compressed)
    tiles = sorted((reply.tile for reply in replies if reply.HasField("tile")),
                   key=lambda tile: (tile.index, tile.x, tile.y, tile.z))
    last = replies[-1]
    if last.HasField("batch"):
        last = pb.Batch(revision=last.batch.revision, digest=last.batch.digest)
    return [MessageToDict(each, including_default_value_fields=True) for each in [*tiles, last]]


def replay_messages(release, server, free):
    stream, link = io.BytesIO((release / "exchange.bin").read_bytes()), server.link(greet=False)
    link.write(PREAMBLE)
    while request := read_frame(stream):
        then = [pb.Reply.FromString(read_frame(stream))]
        while not is_last(then[-1]):
            then.append(pb.Reply.FromString(read_frame(stream)))
        link.write(frame(request))
        assert_holds(meaning(answer_to(link)), meaning(then), free)


def replay(release, server, free):
    replay_messages(release, server, free)
    for route, then in json.loads((release / "http.json").read_text()):
        assert_holds(http_answer(server, *route), then, free)


def test_its_data_folder_opens_and_its_exchange_replays(release, start, tmp_path):
    shutil.copytree(release / "data", tmp_path / "data")
    server = start()
    replay(release, server, FREE)
    assert run(BUILD / "karstd", "check", "--data", server.data).returncode == 0


def test_libkarst_local_opens_its_data_folder_and_says_the_same(release, start, tmp_path):
    shutil.copytree(release / "data", tmp_path / "data")
    replay_messages(release, start(program=BRIDGE), FREE)


def test_its_postgres_database_opens_and_says_the_same(release, start, postgres):
    url = new_database(postgres)
    sql(url, (release / "postgres.sql").read_text())
    replay(release, start("--database", url), FREE | {"id"})  # Worlds' ids are drawn at random.


def test_its_world_file_is_imported(release, start, tmp_path):
    shutil.copytree(release / "data", tmp_path / "data")
    server = start()
    karst_json("world", "import", release / "demo.karst", "again", "--server", server.address)
    assert head(server.link(), "again") == head(server.link(), "demo") and head(
        server.link(), "demo")[0] > 0


@pytest.mark.heavy
def test_nothing_is_gone_from_its_surface(release):
    then = (release / "surface.txt").read_text().splitlines()
    assert len({line.split()[0] for line in then}) == 7
    assert sorted(set(then) - set(surface())) == []
