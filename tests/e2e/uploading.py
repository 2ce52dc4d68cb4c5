"""Makes height maps, and moves their assets in karst.proto's messages."""

import math
import struct

import zstandard

from harness import hash_of, pb

CHUNK = 256 << 10


def heights(side: int, phase: int = 0) -> bytes:
    """A square .r16 file of hills."""
    wave = [round(16000 + 16000 * math.sin(12 * i / side + phase)) for i in range(side)]
    return b"".join(struct.pack(f"<{side}H", *(row + each for each in wave)) for row in wave)


def layout_of(name: str) -> bytes:
    return (f"strates:\n  - archetype: custom\n"
            f"    height: 40 * image(\"{name}\", size=256) - 20\n").encode()


def chunks_of(asset: bytes, **changes: object) -> list[pb.AssetChunks]:
    head = {"hash": hash_of(asset), "size": len(asset), **changes}
    return [pb.AssetChunks(first=at // CHUNK, chunks=[zstandard.compress(asset[at:at + CHUNK])],
                           **head) for at in range(0, len(asset), CHUNK)]


def download(link, world: str, wanted: bytes) -> bytes:
    asset = b""
    while True:
        rest = pb.GetAsset(world=world, hash=wanted, first=len(asset) // CHUNK)
        reply = link.call(get_asset=rest)
        assert reply.HasField("asset_chunks"), reply
        asset += b"".join(map(zstandard.decompress, reply.asset_chunks.chunks))
        if len(asset) == reply.asset_chunks.size:
            return asset


def post(server, file: bytes, name: str = "hills.r16") -> bytes:
    return bytes.fromhex(server.json("POST", f"/v1/assets?name={name}", file)["hash"])


def create_with(server, world: str, file: bytes) -> bytes:
    """Gives the asset's hash."""
    stored = post(server, file)
    server.link().create(world, layout=layout_of(f"asset:{stored.hex()}"))
    return stored
