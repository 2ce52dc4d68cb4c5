"""record.py VERSION: keeps what this build stores and says, in a new folder beside this file.

Run it once for each release that changes a format or adds to the surface. It needs pg_dump.
"""

import json
import random
import re
import shutil
import sys
import tempfile
from contextlib import closing
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "e2e"))
from clustering import cluster, new_database  # noqa: E402
from digging import any_stroke, edit, stroke  # noqa: E402
from harness import Server, cube, frame, hash_of, karst_json, pb, run  # noqa: E402
from surface import surface  # noqa: E402

LAYOUT = b"strates: [{archetype: noise, octaves: 2}]\n"
REGION = pb.Region(low_x=-40, low_y=-40, low_z=-40, high_x=40, high_y=40, high_z=40)
WANTS = [pb.TileWant(x=x, y=y, z=z) for _, x, y, z in cube(2)] + [pb.TileWant(lod=11)]
DIG = stroke((30, 9, -3))
REQUESTS = [
    {"hello": pb.Hello(min_version=1, max_version=1)}, {"ping": pb.Ping()},
    {"list_worlds": pb.ListWorlds()}, {"open_world": pb.OpenWorld(name="demo")},
    {"open_world": pb.OpenWorld(name="absent")},
    {"get_tiles": pb.GetTiles(world="demo", product=pb.PRODUCT_PACKED, tiles=WANTS)},
    *({"get_tiles": pb.GetTiles(world="mine", product=product, tiles=[pb.TileWant(z=99)])}
      for product in range(1, 6)),
    {"run_queries": pb.RunQueries(world="demo", queries=[
        pb.Query(kind=kind, z=2000, direction_z=-1) for kind in range(1, 6)])},
    {"get_props": pb.InRegion(world="demo", region=REGION)},
    {"get_manifest": pb.InRegion(world="mine", region=REGION)},
    {"get_edits": pb.GetEdits(world="demo")},
    {"get_zones": pb.GetZones(world="fork", zones=[pb.ZoneSum()])},
    {"edit": pb.Edit(world="demo", id="first", strokes=[DIG])},
    {"edit": pb.Edit(world="demo", id="new", time_ms=9, strokes=[stroke((-30, 9, -3))])},
    {"create_world": pb.CreateWorld(name="mine", seed=2**64 - 1, layout=LAYOUT)},
    {"fork_world": pb.ForkWorld(name="fork", source="demo", revision=1)},
    {"delete_world": pb.DeleteWorld(name="fork")}, {"cancel": pb.Cancel(request_id=99)},
    {"open_view": pb.OpenView(world="demo", anchors=pb.Anchors(anchors=[pb.Anchor(radius=1)]))},
]
ROUTES = [
    ("GET", "/v1/worlds", None), ("GET", "/v1/worlds/mine", None), ("GET", "/v1/worlds/no", None),
    ("PUT", "/v1/worlds/demo?seed=1&preset=depths", None),
    ("GET", "/v1/worlds/demo/edits?after=1&limit=2", None),
    ("GET", "/v1/worlds/demo/tiles/0/0/0/-1.tile?min_revision=1", None),
    ("GET", "/v1/worlds/mine/tiles/1/0/0/0.brick", None),
    ("GET", "/v1/worlds/demo/props?from=0,0,-40&to=40,40,40", None),
    ("POST", "/v1/worlds/demo/queries", '{"queries": [{"kind": "spawn", "at": [0, 0, 9]}]}'),
    ("POST", "/v1/worlds/demo/edits", '{"strokes": [{"op": "dig", "center": [0, 9, -9], '
                                      '"radius": 3}]}'),
    ("DELETE", "/v1/worlds/mine", None),
]


def fill(start):
    """Leaves a checkpoint with edits after it, as a crash does."""
    chance, server = random.Random(1), start()
    link = server.link()
    link.create("mine", 2**64 - 1, layout=LAYOUT)
    edit(link, "demo", DIG, id="first", actor="Zoë", time_ms=1)
    link.call(fork_world=pb.ForkWorld(name="fork", source="demo"))
    for time_ms in range(2, 8):
        edit(link, "demo", any_stroke(chance, 9), time_ms=time_ms)
    server.stop()
    server = start()
    edit(server.link(), "demo", stroke((0, 0, -9)), time_ms=8)
    return server


def is_last(reply):
    return reply.batch.ready or reply.WhichOneof("body") not in ("tile", "batch")


def answer_to(link):
    replies = [link.receive()]
    while not is_last(replies[-1]):
        replies.append(link.receive())
    return replies


def http_answer(server, method, path, body):
    response = server.http(method, path, body)
    is_json = response.headers["Content-Type"] == "application/json"
    return {"status": response.status,
            "headers": {name: response.headers[name]
                        for name in ("Content-Type", "ETag", "Karst-Revision", "Karst-Tile")},
            "body": json.loads(response.body) if is_json else hash_of(response.body).hex()}


def record_exchanges(folder, server):
    link, frames = server.link(greet=False), []
    link.write(b"KARST\1\0\0")
    for number, body in enumerate(REQUESTS, 1):
        frames.append(frame(pb.Request(id=number, **body)))
        link.write(frames[-1])
        frames += map(frame, answer_to(link))
    (folder / "exchange.bin").write_bytes(b"".join(frames))
    (folder / "http.json").write_text("[\n" + ",\n".join(
        json.dumps([route, http_answer(server, *route)]) for route in ROUTES) + "\n]\n")


def record_postgres(folder, work):
    with closing(cluster.Postgres()) as postgres:
        url = new_database(postgres)
        fill(lambda: Server(work / "node", "--database", url)).kill()
        dump = run("pg_dump", "--inserts", "--no-owner", "--exclude-table-data=nodes", url,
                   check=True).stdout
    (folder / "postgres.sql").write_text(re.sub(r"^(--.*|\\.*|)\n", "", dump, flags=re.M))


def main():
    folder = Path(__file__).with_name(sys.argv[1])
    (folder / "data").mkdir(parents=True)
    (folder / "surface.txt").write_text("\n".join(surface()) + "\n")
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        server = fill(lambda: Server(work / "data"))
        karst_json("world", "export", "demo", folder / "demo.karst", "--server", server.address)
        server.kill()
        for file in "worlds.db", "worlds.db-wal":
            shutil.copy(work / "data" / file, folder / "data")
        server = Server(work / "data")
        record_exchanges(folder, server)
        server.stop()
        record_postgres(folder, work)


if __name__ == "__main__":
    main()
