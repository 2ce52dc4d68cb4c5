"""Real HTTP clients, straight at karstd and through the proxies of deploy/.

Each fetches a tile and sends an edit in chunks. tests/web/browser.test.js has Chromium.
"""

import json
import urllib.request
from contextlib import ExitStack, closing
from pathlib import Path

import pytest
from clustering import cluster, nginx_edge
from harness import run
from raw_http import DIG, EDITS
from securing import certify

CLIENTS = Path(__file__).with_name("clients")
TILE = "/v1/worlds/noise/tiles/0/0/0/0.glb"


def output_of(*command):
    result = run(*command)
    assert result.returncode == 0, result.stderr
    return result.stdout


def curl(tile, file, edits, body, flags=()):
    common = ["--silent", "--show-error", "--fail", "--noproxy", "*", *flags]
    return output_of("curl", *common, "--compressed", "--output", file, tile, "--next", *common,
                     "--header", "Transfer-Encoding: chunked", "--header", "Expect: 100-continue",
                     "--data-binary", body, edits)


def curl_http2(*words):
    return curl(*words, flags=["--http2"])


def node(*words):
    return output_of("node", CLIENTS / "fetch.js", *words)


def java(*words):
    return output_of("java", "-Xshare:auto", "-XX:TieredStopAtLevel=1", CLIENTS / "Fetch.java",
                     *words)


def python(tile, file, edits, body):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    file.write_bytes(opener.open(tile).read())
    return opener.open(edits, iter([body.encode()])).read()


@pytest.fixture(scope="module")
def ports(server):
    with ExitStack() as stack:
        haproxy = stack.enter_context(
            closing(cluster.Proxy(server.data, [(server.port, server.http_port)] * 3)))
        yield {"direct": server.http_port, "haproxy": haproxy.http_port,
               "nginx": stack.enter_context(nginx_edge(server.data, server.http_port))}


@pytest.mark.parametrize("front", ["direct", "haproxy", "nginx"])
@pytest.mark.parametrize("client", [curl, curl_http2, node, python, java])
def test_a_client_fetches_a_tile_and_digs(server, ports, tmp_path, client, front):
    site, file = f"http://127.0.0.1:{ports[front]}", tmp_path / "tile.glb"
    reply = client(site + TILE, file, site + EDITS, DIG.decode())
    assert file.read_bytes() == server.http("GET", TILE).body
    assert json.loads(reply)["revision"] == server.json("GET", "/v1/worlds/demo")["revision"]


def test_a_client_that_offers_http_2_over_tls_gets_http_1_1(start, tmp_path):
    certificate, flags = certify(tmp_path)
    site, file = f"https://127.0.0.1:{start(*flags).http_port}", tmp_path / "tile.glb"
    reply = curl(f"{site}/v1/worlds/demo/tiles/0/0/0/0.glb", file, site + EDITS, DIG.decode(),
                 flags=["--http2", "--cacert", certificate])
    assert file.read_bytes()[:4] == b"glTF" and json.loads(reply)["revision"] == 1
