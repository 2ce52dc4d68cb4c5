"""Runs each libFuzzer target for KARST_FUZZ_SECONDS, from seeds that a real server gives."""

import io
import json
import os
import re
import sys
from pathlib import Path

import pytest
import zstandard
from PIL import Image

sys.path.insert(0, str(Path(__file__).parents[1] / "e2e"))
from digging import edit, stroke  # noqa: E402
from harness import (BUILD, PREAMBLE, ROOT, Server, content_of, frame, karst_json,  # noqa: E402
                     pb, run)
from raw_http import (BINARY, CLOSE, CONTINUATION, DIG, EDITS, HANDSHAKE, PING,  # noqa: E402
                      chunked, lines, request, ws_frame)
from securing import NOISE_PREAMBLE, Signer, record  # noqa: E402
from stamp_files import stamp_seeds  # noqa: E402
from uploading import chunks_of, create_with, download, heights, layout_of  # noqa: E402

SECONDS = int(os.environ.get("KARST_FUZZ_SECONDS", 2))
TARGETS = sorted(path.stem for path in Path(__file__).parent.glob("*.c"))
NEW_STROKES = [
    stroke((9, 9, 9), 2, pb.OP_FLATTEN, strength=99, normal_x=1, normal_z=2),
    stroke((9, 9, 9), 2, pb.OP_FILL, shape=pb.SHAPE_CONE, height=999, pitch=9, only=pb.ONLY_AIR)]
BOX = pb.ProtectedBox(name="a", region=pb.Region(low_x=99, high_x=100))
STREAM_ID = 1 << 32
TINY = pb.Camera(forward_x=1, pixel_error=500, distance=64)


def requests(world):
    """In the order of the client in replies.c."""
    region = pb.InRegion(world=world, region=pb.Region(high_x=9, high_y=9, high_z=9))
    ray = pb.Query(kind=pb.QUERY_RAY, direction_z=-1, distance=999)
    path = pb.Query(kind=pb.QUERY_PATH, z=3000, end_x=2000, end_z=3000, distance=4000, step=300)
    spawn = pb.Query(kind=pb.QUERY_SPAWN, distance=3000, way_out=999, slope=9000)
    return [
        {"open_world": pb.OpenWorld(name=world)}, {"list_worlds": pb.ListWorlds()},
        {"run_queries": pb.RunQueries(world=world, queries=[ray, path, spawn])},
        {"get_props": region}, {"get_manifest": region},
        {"get_map": pb.GetMap(world=world, kind=pb.MAP_BIOME, region=region.region)},
        {"edit": pb.Edit(world=world, id="a", strokes=[stroke((9, 9, 9), 2)])},
        {"get_edits": pb.GetEdits(world=world)},
        {"get_zones": pb.GetZones(world=world, zones=[pb.ZoneSum()])},
        {"get_tiles": pb.GetTiles(world=world, product=1, tiles=[pb.TileWant(), pb.TileWant(x=1)])},
    ]


def conversation(*bodies, protocol=1):
    hello = {"hello": pb.Hello(min_version=1, max_version=protocol)}
    return b"".join(frame(pb.Request(id=n, **body)) for n, body in enumerate([hello, *bodies], 1))


def connection_seeds():
    world, region = "/v1/worlds/demo", "?from=0,0,0&to=9,9,9"
    for path in ["/", "/metrics", "/v1/worlds", f"{world}?world_id={'0' * 32}&min_revision=0",
                 f"{world}/props{region}", f"{world}/manifest{region}", f"{EDITS}?after=0&limit=1",
                 f"{world}/maps/height.png?from=0,0&to=9,9&lod=1&strate=surface",
                 f"{world}/3d-tiles/tileset.json{region}&origin=14.2,45.8,9&simplify=0.5",
                 f"{world}/3d-tiles/12/0/-1/0.json", f"{world}/3d-tiles/1/0/0/9.glb{region}",
                 f"{EDITS}{region}&actor=eve&since=2030-01-31T18:00:00Z&revisions=1,2",
                 f"http://localhost{world}/tiles/0/0/0/0.glb?skirts=all"]:
        yield request(path, "Accept-Encoding: gzip", 'If-None-Match: "a"',
                      "Origin: http://o.example") + request(path, method="HEAD")
    yield (request(f"{world}/protected/a{region}", method="PUT") + request(f"{world}/protected") +
           request(f"{world}/protected/a", method="DELETE"))
    yield request("/v1/assets?name=a.r16&resolution=2", body=heights(4)) + request(
        f"/v1/worlds/a?seed=1&files=a.r16:{'0' * 32}", method="PUT", body=layout_of("a.r16"))
    yield request(EDITS, "Expect: 100-continue", "Authorization: Bearer a", body=DIG)
    pieces = [b'{"queries": [{"kind": "point", ', b'"position": [0, 0, 0]}]}']
    yield chunked(f"{world}/queries", pieces, trailers=["A: b"], extension=b";a=b")
    yield (request("/v1/worlds/a?seed=1&preset=noise", method="PUT") +
           request("/v1/worlds/a", method="DELETE") + lines("OPTIONS * HTTP/1.0"))
    for body in requests("demo"):
        # A mask of zeros leaves the messages readable, so that mutations of them are useful.
        talk, clear = conversation(body), {"mask": bytes(4)}
        yield (request("/v1/socket", *HANDSHAKE) + ws_frame(BINARY, talk[:9], False, **clear) +
               ws_frame(PING, b"a", **clear) + ws_frame(CONTINUATION, talk[9:], **clear) +
               ws_frame(CLOSE, b"\3\xe8bye", **clear))


def image_seeds():
    """Each starts with the byte that images.c takes for the file's name and columns."""
    picture = Image.linear_gradient("L").resize((9, 6))
    for mode, kind, options in [
            ("I", "PNG", {}), ("P", "PNG", {"transparency": 0}), ("RGBA", "PNG", {}),
            ("F", "TIFF", {"compression": "tiff_lzw", "tiffinfo": {42113: "0"}}),
            ("I", "TIFF", {}), ("P", "TIFF", {}), ("RGBA", "TIFF", {}), ("1", "TIFF", {})]:
        file = io.BytesIO()
        picture.convert(mode).save(file, kind, **options)
        yield b"\0" + file.getvalue()
    yield from (bytes([first]) + picture.tobytes()[:50] for first in (1, 2, 23))


def as_reply(reply, number):
    reply.id = number
    return frame(reply)


def reply_seeds(link):
    welcome = frame(link.greeting)
    opened = link.call(open_world=pb.OpenWorld(name="w"))
    answers = [link.until_end(link.send(**body)) for body in requests("w")]
    yield b"\0" + welcome + b"".join(
        as_reply(reply, n) for n, each in zip([*range(2, 11), 12], answers) for reply in each)
    cut = answers[6][0]
    cut.edited.detached.add(volumes=[pb.Yield(material=1, removed=1)], positions=range(9),
                            normals=range(9), materials=bytes(3), indices=range(3))
    yield b"\0" + welcome + as_reply(cut, 8)
    yield b"\2" + welcome + b"".join(map(as_reply, [opened, *answers[8], *answers[7]], [2, 4, 3]))
    link.send(open_view=pb.OpenView(world="w", anchors=pb.Anchors(anchors=[pb.Anchor(radius=1)])))
    view = [link.receive()]
    while not view[-1].batch.ready:
        view.append(link.receive())
    view[-1].batch.MergeFrom(pb.Batch(drops=[0, 0, 0, 0], skirts=[0, -1, 0, 0, 5],
                                      edits=answers[7][0].edits.edits))
    yield b"\1" + welcome + as_reply(opened, STREAM_ID) + b"".join(
        as_reply(reply, STREAM_ID + 1) for reply in view)


@pytest.fixture(scope="module")
def seeds(tmp_path_factory):
    folder = tmp_path_factory.mktemp("seeds")
    server, signer = Server(folder / "data"), Signer(folder / "tokens")
    link, new = server.link(), server.link(protocol=2)
    presets = sorted((ROOT / "runtime/layout/presets").glob("*.yaml"))
    recipes = [link.create(path.stem, preset=path.stem).recipe for path in presets]
    custom = [text.encode() for text in re.findall(
        r"```yaml\n(.*?)```", (ROOT / "docs/expressions.md").read_text("utf-8"), re.S)]
    recipes += [link.create(f"own-{i}", layout=text).recipe for i, text in enumerate(custom)]
    link.create("w", preset="noise")
    dug = edit(link, "w", stroke((9, 9, 9), 3, pb.OP_FILL, material=2))
    edit(link, "w", stroke((9, 9, 11), 2), actor="eve")
    edit(link, "w", undo=pb.EditFilter(actor="eve"))
    undone = link.call(get_edits=pb.GetEdits(world="w", with_patches=True)).edits.edits
    chosen = pb.EditFilter(revisions=[1, 2], since_ms=1, box=dug.changed)
    karst_json("world", "export", "w", folder / "w.karst", "--server", server.address)
    file = (folder / "w.karst").read_bytes()
    edit(new, "w", *NEW_STROKES)
    new.call(protect=pb.Protect(world="w", put=[BOX]))
    karst_json("world", "export", "w", folder / "new.karst", "--server", server.address)
    link.create("cut", preset="noise")
    kept = [edit(link, "cut", stroke((x, 9, 9), 1, pb.OP_FILL), id=str(x)) for x in range(3)][1:]
    link.call(trim_world=pb.TrimWorld(name="cut", before_revision=2))
    bricks = link.call(get_bricks=pb.GetBricks(world="cut")).bricks.bricks
    karst_json("world", "export", "cut", folder / "cut.karst", "--server", server.address)
    stored = create_with(server, "hills", heights(4))
    hills = new.call(open_world=pb.OpenWorld(name="hills"))
    fetch = {"get_asset": pb.GetAsset(world="hills", hash=stored)}
    karst_json("world", "export", "hills", folder / "hills.karst", "--server", server.address)
    files = [file, *((folder / f"{name}.karst").read_bytes() for name in ["cut", "new", "hills"])]
    held = pb.HeldTiles(keys=[0, 0, 0, 0], hashes=[5], sizes=[9], skirts=b"\1")
    yield {
        "connections": [piece + seed for seed in connection_seeds() for piece in (b"\0", b"\7")],
        "frames": [PREAMBLE + conversation(), NOISE_PREAMBLE + record(bytes(range(48)))],
        "requests": [conversation(body) for body in requests("demo")] + [
            conversation({"put_asset": chunks_of(download(new, "hills", stored))[0]},
                         {"create_world": pb.CreateWorld(name="hills", recipe=hills.world.recipe,
                                                         temporary=True)}, fetch, protocol=2),
            conversation({"protect": pb.Protect(world="demo", put=[BOX], remove=["b"])},
                         {"edit": pb.Edit(world="demo", strokes=NEW_STROKES)},
                         *requests("demo")[5:7], protocol=2),
            conversation({"open_view": pb.OpenView(world="demo", camera=TINY, held=held)},
                         {"update_view": pb.UpdateView(view=2, camera=TINY, report=True)},
                         {"cancel": pb.Cancel(request_id=2)}),
            conversation({"open_view": pb.OpenView(
                world="demo", anchors=pb.Anchors(anchors=[pb.Anchor(x=1, radius=1)]))}),
            conversation({"create_world": pb.CreateWorld(name="a", preset="noise", temporary=True)},
                         {"fork_world": pb.ForkWorld(name="b", source="a", revision=0)},
                         {"delete_world": pb.DeleteWorld(name="b")}),
            conversation({"create_world": pb.CreateWorld(name="a", seed=1, preset="noise",
                                                         temporary=True)},
                         *[{"edit": pb.Edit(world="a", strokes=one.strokes)} for one in undone[:2]],
                         {"edit": pb.Edit(world="a", undo=chosen, dry_run=True)},
                         {"edit": pb.Edit(world="a", undo=chosen, has_patch=True,
                                          patch=undone[2].patch)},
                         {"edit": pb.Edit(world="a", strokes=dug.strokes, detach=True)},
                         {"get_edits": pb.GetEdits(world="a", only=chosen, with_patches=True)}),
            conversation({"create_world": pb.CreateWorld(name="a", preset="noise", temporary=True)},
                         {"add_to_import": pb.AddToImport(temporary="a", bricks=bricks,
                                                          history=kept)},
                         {"finish_import": pb.FinishImport(temporary="a", name="b")},
                         {"get_bricks": pb.GetBricks(world="b", after=bricks[0])},
                         {"trim_world": pb.TrimWorld(name="b", before_revision=3)},
                         {"delete_world": pb.DeleteWorld(name="b")})],
        "replies": [*reply_seeds(server.link()), *reply_seeds(server.link(protocol=2)),
                    b"\2" + frame(new.greeting) + b"".join(
                        map(as_reply, [hills, new.call(**fetch), hills], [2, 3, 4]))],
        "layouts": [path.read_bytes() for path in presets] + custom + [
            b'{"strates": [&a {"archetype": "noise"}, {<<: *a, name: b}]}',
            b"strates: [{archetype: custom, height: \"image('asset:%s', 9, 'zero')\"}]"
            % (b"0" * 32)],
        "recipes": recipes,
        "images": image_seeds(),
        "stamp_files": stamp_seeds(),
        "bodies": [b'{"id": "a", "rules": 2, '
                   b'"strokes": [{"op": "fill", "shape": "box", "center": [0, 1, 2.5], '
                   b'"size": [1, 2, 3], "yaw": 30, "affects": [sand]}]}',
                   b'{"detach": true, "strokes": [{"op": "dig", "center": [0, 0, 0], '
                   b'"radius": 2}]}',
                   b'{"undo": {"actor": "eve", "revisions": [1], "since": "2030-01-31T18:00:00Z", '
                   b'"box": {"from": [0, 0, 0], "to": [9, 9, 9]}}}',
                   b'{"strokes": [{"op": "flatten", "shape": "cone", "center": [0, 1, 2], '
                   b'"radius": 3, "top_radius": 1, "height": 4, "roll": 9, "normal": [1, 0, 2]}]}',
                   b'{"queries": [{"kind": "sweep", "at": [0, 0, 9], "direction": [0, 0, -1]}]}',
                   b'{"queries": [{"kind": "path", "position": [0, 0, 9], "end": [9, 0, 9], '
                   b'"step": 1, "slope": 30}, {"kind": "spawn", "position": [0, 0, 9], '
                   b'"way_out": 9}]}'],
        "values": [b"zstd;q=0.5, *", b'W/"00ff", "a"', b"[::1]:7700", b"x-low,z-high", b"1,-2,3"],
        "tiles": [*map(content_of, link.tiles("noise", [(0, 0, 0, 0), (0, 0, 0, 9)])),
                  content_of(link.tiles("noise", [(0, 0, 0, 0)], options=pb.WITH_LEAN)[0]),
                  link.tiles("noise", [(0, 0, 0, 9)], pb.PRODUCT_DENSITY_PREDICTED)[0].data],
        "snapshots": [content_of(link.call(**requests("w")[8]).zones), replica_edit(dug)],
        "world_files": files + [
            zstandard.ZstdDecompressor().decompress(each[8:], 1 << 20) for each in files],
        "tokens": [signer.token().encode(), signer.public.read_bytes(), json.dumps(
            {"sub": "a", "aud": ["karst"], "exp": 999, "nbf": 1, "worlds": ["a", "b*"],
             "rights": ["edit"], "edit_limits": {
                 "ops": ["dig"], "adds": ["sand"], "removes": [], "size": 8,
                 "boxes": [{"from": [0, 0, 0], "to": [9, 9, 9]}]}}).encode()],
    }
    server.stop()


def replica_edit(dug):
    """As docs/formats.md gives it."""
    def signed(*values):
        for value in (abs(each) * 2 - (each < 0) for each in values):
            while value > 127:
                yield value & 127 | 128
                value >>= 7
            yield value

    made = dug.strokes[0]
    return bytes([1, 1, *dug.digest.to_bytes(8, "little"), 1, *signed(
        made.op, made.shape, made.radius, 0, 0, 0, 0, 0, made.material, made.x, made.y, made.z,
        0, 0, 0), 0])


@pytest.mark.parametrize("target", TARGETS)
def test_no_input_breaks_it(seeds, tmp_path, target):
    corpus, found = tmp_path / "corpus", BUILD / "findings"
    for folder in corpus, found:
        folder.mkdir(exist_ok=True)
    for number, seed in enumerate(seeds[target]):
        (corpus / str(number)).write_bytes(seed)
    result = run(BUILD / "tests/fuzz" / target, corpus, f"-max_total_time={SECONDS}", "-seed=1",
                 "-timeout=30", f"-artifact_prefix={found}/{target}-", "-print_final_stats=1",
                 cwd=tmp_path, timeout=SECONDS + 120, errors="replace",
                 env={"UBSAN_OPTIONS": "print_stacktrace=1", "PATH": os.environ["PATH"]})
    assert result.returncode == 0, result.stderr[-6000:]
    print(next(line for line in result.stderr.splitlines() if "DONE" in line))
