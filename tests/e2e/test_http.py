"""The HTTP routes."""

import gzip
import http.client
import json
import socket

import pytest
import zstandard
from harness import PATIENCE, content_of, hash_of, pb
from raw_http import DIG

pytestmark = pytest.mark.any_store

TILE = "/v1/worlds/noise/tiles/0/0/0/0"


def test_a_worlds_life(server):
    path = "/v1/worlds/web?seed=18446744073709551615&preset=noise"
    made = server.json("PUT", path, status=201)
    assert (made["name"], made["seed"], made["revision"]) == ("web", "18446744073709551615", 0)
    assert server.json("PUT", path) == server.json("GET", "/v1/worlds/web") == made
    clash = server.json("PUT", "/v1/worlds/web?seed=1&preset=noise", status=409)
    assert clash["error"]["code"] == "world_exists"
    listed = {world["name"]: world for world in server.json("GET", "/v1/worlds")["worlds"]}
    assert listed["web"].items() < made.items()
    assert server.http("DELETE", "/v1/worlds/web").status == 204
    assert server.json("GET", "/v1/worlds/web", status=404)["error"]["code"] == "no_world"


def test_equal_layouts_are_the_same_world(server):
    path = "/v1/worlds/spelled?seed=4"
    made = server.json("PUT", path, "strates:\n- {archetype: noise, wavelength: 8}", status=201)
    saved = b'\xef\xbb\xbf{\r\n\t"strates": [{"wavelength": 8.0, "archetype": "noise"}]}\r\n'
    assert server.json("PUT", path, saved) == made


@pytest.mark.parametrize("extension, product", [
    ("tile", pb.PRODUCT_PACKED), ("brick", pb.PRODUCT_DENSITY)])
def test_a_tile_has_the_protocols_bytes(server, extension, product):
    (tile,) = server.link().tiles("noise", [(0, 0, 0, 0)], product)
    plain = server.http("GET", f"{TILE}.{extension}")
    assert plain.body == content_of(tile) and "Content-Encoding" not in plain.headers
    assert [plain.headers[name] for name in ("ETag", "Karst-Revision", "Karst-Tile")] == [
        f'"{tile.hash.hex()}"', "0", "surface"]
    packed = server.http("GET", f"{TILE}.{extension}", Accept_Encoding="gzip, zstd;q=0.5")
    assert packed.headers["Content-Encoding"] == "zstd"
    assert zstandard.ZstdDecompressor().decompress(packed.body, tile.size) == plain.body
    assert server.http("GET", f"{TILE}.{extension}", Accept_Encoding="zstd;q=0").body == plain.body


def test_a_known_tag_is_not_sent_again(server):
    tag = f'"{hash_of(server.http("GET", TILE + ".glb").body).hex()}"'
    for known, status in [(tag, 304), (f'"other", W/{tag}', 304), ('"other"', 200)]:
        response = server.http("GET", TILE + ".glb", If_None_Match=known)
        assert (response.status, bool(response.body)) == (status, status == 200)


@pytest.mark.parametrize("z, state", [(1000, "air"), (-1000, "solid")])
def test_an_empty_tile_has_a_brick_and_nothing_to_draw(server, z, state):
    model, brick = (server.http("GET", f"/v1/worlds/demo/tiles/0/0/0/{z}.{extension}")
                    for extension in ("glb", "brick"))
    assert (model.status, model.headers["Karst-Tile"]) == (204, state)
    assert (len(brick.body), brick.headers["Karst-Tile"]) == (85750, state)


def test_one_connection_serves_many_requests(server):
    connection = http.client.HTTPConnection("127.0.0.1", server.http_port, timeout=PATIENCE)
    requests = [("GET", TILE + ".brick", None, 200), ("HEAD", TILE + ".brick", None, 200),
                ("PUT", "/v1/worlds/kept?seed=1", "strates: 5", 400), ("GET", "/no", None, 404),
                ("GET", "/readyz", None, 200), ("GET", "/", None, 200)]
    connection.connect()
    first = connection.sock
    for method, path, body, status in requests * 2:
        connection.request(method, path, body)
        response = connection.getresponse()
        assert (response.status, bool(response.read())) == (status, method != "HEAD")
    assert connection.sock is first
    connection.close()


@pytest.mark.parametrize("method, path, body, status, code, words", [
    ("GET", "/v1/worlds/nowhere/tiles/0/0/0/0.tile", None, 404, "no_world", "nowhere"),
    ("GET", "/v1/worlds/noise/tiles/11/0/0/0.tile", None, 400, "out_of_range", "10"),
    ("GET", "/v1/worlds/noise/tiles/0/33554432/0/0.tile", None, 400, "out_of_range", "33554431"),
    ("GET", "/v1/worlds/noise/tiles/0/4294967296/0/0.tile", None, 400, None, "4294967296"),
    ("GET", "/v1/worlds/noise/tiles/0/12abc/0/0.tile", None, 400, "bad_request", "12abc"),
    ("GET", TILE + ".png", None, 404, "unsupported", ".brick"),
    ("GET", TILE + ".glb?skirts=up", None, 400, "bad_request", "z-high"),
    ("GET", TILE + ".tile?min_revision=1", None, 503, "unavailable", "revision"),
    ("GET", "/v1/worlds/%ff%22%0d%0a", None, 400, "bad_request", "name"),
    ("POST", "/v1/worlds", "", 405, "unsupported", "GET"),
    ("PUT", "/v1/worlds/bad", None, 400, "bad_request", "seed"),
    ("PUT", "/v1/worlds/bad?seed=-1", None, 400, "bad_request", "-1"),
    ("PUT", "/v1/worlds/bad?seed=18446744073709551616", None, 400, "bad_request", "seed"),
    ("PUT", "/v1/worlds/bad?seed=1&prest=noise", None, 400, "bad_request", "preset"),
    ("PUT", "/v1/worlds/bad?seed=1&preset=noise", "top: 1", 400, "bad_request", "not both"),
    ("PUT", "/v1/worlds/bad?seed=1", "strates:\n- archetype: noise\n  octavs: 2", 400,
     "bad_layout", "did you mean 'octaves'"),
])
def test_an_error_names_its_cause(server, method, path, body, status, code, words):
    error = server.json(method, path, body, status)["error"]
    assert code in (error["code"], None) and words in error["message"]


def test_a_body_over_the_limit_is_refused_unread(server):
    with socket.create_connection(("127.0.0.1", server.http_port), PATIENCE) as link:
        link.sendall(b"PUT /v1/worlds/big?seed=1 HTTP/1.1\r\nHost: localhost\r\n"
                     b"Content-Length: 99999999999\r\n\r\n")
        response = http.client.HTTPResponse(link)
        response.begin()
        assert (response.status, json.loads(response.read())["error"]["code"]) == (413, "too_large")


def test_metrics_time_each_stage(start):
    server = start()
    server.http("GET", "/v1/worlds/demo/tiles/3/0/0/0.tile")
    for stage in ("make", "seal"):
        assert server.metric(f'stage_seconds_count{{stage="{stage}"}}') == 1
        assert server.metric(f'stage_seconds_bucket{{stage="{stage}",le="+Inf"}}') == 1
        assert server.metric(f'stage_seconds_sum{{stage="{stage}"}}') > 0


def test_the_viewer_is_served_or_else_a_page_that_says_how_to_get_it(start, tmp_path):
    whole, bare = start(), start("--viewer", tmp_path, data="bare")
    assert b"<canvas" in whole.http("GET", "/").body and "fly and dig" in whole.banner
    assert whole.http("GET", "/viewer/karst.wasm").headers["Content-Type"] == "application/wasm"
    assert whole.http("GET", "/viewer/karstd").status == 404
    assert b"make viewer" in bare.http("GET", "/").body


DECODERS = {None: bytes, "gzip": gzip.decompress,
            "zstd": zstandard.ZstdDecompressor().decompress}
OFFERS = {"identity": None, "br": None, "gzip": "gzip", "GZip, deflate": "gzip", "zstd": "zstd",
          "gzip, deflate, br, zstd": "zstd", "zstd;q=0, gzip": "gzip", "gzip;q=0": None}


@pytest.mark.parametrize("path", [
    *(f"/v1/worlds/noise/tiles/0/5/5/0.{kind}" for kind in ("glb", "tile", "brick")),
    "/viewer/viewer.js"])
def test_content_is_compressed_as_offered_and_only_once(server, path):
    def offer_each():
        for offer, encoding in OFFERS.items():
            reply = server.http("GET", path, Accept_Encoding=offer)
            assert (reply.status, reply.headers["Content-Encoding"]) == (200, encoding), offer
            assert reply.headers.get_all("Vary") == ["Accept-Encoding"]
            assert DECODERS[encoding](reply.body) == plain
            assert not encoding or len(reply.body) < len(plain)

    def work():
        return [server.metric(f'stage_seconds_count{{stage="{stage}"}}')
                for stage in ("seal", "decompress")]

    generated = server.metric("tiles_generated_total")
    plain = server.http("GET", path).body
    offer_each()
    before = work()
    offer_each()
    assert work() == before and server.metric("tiles_generated_total") <= generated + 1


@pytest.mark.parametrize("x, kind, offer", [
    (101, "tile", "gzip"), (102, "glb", "gzip"), (103, "glb", "identity")])
def test_a_new_tile_is_not_decompressed_to_be_sent(server, x, kind, offer):
    path = f"/v1/worlds/noise/tiles/0/{x}/5/0.{kind}"
    counts = 'stage_seconds_count{stage="decompress"}', "tiles_generated_total"
    before = [server.metric(name) for name in counts]
    first, again = (server.http("GET", path, Accept_Encoding=offer) for _ in range(2))
    stored = server.http("GET", path, Accept_Encoding="zstd")
    assert [server.metric(name) for name in counts] == [before[0], before[1] + 1]
    assert first.body == again.body
    assert DECODERS[OFFERS[offer]](first.body) == DECODERS["zstd"](stored.body) != b""


def test_every_use_of_a_world_may_name_its_id(start):
    server = start()
    old = server.json("PUT", "/v1/worlds/w?seed=1", status=201)["id"]
    server.http("DELETE", "/v1/worlds/w")
    new = server.json("PUT", "/v1/worlds/w?seed=1", status=201)["id"]
    ray = json.dumps({"queries": [{"kind": "point", "position": [0, 0, 0]}]})
    for path, body in [("?", None), ("/tiles/0/0/0/0.tile?", None), ("/edits?", None),
                       ("/props?from=0,0,0&to=9,9,9&", None), ("/queries?", ray),
                       ("/manifest?from=0,0,0&to=9,9,9&", None), ("/edits?", DIG)]:
        method, url = "POST" if body else "GET", f"/v1/worlds/w{path}world_id="
        assert server.json(method, url + old, body, status=409)["error"]["code"] == "diverged"
        for malformed in "", new[:-2], new + "00", "g" * 32:
            assert "world_id" in server.json(method, url + malformed, body, 400)["error"]["message"]
        assert server.http(method, url + new.upper(), body).status == 200, path
    assert server.json("GET", "/v1/worlds/w")["revision"] == 1


def test_an_origin_with_a_slash_at_its_end_is_pointed_out(start, capfd):
    start("--cors-origins", "https://a.example,https://b.example/").stop()
    warnings = [line for line in capfd.readouterr().err.splitlines() if "cors_origins" in line]
    assert len(warnings) == 1 and "'https://b.example/'" in warnings[0]
