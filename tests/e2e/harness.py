"""Starts the real programs and speaks to them, on loopback."""

import hashlib
import http.client
import itertools
import json
import os
import re
import socket
import struct
import subprocess
import sys
import time
from pathlib import Path

import zstandard

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("KARST_BUILD", "build")
BRIDGE = BUILD / "tests/tools/local_bridge"
FULL = os.environ.get("KARST_TEST_FULL") == "1"
PATIENCE = 60  # Seconds after which something is taken to hang.
PREAMBLE = b"KARST\1\0\0"
ANY_PORTS = ["--listen", "127.0.0.1:0", "--http", "127.0.0.1:0"]

sys.path.insert(0, str(BUILD / "gen/python"))
import karst_pb2 as pb  # noqa: E402


def run(*command, **options):
    options = {"capture_output": True, "text": True, "timeout": PATIENCE, **options}
    return subprocess.run([str(word) for word in command], **options)


def karst(*arguments, **options):
    return run(BUILD / "karst", *arguments, **options)


def karst_json(*arguments, **options):
    result = karst(*arguments, "--json", **options)
    assert result.returncode == 0, result.stdout + result.stderr
    return json.loads(result.stdout)


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.01)


def cube(side, lod=0):
    """The keys of side³ tiles around the origin."""
    return [(lod, *at) for at in itertools.product(range(-(side // 2), -(-side // 2)), repeat=3)]


def hash_of(content):
    return hashlib.blake2b(content, digest_size=16).digest()


def content_of(tile):
    content = zstandard.ZstdDecompressor().decompress(tile.data, max_output_size=tile.size)
    assert len(content) == tile.size
    return content


def frame(message):
    body = message if isinstance(message, bytes) else message.SerializeToString()
    return struct.pack("<I", len(body)) + body


def read_frame(stream):
    """None once the peer has closed."""
    try:
        header = stream.read(4)
    except ConnectionResetError:
        return None
    return stream.read(struct.unpack("<I", header)[0]) if header else None


class Link:
    """One TCP connection, in karst.proto's messages."""

    def __init__(self, port, greet=True, token="", source="127.0.0.1", protocol=1):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE, (source, 0))
        self.stream = self.socket.makefile("rb")
        self.ids = itertools.count(1)
        if greet:
            self.socket.sendall(PREAMBLE)
            self.greet(token, protocol)

    def greet(self, token="", protocol=1):
        self.send(hello=pb.Hello(min_version=1, max_version=protocol, token=token.encode()))
        self.greeting = self.receive()

    def write(self, data):
        self.socket.sendall(data)

    def close(self):
        self.stream.close()
        self.socket.close()

    def send(self, **body):
        request = pb.Request(**{"id": next(self.ids), **body})
        self.write(frame(request))
        return request.id

    def receive(self):
        body = read_frame(self.stream)
        return None if body is None else pb.Reply.FromString(body)

    def call(self, **body):
        sent = self.send(**body)
        reply = self.receive()
        assert reply.id == sent, reply
        return reply

    def create(self, name, seed=1, **terrain):
        reply = self.call(create_world=pb.CreateWorld(name=name, seed=seed, **terrain))
        assert reply.HasField("world"), reply
        return reply.world

    def ask(self, world, keys, product=pb.PRODUCT_PACKED, **options):
        wants = [pb.TileWant(**dict(zip(["lod", "x", "y", "z", "known_hash"], k))) for k in keys]
        return self.send(
            get_tiles=pb.GetTiles(world=world, product=product, tiles=wants, **options))

    def until_end(self, request):
        """All replies, of any request, up to and with the one that ends this one."""
        replies = [self.receive()]
        while replies[-1].id != request or replies[-1].HasField("tile"):
            replies.append(self.receive())
        return replies

    def tiles(self, world, keys, *product, **options):
        """In the order of the keys."""
        *replies, end = self.until_end(self.ask(world, keys, *product, **options))
        assert end.HasField("done"), end
        tiles = sorted((reply.tile for reply in replies), key=lambda tile: tile.index)
        assert [tile.index for tile in tiles] == list(range(len(keys)))
        return tiles

    def hashes(self, world, keys, *product):
        hashes = [tile.hash for tile in self.tiles(world, keys, *product)]
        assert all(hashes)
        return hashes


class Web:
    def __init__(self, port):
        self.http_port = port

    def http(self, method, path, body=None, **headers):
        """The response, with its bytes in `body`. An underscore in a header's name is a dash."""
        connection = http.client.HTTPConnection("127.0.0.1", self.http_port, timeout=PATIENCE)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        response.body = response.read()
        connection.close()
        return response

    def json(self, method, path, body=None, status=200):
        response = self.http(method, path, body)
        assert response.status == status, response.body
        assert response.headers["Content-Type"] == "application/json"
        return json.loads(response.body)


class Server(Web):
    def __init__(self, data, *flags, program=BUILD / "karstd", **options):
        self.data = data
        self.links = []
        self.admin = {}  # The headers that /metrics needs.
        command = [program, "--data", data, *ANY_PORTS, *map(str, flags)]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options)
        self.banner = "".join(
            itertools.takewhile(lambda line: not line.startswith("Ready"), self.process.stdout))
        ports = re.findall(r"^  (?:tcp|http) .*:(\d+)/?$", self.banner, re.M)
        self.port, self.http_port = map(int, ports)
        self.address = f"127.0.0.1:{self.port}"

    def link(self, greet=True, **options):
        self.links.append(Link(self.port, greet, **options))
        return self.links[-1]

    def metric(self, name):
        text = self.http("GET", "/metrics", **self.admin).body.decode()
        return float(re.search(rf"^karst_{re.escape(name)} (.*)$", text, re.M)[1])

    def kill(self):
        self.process.kill()
        self.process.communicate()

    def stop(self):
        if self.process.returncode is None:
            self.process.terminate()
            try:
                assert self.process.wait(PATIENCE) == 0
            finally:
                self.kill()
        self.hang_up()

    def hang_up(self):
        for link in self.links:
            link.close()
