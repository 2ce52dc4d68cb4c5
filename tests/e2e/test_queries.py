"""Queries, props and manifests say the same over TCP, over HTTP, in libkarst and offline."""

import json

import pytest
from harness import karst, karst_json, pb

QUERIES = [
    {"kind": "point", "position": [40, 50, -60]},
    {"kind": "ray", "position": [100.5, -3, 200], "direction": [0.1, 0, -1], "distance": 400},
    {"kind": "overlap", "position": [0, 0, -300], "radius": 2, "height": 9},
    {"kind": "sweep", "position": [60, 60, 120], "direction": [0, 0, -1], "distance": 200},
    {"kind": "spawn", "position": [0, 0, -500], "distance": 150},
    {"kind": "spawn", "position": [0, 0, -500], "way_out": 40},
    {"kind": "path", "position": [0, 0, 12], "end": [30, 9, 12], "distance": 200, "slope": 50},
]
REGION = ["--from", "-200,-200,-400", "--to", "200,200,100"]
IN_REGION = "?from=-200,-200,-400&to=200,200,100"
WIRE_REGION = pb.InRegion(
    world="demo",
    region=pb.Region(low_x=-200, low_y=-200, low_z=-400, high_x=199, high_y=199, high_z=99))
BATCH = json.dumps({"queries": QUERIES})


def by_command(server, *arguments, **options):
    online = karst_json(*arguments, "demo", "--server", server.address, **options)
    assert online == karst_json(*arguments, "--seed", 1, **options)
    return online


def test_queries_agree_everywhere(server):
    answers = server.json("POST", "/v1/worlds/demo/queries", BATCH)["answers"]
    assert [answer["hit"] for answer in answers] == [True] * 7
    assert answers[1]["material"] in ("grass", "sand") and answers[1]["normal"][2] > 0.7
    assert [(answers[i]["strate"], answers[i]["biome"]) for i in (0, 6)] == [
        ("surface", "meadow")] * 2
    assert answers[4]["strate"] != "surface" and not answers[4]["underwater"]
    assert "points" not in answers[5] and answers[6]["outcome"] == "found"
    assert [point[:2] for point in answers[6]["points"][::len(answers[6]["points"]) - 1]] == [
        [0, 0], [30, 9]]
    assert answers[6] == by_command(server, "query", "--kind", "path", "--at", "0,0,12", "--to",
                                    "30,9,12", "--distance", 200, "--slope", 50)
    assert by_command(server, "query", "--batch", "-", input=BATCH)["answers"] == answers
    assert answers[4] == by_command(
        server, "query", "--kind", "spawn", "--at", "0,0,-500", "--distance", 150)
    ray = pb.Query(kind=pb.QUERY_RAY, x=25728, y=-768, z=51200, direction_x=6554,
                   direction_z=-65536, distance=400 * 256)
    (answer,) = server.link().call(
        run_queries=pb.RunQueries(world="demo", queries=[ray])).answers.answers
    assert [answer.x / 256, answer.y / 256, answer.z / 256] == answers[1]["position"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_batch_may_be_saved_by_any_editor(server, encoding):
    saved = json.dumps({"queries": QUERIES}, indent="\t").replace("\n", "\r\n").encode(encoding)
    path = "/v1/worlds/demo/queries"
    assert server.json("POST", path, saved) == server.json("POST", path, BATCH)


@pytest.mark.parametrize("change, status, cause", [
    ({"kind": "rey"}, 400, "did you mean 'ray'"),
    ({"position": [0, 0]}, 400, "three numbers"),
    ({"position": [0, float("nan"), 0]}, 400, "finite"),
    ({"position": [0, 0, 2e9]}, 400, "query 2: the position is outside the world"),
    ({"direction": [0, 0, 0]}, 400, "direction"),
    ({"distence": 3}, 400, "did you mean 'distance'"),
    ({"kind": "spawn", "distance": 500}, 400, "192"),
    ({"kind": "overlap", "radius": 0}, 400, "radius"),
    ({"kind": "path"}, 400, "'end'"),
    ({"kind": "path", "end": [0, 2e9, 0]}, 400, "query 2: the end is outside the world"),
    ({"kind": "path", "end": [0, 0, 0], "distance": 1025}, 400, "1024"),
    ({"kind": "path", "end": [0, 0, 0], "slope": 0}, 400, "slope"),
    ({"kind": "spawn", "distance": 9, "way_out": 300}, 400, "0 to 256"),
])
def test_a_bad_query_refuses_its_batch(server, change, status, cause):
    body = json.dumps({"queries": [QUERIES[0], QUERIES[1] | change]})
    assert cause in server.json("POST", "/v1/worlds/demo/queries", body, status)["error"]["message"]


def test_a_path_that_is_not_found_says_why(server):
    ends = [{"end": [30, 9, 12], "distance": 20}, {"end": [30, 9, 99]}]
    body = json.dumps({"queries": [QUERIES[6] | end for end in ends]})
    answers = server.json("POST", "/v1/worlds/demo/queries", body)["answers"]
    assert [(each["hit"], each["outcome"], each["points"]) for each in answers] == [
        (False, "no_way", []), (False, "bad_end", [])]
    body = json.dumps({"queries": [QUERIES[6] | {"distance": 9}] * 65})
    refusal = server.json("POST", "/v1/worlds/demo/queries", body, 413)
    assert "64 paths" in refusal["error"]["message"]


def test_too_much_work_is_refused_by_name(server):
    spawns = [pb.Query(kind=pb.QUERY_SPAWN, distance=192 * 256)] * 100
    error = server.link().call(run_queries=pb.RunQueries(world="demo", queries=spawns)).error
    assert error.code == pb.ERROR_TOO_LARGE and "query_work" in error.message
    for route in "props", "manifest":
        server.json("GET", f"/v1/worlds/demo/{route}?from=0,0,0&to=9000,9000,99", status=413)
        server.json("GET", f"/v1/worlds/demo/{route}?from=0,0,0", status=400)
    assert server.http("GET", "/v1/worlds/demo/queries").headers["Allow"] == "POST"


@pytest.mark.heavy
def test_props_agree_everywhere(server):
    props = server.json("GET", f"/v1/worlds/demo/props{IN_REGION}")["props"]
    assert {"oak", "stalactite"} <= {prop["kind"] for prop in props}
    assert by_command(server, "props", *REGION)["props"] == props
    wire = server.link().call(get_props=WIRE_REGION).props.props
    assert [(f"{p.id:016x}", p.z / 256) for p in wire] == [
        (p["id"], p["position"][2]) for p in props]


def test_the_manifest_is_canonical_and_the_same_everywhere(server):
    text = server.http("GET", f"/v1/worlds/demo/manifest{IN_REGION}").body
    manifest = json.loads(text)
    assert text.decode() == json.dumps(manifest, sort_keys=True, separators=(",", ":")) + "\n"
    assert server.link().call(get_manifest=WIRE_REGION).manifest.json == text
    assert by_command(server, "manifest", *REGION) == manifest
    assert manifest["strates"] == server.json("GET", "/v1/worlds/demo")["strates"]
    shown = karst_json("world", "show", "demo", "--server", server.address)
    assert manifest["strates"] == shown["strates"]
    kinds = {feature["id"]: feature["kind"] for feature in manifest["features"]}
    linked = {kinds.get(end) for feature in manifest["features"]
              for end in feature.get("links", [])}
    assert {"hub", "room", "landing"} <= linked
    assert {route["kind"] for route in manifest["routes"]} == {"ramp"}


@pytest.mark.local_too
def test_waiting_lookups_end_when_cancelled_or_their_world_goes(start):
    link = start("--workers", 1).link()
    link.create("doomed", preset="islands")
    slow = pb.RunQueries(world="doomed", queries=[
        pb.Query(kind=pb.QUERY_RAY, y=i * 4096, z=115 * 256, direction_x=1, distance=1 << 20)
        for i in range(100)])
    asked = [link.send(run_queries=slow) for _ in range(40)]
    others = [link.send(cancel=pb.Cancel(request_id=asked[-1])),
              link.send(delete_world=pb.DeleteWorld(name="doomed"))]
    replies = {reply.id: reply for reply in (link.receive() for _ in asked + others)}
    assert sorted(replies) == asked + others
    assert replies[asked[-1]].error.code == pb.ERROR_CANCELLED
    assert replies[asked[-2]].error.code == pb.ERROR_NO_WORLD


def test_the_audit_passes_and_finds_a_blocked_ramp():
    assert karst_json("audit", "--seed", 3, "--tiles", 5)["routes"] >= 7
    blocked = ("{stamps: [{op: fill, shape: box, z: -60, length: 500, width: 500}],"
               " strates: [{archetype: surface}, {archetype: plain}]}")
    result = karst("audit", "--layout", "-", input=blocked)
    assert result.returncode == 1 and "rock is in the way" in result.stderr
