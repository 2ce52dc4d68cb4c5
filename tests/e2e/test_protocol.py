"""The TCP protocol, spoken with nothing but karst.proto and zstd."""

import struct

import numpy as np
import pytest
from harness import PREAMBLE, content_of, cube, frame, hash_of, pb

pytestmark = pytest.mark.local_too

HELLO = frame(pb.Request(id=1, hello=pb.Hello(min_version=1, max_version=1)))
SURFACE = (0, 0, 0, 0)  # Of the `noise` world.


def test_hello_gives_version_and_limits(server):
    link = server.link(greet=False)
    link.socket.sendall(PREAMBLE)
    welcome = link.call(hello=pb.Hello(min_version=1, max_version=9)).welcome
    assert (welcome.version, welcome.server.split()[0]) == (2, "karstd")
    assert (welcome.limits.batch_tiles, welcome.limits.request_bytes) == (4096, 512 << 10)
    assert link.call(ping=pb.Ping()).HasField("pong")


def test_bytes_may_arrive_one_at_a_time(server):
    link = server.link(greet=False)
    for byte in PREAMBLE + HELLO + frame(pb.Request(id=2, ping=pb.Ping())):
        link.socket.sendall(bytes([byte]))
    assert [link.receive().WhichOneof("body") for _ in range(2)] == ["welcome", "pong"]


def test_a_worlds_life(server):
    link = server.link()
    made = link.create("life", 2**64 - 1, preset="surface")
    assert (made.created, made.seed, made.revision) == (True, 2**64 - 1, 0)
    assert made.terrain_id == hash_of(struct.pack("<Q", made.seed) + made.recipe)
    assert [material.id for material in made.palette] == list(range(1, len(made.palette) + 1))
    again = link.create("life", 2**64 - 1, preset="surface")
    assert (again.created, again.id) == (False, made.id)
    assert link.call(open_world=pb.OpenWorld(name="life")).world == again
    clash = link.call(create_world=pb.CreateWorld(name="life", seed=3, preset="surface")).error
    assert clash.code == pb.ERROR_WORLD_EXISTS and "another seed" in clash.message
    names = [world.name for world in link.call(list_worlds=pb.ListWorlds()).worlds.worlds]
    assert names == sorted(names) and {"demo", "life"} < set(names)
    assert link.call(delete_world=pb.DeleteWorld(name="life")).HasField("done")
    assert link.call(open_world=pb.OpenWorld(name="life")).error.code == pb.ERROR_NO_WORLD
    assert link.create("life", 2**64 - 1, preset="surface").id != made.id


def test_the_products_of_a_tile_agree(server):
    link = server.link()
    products = [pb.PRODUCT_PACKED, pb.PRODUCT_BUFFERS, pb.PRODUCT_DENSITY, pb.PRODUCT_MATERIALS]
    tiles = [link.tiles("noise", [SURFACE], product)[0] for product in products]
    assert all(t.state == pb.TILE_SURFACE and hash_of(content_of(t)) == t.hash for t in tiles)
    packed, buffers, density, materials = map(content_of, tiles)
    solid = np.frombuffer(density, "<i2").reshape(35, 35, 35) < 0
    assert np.array_equal(solid.ravel(), np.frombuffer(materials, "u1") != 0)
    inner = solid[1:34, 1:34, 1:34]
    crossed_edges = sum(np.count_nonzero(np.diff(inner, axis=axis)) for axis in range(3))
    vertices, indices, index_size, surface_vertices, _ = struct.unpack_from("<5I", buffers)
    assert surface_vertices == crossed_edges
    assert len(buffers) == 68 + 13 * vertices + index_size * indices
    assert np.array_equal(signs_of(packed), inner.ravel())


def signs_of(packed):
    """As docs/formats.md says."""
    changes = np.zeros(33**3, bool)
    at = 0
    for run in packed[10:10 + struct.unpack_from("<H", packed, 8)[0]]:
        at += run
        if run < 255:
            changes[at] = True
            at += 1
    return np.logical_xor.accumulate(changes)


@pytest.mark.karstd_only
def test_the_predictor_is_undone_as_documented(server):
    link = server.link()
    (plain,) = link.tiles("noise", [SURFACE], pb.PRODUCT_DENSITY)
    (predicted,) = link.tiles("noise", [SURFACE], pb.PRODUCT_DENSITY_PREDICTED)
    low, high = np.frombuffer(content_of(predicted), "u1").reshape(2, -1).astype("u2")
    folded = low | high << 8
    values = folded >> 1 ^ -(folded & 1)
    for step in (35 * 35, 35, 1):
        values = values.reshape(-1, step).cumsum(axis=0, dtype="u2")
    assert values.astype("<u2").tobytes() == content_of(plain)
    assert predicted.hash == plain.hash and len(predicted.data) < len(plain.data)


def test_a_known_hash_is_answered_unchanged(server):
    link = server.link()
    (known,) = link.hashes("noise", [SURFACE])
    same, other, bad = link.tiles("noise", [(*SURFACE, h) for h in (known, bytes(16), b"short")])
    assert (same.unchanged, same.data, same.hash) == (True, b"", known)
    assert not other.unchanged and hash_of(content_of(other)) == known
    assert bad.error.code == pb.ERROR_BAD_REQUEST and "16 bytes" in bad.error.message


def test_keys_are_as_wide_as_the_world(server):
    inside, outside = [], [(11, 0, 0, 0), (2**32 - 1, 0, 0, 0)]
    for lod in range(11):
        limit = 1 << 25 - lod
        for axis in range(3):
            def on_axis(index):
                return (lod, *(index if a == axis else 1 for a in range(3)))
            inside += [on_axis(-limit), on_axis(limit - 1)]
            outside += [on_axis(-limit - 1), on_axis(limit), on_axis(-2**31)]
    tiles = server.link().tiles("noise", inside + outside, pb.PRODUCT_DENSITY)
    assert [(t.lod, t.x, t.y, t.z) for t in tiles] == inside + outside
    assert len({tile.hash for tile in tiles[:len(inside)]} - {b""}) == len(inside)
    assert {tile.error.code for tile in tiles[len(inside):]} == {pb.ERROR_OUT_OF_RANGE}


def batch(**fields):
    fields = {"world": "noise", "product": 1, "tiles": [pb.TileWant()], **fields}
    return {"get_tiles": pb.GetTiles(**fields)}


def creation(**fields):
    return {"create_world": pb.CreateWorld(**{"name": "refused", **fields})}


@pytest.mark.parametrize("body, code, words", [
    (batch(world="nowhere"), pb.ERROR_NO_WORLD, "nowhere"),
    (batch(product=0), pb.ERROR_BAD_REQUEST, "product"),
    (batch(product=-5), pb.ERROR_UNSUPPORTED, "product -5"),
    (batch(priority=-1), pb.ERROR_UNSUPPORTED, "priority"),
    (batch(priority=3), pb.ERROR_UNSUPPORTED, "priority"),
    (batch(min_revision=1), pb.ERROR_UNAVAILABLE, "revision"),
    (batch(tiles=[pb.TileWant()] * 4097), pb.ERROR_TOO_LARGE, "4096"),
    (creation(name=""), pb.ERROR_BAD_REQUEST, "name"),
    (creation(name="../up"), pb.ERROR_BAD_REQUEST, "name"),
    (creation(name="a" * 65), pb.ERROR_BAD_REQUEST, "64"),
    (creation(name="demo\0x"), pb.ERROR_BAD_REQUEST, "name"),
    (creation(preset="nosie"), pb.ERROR_BAD_LAYOUT, "did you mean 'noise'"),
    (creation(layout=b"strates:\n- archetype: noise\n  gain: 0,5\n", layout_name="my.yaml"),
     pb.ERROR_BAD_LAYOUT, "my.yaml:3:9: 'gain' must be a number from 0.1 to 0.8"),
    (creation(layout=b"#" * (257 << 10)), pb.ERROR_TOO_LARGE, "limit"),
    ({"delete_world": pb.DeleteWorld(name="nowhere")}, pb.ERROR_NO_WORLD, "nowhere"),
    ({"hello": pb.Hello(min_version=1, max_version=1)}, pb.ERROR_BAD_REQUEST, "hello"),
    ({}, pb.ERROR_UNSUPPORTED, "empty"),
], ids=lambda value: value if isinstance(value, str) else "")
def test_a_bad_request_is_refused_and_the_connection_goes_on(server, body, code, words):
    link = server.link()
    error = link.call(**body).error
    assert error.code == code and words in error.message
    assert link.hashes("noise", [SURFACE])


@pytest.mark.parametrize("stream, code", [
    (b"GET / HTTP/1.1\r\n\r\n", pb.ERROR_BAD_FRAME),
    (b"KARST\2\0\0", pb.ERROR_VERSION),
    (PREAMBLE + frame(pb.Request(id=1, ping=pb.Ping())), pb.ERROR_BAD_FRAME),
    (PREAMBLE + frame(pb.Request(id=1, hello=pb.Hello(min_version=3, max_version=4))),
     pb.ERROR_VERSION),
    (PREAMBLE + HELLO + struct.pack("<I", (512 << 10) + 1), pb.ERROR_TOO_LARGE),
    (PREAMBLE + HELLO + b"\xff" * 4, pb.ERROR_TOO_LARGE),
    (PREAMBLE + HELLO + frame(b"\xff" * 20), pb.ERROR_BAD_FRAME),
    (PREAMBLE + HELLO + frame(pb.Request(ping=pb.Ping())), pb.ERROR_BAD_FRAME),
    (PREAMBLE + HELLO + frame(b"\x78\x01" * (256 << 10)), pb.ERROR_TOO_LARGE),
], ids=["http", "framing", "no hello", "version", "long", "longest", "garbage", "no id", "bloat"])
def test_a_broken_stream_gets_an_error_and_others_never_notice(server, backend, stream, code):
    if backend == "local" and not stream.startswith(PREAMBLE):
        stream, code = PREAMBLE + frame(b""), pb.ERROR_BAD_FRAME  # A channel has no preamble.
    other, link = server.link(), server.link(greet=False)
    request = other.ask("noise", cube(3))
    link.socket.sendall(stream)
    last = list(iter(link.receive, None))[-1]
    assert (last.id, last.error.code) == (0, code) and last.error.message
    assert sum(bool(reply.tile.hash) for reply in other.until_end(request)) == 27


@pytest.mark.karstd_only
def test_a_silent_connection_is_closed(start):
    (reply,) = iter(start("--hello-seconds", 1).link(greet=False).receive, None)
    assert "hello" in reply.error.message


@pytest.mark.karstd_only
def test_connections_over_the_limit_are_told_so(start):
    server = start("--max-connections", 2)
    links = [server.link(), server.link()]
    error = server.link(greet=False).receive().error
    assert error.code == pb.ERROR_LIMIT and "max_connections" in error.message
    assert all(link.call(ping=pb.Ping()).HasField("pong") for link in links)
