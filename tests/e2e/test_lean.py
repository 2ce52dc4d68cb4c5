"""The lean form has the bytes that docs/formats.md gives, and reaches only those who ask."""

import itertools
import struct

import pytest
from bundles import GROUND, PROPS, parts_of
from digging import MEADOW
from harness import content_of, karst, karst_json, pb
from watching import Watcher, camera

POINTS = 33**3
KEYS = [(0, 0, 0, 0), (0, 0, 0, -1), (1, 0, -1, 0), (2, 0, 0, -2), (4, 0, 0, -1), (0, 0, 0, 90)]


class Bits:
    def __init__(self, content):
        self.text = "".join(f"{byte:08b}"[::-1] for byte in content)
        self.at = 0

    def take(self, count):
        self.at += count
        return int("0" + self.text[self.at - count:self.at][::-1], 2)

    def number(self, mode):
        if mode in (0, 7):
            return self.take(8 if mode else 0)
        width = self.text.index("1", self.at) - self.at + mode - 1
        self.take(width - mode + 2)
        return self.take(width) + 2**width - 2**(mode - 1)

    def numbers(self, count):
        found = []
        while len(found) < count:
            mode = self.take(3)
            found += [self.number(mode) for _ in range(min(32, count - len(found)))]
        return found

    def values(self, count):
        return sums(map(step_of, self.numbers(count)))


def step_of(number):
    return number // 2 ^ -(number % 2)


def sums(steps):
    return [value % 256 for value in itertools.accumulate(steps)]


def borders_of(changes):
    """Tells of each vertex whether it lies in a face."""
    changed = set(changes)
    signs = [count % 2 for count in itertools.accumulate(at in changed for at in range(POINTS))]
    strides = 1, 33, 33 * 33
    return [any(at // other % 33 in (0, 32) for other in strides if other != stride)
            for stride in strides for at in range(POINTS)
            if at // stride % 33 < 32 and signs[at] != signs[at + stride]]


def read_packed(content):
    end = 10 + struct.unpack_from("<H", content, 8)[0]
    runs = content[10:end]
    ends = itertools.accumulate(run + (run < 255) for run in runs)
    changes = [after - 1 for after, run in zip(ends, runs) if run < 255]
    borders = borders_of(changes)
    count = len(borders)
    crossings, *steps, materials = (content[end + i * count:][:count] for i in range(4))
    normals = [list(itertools.compress(sums(part), borders)) for part in steps]
    return changes, list(crossings), normals, list(materials) * (count // len(materials))


def read_lean(content):
    bits, changes = Bits(content[8:]), []
    for number in bits.numbers(bits.take(16)):
        start = changes[-1] + 1 if changes else 0
        alike = [at for at in changes[-2:-35:-2] if at >= start - 33]
        expected = min(alike) + 33 - start if alike else 0
        changes.append(start + (number if number > 2 * expected else expected + step_of(number)))
    borders = borders_of(changes)
    crossings = bits.values(len(borders))
    normals = [bits.values(sum(borders)) for _ in range(2)]
    materials = []
    while len(materials) < len(borders):
        count = bits.take(16)
        ids = bits.numbers(count)
        for i, length in enumerate(bits.numbers(count)):
            ids[i] = ids[i] or ids[i - 2]
            materials += [ids[i]] * (length + 1)
    assert bits.text[bits.at:] in "0" * 7
    return changes, crossings, normals, materials


@pytest.fixture(scope="module")
def link(server):
    link = server.link(protocol=2)
    link.create("deep", preset="depths", seed=7)
    link.create("meadow", layout=MEADOW)
    return link


def test_a_lean_tile_holds_what_the_packed_one_does_in_half_the_bytes(link):
    full, lean = (link.tiles("deep", KEYS, options=options) for options in (0, pb.WITH_LEAN))
    assert [tile.state for tile in full].count(pb.TILE_SURFACE) >= 4
    for first, second in zip(full, lean):
        assert second.state == first.state and not second.is_bundle
        if first.state != pb.TILE_SURFACE:
            assert second.hash == first.hash
            continue
        assert content_of(second)[:8] == b"\2" + content_of(first)[1:8]
        assert read_lean(content_of(second)) == read_packed(content_of(first))
    assert sum(len(tile.data) for tile in lean) < 0.55 * sum(len(tile.data) for tile in full)


def test_bundles_http_and_the_command_give_the_same_bytes(link, server, tmp_path):
    key, path = (2, 0, 0, -1), "/v1/worlds/meadow/tiles/2/0/0/-1"
    lean = content_of(link.tiles("meadow", [key], options=pb.WITH_LEAN)[0])
    assert lean[0] == 2
    bundle = content_of(link.tiles("meadow", [key], pb.PRODUCT_BUNDLE,
                                   options=pb.WITH_LEAN | pb.WITH_PROPS)[0])
    assert parts_of(bundle)[GROUND] == lean and parts_of(bundle)[PROPS]
    assert server.http("GET", f"{path}.tile?with=lean").body == lean
    assert server.http("GET", f"{path}.tile?with=lean,props").body == bundle
    assert server.http("GET", f"{path}.tile").body[0] == 1
    server.json("GET", f"{path}.brick?with=lean", status=400)

    words = ["tile", "meadow", *key, "--server", server.address]
    described = karst_json(*words, "--lean", "-o", tmp_path / "a.tile")
    assert (tmp_path / "a.tile").read_bytes() == lean
    assert described["triangles"] == karst_json(*words)["triangles"] > 0
    assert "no lean form" in karst(*words, "--lean", "-o", tmp_path / "a.brick").stderr


def test_a_view_is_lean_if_it_asks(link, server):
    eye = camera((0, 0, 20))
    lean = Watcher(server.link(protocol=2), "meadow", camera=eye, options=pb.WITH_LEAN)
    full = Watcher(server.link(protocol=2), "meadow", camera=eye)
    lean.settle(), full.settle()
    assert lean.tiles.keys() == full.tiles.keys()
    for view, version in (full, 1), (lean, 2):
        assert {content_of(tile)[0] for tile in view.tiles.values()
                if tile.state == pb.TILE_SURFACE} == {version}


def test_a_tile_that_is_first_asked_for_plain_is_made_once_and_kept(start):
    server = start()
    server.link().create("plain", preset="noise")
    first, second = (f"/v1/worlds/plain/tiles/0/0/0/{z}.tile" for z in (0, 9))
    bodies = [server.http("GET", first).body]
    bodies.append(content_of(server.link().tiles("plain", [(0, 0, 0, 9)])[0]))
    for made in 2, 0:
        for _ in range(2):
            replies = [server.http("GET", path) for path in (first, second)]
            assert [reply.body for reply in replies] == bodies
            assert not any("Content-Encoding" in reply.headers for reply in replies)
        assert server.metric("tiles_generated_total") == made
        server.stop()
        server = start()
    tile, = server.link().tiles("plain", [(0, 0, 0, 0)])
    assert content_of(tile) == bodies[0] and server.metric("tiles_generated_total") == 0
    assert tile.data == server.link().tiles("plain", [(0, 0, 0, 0)], fresh=True)[0].data
    assert replies[0].headers["ETag"] == f'"{tile.hash.hex()}"'
