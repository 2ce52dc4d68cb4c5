"""Fetches the ground around the origin of the `demo` world, with only karst.proto and zstd.

    protoc -I proto --python_out=. karst.proto
    PYTHONPATH=. python3 client-lib/examples/fetch_tiles.py [HOST:PORT]
"""

import hashlib
import itertools
import socket
import struct
import sys
from typing import BinaryIO

import karst_pb2 as pb
import zstandard


def frame(request: pb.Request) -> bytes:
    body: bytes = request.SerializeToString()
    return struct.pack("<I", len(body)) + body


def receive(stream: BinaryIO) -> pb.Reply:
    header = stream.read(4)
    if len(header) < 4:
        raise ConnectionError("the server closed the connection")
    reply = pb.Reply.FromString(stream.read(struct.unpack("<I", header)[0]))
    if reply.HasField("error") or reply.tile.HasField("error"):
        sys.exit(reply.error.message or reply.tile.error.message)
    return reply


def triangles_of(tile: pb.Tile) -> int:
    buffers = zstandard.ZstdDecompressor().decompress(tile.data, max_output_size=tile.size)
    if hashlib.blake2b(buffers, digest_size=16).digest() != tile.hash:
        sys.exit("a tile is damaged")
    # Positions, normals, indices and materials follow the header: see docs/formats.md.
    surface_index_count: int = struct.unpack_from("<5I", buffers)[4]
    return surface_index_count // 3


def main(address: str = "127.0.0.1:7700") -> None:
    host, _, port = address.rpartition(":")
    wants = [pb.TileWant(x=x, y=y, z=z) for x, y, z in itertools.product(range(-2, 2), repeat=3)]
    hello = pb.Request(id=1, hello=pb.Hello(min_version=1, max_version=1))
    batch = pb.GetTiles(world="demo", product=pb.PRODUCT_BUFFERS, tiles=wants)
    with socket.create_connection((host, int(port))) as link, link.makefile("rb") as stream:
        link.sendall(b"KARST\1\0\0" + frame(hello) + frame(pb.Request(id=2, get_tiles=batch)))
        receive(stream)  # The welcome.
        triangles = sum(triangles_of(receive(stream).tile) for _ in wants)
    print(f"{len(wants)} tiles, {triangles} triangles")


if __name__ == "__main__":
    main(*sys.argv[1:])
