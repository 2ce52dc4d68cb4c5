"""The costliest input that each kind of request accepts, and a bystander who measures its effect.

costly.py TCP_PORT HTTP_PORT CLIENTS SECONDS [NAME]... repeats each input from that many processes
against a karstd on 127.0.0.1, and prints what the bystander saw as JSON. `make bench` uses that.
The inputs in UNLOADING need a karstd with --idle-worlds 0, and run only if they are named.
"""

import itertools
import json
import math
import multiprocessing
import os
import random
import re
import sys
import threading
import time
from contextlib import closing

from digging import UNIT, edit, stroke
from harness import Link, Web, frame, pb, read_frame
from stamp_files import glb
from storing import delete, fork, trim
from uploading import post
from watching import camera

DENSE = ("strates: [{archetype: noise, height: 1024, props: [" + ", ".join(
    f"{{name: p{i}, spacing: 8, density: 1, max_slope: 90}}" for i in range(32)) + "]}]").encode()
MAZE = b"strates: [{archetype: maze, height: 8192, cell: 24, radius: 5, level_loops: 1}]"
LEVEL = (b"{top: 128, endless: true, strates: [{archetype: surface, elevation: 0, mountains: 0, "
         b"detail: 0, water: 0, landing: 0, passage: none}]}")
LARGEST = b"strates: [" + b"{archetype: tunnels, height: 128}," * 256 + b"]"
# Level rays go a long way through this low hall, and each of its tiles is slow to make.
HALL = ("strates:\n  - archetype: custom\n    density: 5 - abs(z - 8)" + "".join(
    f" + 0.5*place(noise3(wavelength={3000 + 7 * i}, octaves=4), roll={10 + i})"
    for i in range(4))).encode()
WIDEST = {"pixel_error": 0.01, "distance": 65536, "fov": 150, "aspect": 10, "rear_radius": 65536}
PAID = {"credit": 2**32 - 1}  # A view casts no rays while its window is full.


def scattered(count, seed=0, reach=2000):
    """Tiny digs in the rock of `depths`, far apart."""
    chance = random.Random(seed)
    return [stroke((chance.uniform(-reach, reach), chance.uniform(-reach, reach), -200), 1)
            for _ in range(count)]


def roads(count, abreast, length, width):
    """They lie in bunches, within which all reach each other."""
    return json.dumps({"strates": [{"archetype": "surface", "splines": [
        {"width": width, "falloff": 512,
         "points": [[i // abreast * 4000, y + i % abreast] for y in (0, length)]}
        for i in range(count)]}]}).encode()


SLOWEST_ROADS = roads(150, 40, 3900, 128)  # Its plan is near the limit of docs/splines.md.


def stamps(web, places, count, **keys):
    """Uploads a list, and gives a layout with that many stamps of it."""
    rows = "x,y,z\n" + "".join(f"{x},{y},{z}\n" for x, y, z in places)
    stamp = {"list": "asset:" + post(web, rows.encode(), "places.csv").hex(), **keys}
    return json.dumps({"stamps": [stamp] * count, "strates": [{"archetype": "surface"}]}).encode()


def slowest_lists(web):
    """It has the most copies, which are large enough to show at every LOD."""
    return stamps(web, [(i % 100 * 9000, i // 100 * 9000, 0) for i in range(10000)], 50,
                  radius=1000)


def heap(web, count, **keys):
    """All of its copies lie in one tile."""
    chance = random.Random(1)
    return stamps(web, [[chance.randrange(8, 24) for _ in range(3)] for _ in range(count)], 1,
                  op="fill", **keys)


def prepare(link, web):
    """Makes the worlds that the inputs name, but for `demo`."""
    link.create("dense", layout=DENSE)
    link.create("maze", layout=MAZE)
    link.create("hall", layout=HALL)
    link.create("walled", layout=LEVEL)
    edit(link, "walled", stroke((0, 0, -40), 20))
    link.create("roads", layout=roads(16, 16, 240, 8))
    link.create("shapes", layout=heap(web, 3500, radius=1))
    link.create("meshes", layout=heap(web, 54, scale=1,
                                      mesh="asset:" + post(web, glb(), "rock.glb").hex()))
    link.create("lists", layout=slowest_lists(web))
    link.create("dug", preset="noise")
    for seed in range(20):
        edit(link, "dug", *(stroke((x + seed, y, 0), 3)
                            for x, y in itertools.product(range(0, 512, 32), range(0, 256, 32))))


def queries(count, kind, distance, z=-300, **more):
    return pb.RunQueries(world="demo", queries=[
        pb.Query(kind=kind, x=i * 100 * UNIT, z=z * UNIT, distance=round(distance * UNIT), **more)
        for i in range(count)])


def spawns(count=2048, distance=15.9):
    return queries(count, pb.QUERY_SPAWN, distance, 0, radius=8 * UNIT, height=32 * UNIT)


def paths(count=16, **more):
    """From level ground to a sealed cave under it, so that each search reaches its limit."""
    return pb.RunQueries(world="walled", queries=[pb.Query(
        kind=pb.QUERY_PATH, z=UNIT, end_z=-60 * UNIT, distance=1024 * UNIT, **more)] * count)


def whole_map():
    """It has the most pixels, and as much depth as `query_work` then allows."""
    return pb.GetMap(world="demo", kind=pb.MAP_HEIGHT, lod=4, region=pb.Region(
        low_z=-3968, high_x=16383, high_y=16383, high_z=127))


def region(world, low, high):
    return pb.InRegion(world=world, region=pb.Region(
        **dict(zip(["low_x", "low_y", "low_z", "high_x", "high_y", "high_z"], [*low, *high]))))


def held_tiles():
    """As many as fit in a request, and of another digest, so that each must be checked."""
    keys = list(itertools.product([0], range(-32, 32), range(-32, 32), range(-3, 3)))
    return pb.HeldTiles(keys=[number for key in keys for number in key], hashes=[1] * len(keys),
                        sizes=[1] * len(keys), skirts=bytes(len(keys)), digest=1)


def far_anchors(turn):
    """Each lies where eight roots of the view's tree meet."""
    return pb.Anchors(anchors=[pb.Anchor(x=65536 * i, y=65536 * turn, radius=1)
                               for i in range(256)])


def tiles(product, lod):
    return pb.GetTiles(world="demo", product=product, priority=pb.PRIORITY_URGENT, tiles=[
        pb.TileWant(lod=lod, x=random.randrange(9999), y=i, z=-1) for i in range(4096)])


def again(world, keys):
    wants = [pb.TileWant(lod=lod, x=x, y=y, z=z) for lod, x, y, z in keys]
    return pb.GetTiles(world=world, product=pb.PRODUCT_PACKED, fresh=True,
                       priority=pb.PRIORITY_URGENT, tiles=wants)


# Each gives a request's body.
MESSAGES = {
    "spawns": lambda: {"run_queries": spawns()},
    "far spawns": lambda: {"run_queries": spawns(5, 192)},
    "sweeps": lambda: {"run_queries": queries(455, pb.QUERY_SWEEP, 256, 150, direction_x=1,
                                              radius=8 * UNIT, height=32 * UNIT)},
    "rays": lambda: {"run_queries": queries(127, pb.QUERY_RAY, 4096, 150, direction_x=1)},
    "paths": lambda: {"run_queries": paths()},
    "wide paths": lambda: {"run_queries": paths(radius=8 * UNIT, height=32 * UNIT, step=8 * UNIT)},
    "ways out": lambda: {"run_queries": queries(4, pb.QUERY_SPAWN, 192, way_out=256 * UNIT,
                                                slope=600, step=1)},
    "maps": lambda: {"get_map": whole_map()},
    "props": lambda: {"get_props": region("demo", (0, 0, -512), (511, 511, -1))},
    "too many props": lambda: {"get_props": region("dense", (0, 0, -512), (511, 511, -1))},
    "manifest": lambda: {"get_manifest": region("maze", (0, 0, -200), (300, 300, 0))},
    "too large a manifest": lambda: {
        "get_manifest": region("maze", (0, 0, -8192), (4095, 4095, 8192))},
    "zones": lambda: {"get_zones": pb.GetZones(world="dug", zones=[
        pb.ZoneSum(x=i % 8, y=i // 8 % 4) for i in range(4096)])},
    "history": lambda: {"get_edits": pb.GetEdits(world="dug")},
    "tiles": lambda: {"get_tiles": tiles(pb.PRODUCT_BUFFERS, 2)},
    "tiles of splines": lambda: {"get_tiles": again("roads", itertools.product(
        range(4), range(-2, 2), range(4), range(-2, 2)))},
    "tiles of shapes": lambda: {"get_tiles": again("shapes", [(n, 0, 0, 0) for n in range(2)])},
    "tiles of meshes": lambda: {"get_tiles": again("meshes", [(n, 0, 0, 0) for n in range(2)])},
    "largest layouts": lambda: {"create_world": pb.CreateWorld(name="large", layout=LARGEST)},
    "list": lambda: {"list_worlds": pb.ListWorlds()},
    "held tiles": lambda: {"open_view": pb.OpenView(world="dug", camera=camera(**WIDEST),
                                                    held=held_tiles(), window_bytes=1)},
}


def occluded(x, z):
    return {"camera": camera((x, 0, z), occlusion=True, **WIDEST)}


# Each gives a view's focus for a turn, the rest of its update, and its world unless that is `demo`.
VIEWS = {
    "widest views": (lambda turn: {"camera": camera((turn % 2 * 9, 0, 0), **WIDEST)}, {}),
    "reports": (lambda turn: {"camera": camera((turn % 2 * 9, 0, 0), **WIDEST)}, {"report": True}),
    "occluded views": (lambda turn: occluded(turn % 2 * 9, 0), PAID),
    "occluded jumps": (lambda turn: occluded(turn % 1000 * 10000, 0), PAID),
    "occluded halls": (lambda turn: occluded(turn % 2 * 9, 8), PAID, "hall"),
    "far anchors": (lambda turn: {"anchors": far_anchors(turn % 2)}, {}),
    "far reports": (lambda turn: {"anchors": far_anchors(turn % 2)}, {"report": True}),
}

# Each has a path under /v1/worlds, and perhaps a body.
ROUTES = {
    "props as JSON": ("dense/props?from=0,0,-224&to=160,160,0", None),
    "history as JSON": ("dug/edits?limit=1000", None),
    # This region has the most top tiles, and the stamps make each slow to sample.
    "3D Tiles": ("lists/3d-tiles/tileset.json?from=-257,-257,-257&to=254,254,254", None),
    "queries as JSON": ("demo/queries", "queries: [" + ",".join(
        ["{kind: overlap, position: [0,0,-9], radius: 8, height: 32}"] * 4096) + "]"),
}


def create_anew(link, name, layout):
    """A new seed keeps it from sharing a terrain that is in memory."""
    while True:
        link.create(name, random.getrandbits(63), layout=layout)
        yield delete(link, name)


def open_anew(link, name, layout):
    link.create(name, random.getrandbits(63), layout=layout)
    while True:
        reply = link.call(open_world=pb.OpenWorld(name=name))
        assert reply.HasField("world"), reply
        yield


def edit_and(link, name, action):
    """Each edit needs a large checkpoint, in bundles."""
    link.create(name, preset="noise")
    places = [(8 + 208 * (n % 32), 8 + 208 * (n // 32), 8) for n in range(1024)]
    for revision, op in enumerate(itertools.cycle([pb.OP_FILL, pb.OP_DIG]), 1):
        edit(link, name, *(stroke(place, 2, op) for place in places))
        yield action(link, name, revision)


def fork_briefly(link, name, _):
    fork(link, name + "-fork", name)
    delete(link, name + "-fork")


def unload(link, *_):
    """Loading any world makes the server look for idle ones."""
    link.call(open_world=pb.OpenWorld(name="walled"))


# Each is given a link, the server's routes and a free name, and yields after each round.
ROUNDS = {
    "new splines": lambda link, web, name: create_anew(link, name, SLOWEST_ROADS),
    "new lists": lambda link, web, name: create_anew(link, name, slowest_lists(web)),
    "forks after edits": lambda link, web, name: edit_and(link, name, fork_briefly),
    "trims after edits": lambda link, web, name: edit_and(link, name, trim),
}
UNLOADING = {
    "opening splines": lambda link, web, name: open_anew(link, name, SLOWEST_ROADS),
    "opening lists": lambda link, web, name: open_anew(link, name, slowest_lists(web)),
    "unloading after edits": lambda link, web, name: edit_and(link, name, unload),
}


def discard(link):
    """Reads without parsing, since the processors are better spent on the server."""
    while link.socket.recv(1 << 20):
        pass


def repeat_message(port, name, until):
    while time.monotonic() < until:
        body = MESSAGES[name]()
        with closing(Link(port)) as link:
            ids = [link.send(**body) for _ in range(4)]
            if "open_view" in body:
                time.sleep(0.3)
            while "open_view" not in body and ids:
                reply = pb.Reply.FromString(read_frame(link.stream))
                assert not reply.HasField("error") or name.startswith("too "), reply
                ids = ids if reply.HasField("tile") else ids[1:]


def move_views(port, name, until, connections):
    """Each connection has eight views, which move ten times a second."""
    focus, more, world = (*VIEWS[name], "demo")[:3]
    links = [Link(port) for _ in range(connections)]
    for link in links:
        for _ in range(8):
            link.send(open_view=pb.OpenView(world=world, window_bytes=1, **focus(0)))
        threading.Thread(target=discard, args=[link], daemon=True).start()
    for turn in itertools.takewhile(lambda _: time.monotonic() < until, itertools.count(1)):
        update = {**focus(turn), **more}
        # The ids differ, since the report of an earlier turn may be unanswered yet.
        frames = b"".join(frame(pb.Request(id=8 * turn + 6 + view, update_view=pb.UpdateView(
            view=view, **update))) for view in range(2, 10))
        for link in links:
            link.write(frames)
        time.sleep(0.1)


def repeat_route(port, name, until):
    path, body = ROUTES[name]
    while time.monotonic() < until:
        response = Web(port).http("POST" if body else "GET", f"/v1/worlds/{path}", body)
        assert response.status == 200, response.body


def be_costly(tcp, http, name, until):
    os.nice(10)
    if name in VIEWS:
        move_views(tcp, name, until, 5)
    elif name in ROUTES:
        repeat_route(http, name, until)
    elif name in MESSAGES:
        repeat_message(tcp, name, until)
    else:
        for _ in {**ROUNDS, **UNLOADING}[name](Link(tcp), Web(http), f"costly-{os.getpid()}"):
            if time.monotonic() >= until:
                break


def long_turns(http):
    """How many turns of the loop have taken over 10.24 ms, and how many there were."""
    text = Web(http).http("GET", "/metrics").body.decode()
    counts = {float(edge): int(count) for edge, count in re.findall(
        r'stage_seconds_bucket\{stage="turn",le="(.*)"\} (\d+)', text)}
    return counts[math.inf] - counts[0.01024], counts[math.inf]


def stand_by(link, places, until):
    """Gives the milliseconds that each cold tile and each dig took."""
    waits = []
    while time.monotonic() < until:
        x, start = next(places), time.monotonic()
        link.hashes("bystander", [(0, x, 0, 0)])
        middle = time.monotonic()
        edit(link, "bystander", stroke((32 * x, 0, 0)))
        waits += [1000 * (middle - start), 1000 * (time.monotonic() - middle)]
        time.sleep(0.02)
    return sorted(waits)


def main(tcp, http, clients, seconds, names):
    link, places, seen = Link(tcp), itertools.count(0, 2), {}
    prepare(link, Web(http))
    link.create("bystander", preset="noise", temporary=True)  # It is then never unloaded.
    for name in names or [*MESSAGES, *VIEWS, *ROUTES, *ROUNDS]:
        until, before = time.monotonic() + seconds, long_turns(http)
        others = [multiprocessing.Process(target=be_costly, args=[tcp, http, name, until + 1],
                                          daemon=True) for _ in range(clients)]
        for other in others:
            other.start()
        waits, after = stand_by(link, places, until), long_turns(http)
        assert all(other.is_alive() for other in others), f"{name} failed"
        for other in others:
            other.kill()
            other.join()
        seen[name] = {"worst_ms": waits[-1], "median_ms": waits[len(waits) // 2],
                      "long_turns": after[0] - before[0], "turns": after[1] - before[1]}
    print(json.dumps(seen))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:5]), sys.argv[5:])
