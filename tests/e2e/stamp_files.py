"""Small files for stamps, and their assets as docs/stamps.md gives them."""

import json
import struct
from typing import Sequence

TETRAHEDRON = [0, 2, 1, 0, 1, 3, 0, 3, 2, 1, 2, 3]


def glb(indices: Sequence[int] = TETRAHEDRON) -> bytes:
    """Its corners are the origin and the point 8 m along each axis."""
    binary = struct.pack(f"<12f{len(indices)}I", 0, 0, 0, 8, 0, 0, 0, 8, 0, 0, 0, 8, *indices)
    text = json.dumps({
        "asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}],
        "nodes": [{"children": [1], "rotation": [0, 0, 0, 1]}, {"mesh": 0, "scale": [1, 1, 1]}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0}, "indices": 1, "mode": 4}]}],
        "buffers": [{"byteLength": len(binary)}],
        "bufferViews": [{"buffer": 0, "byteLength": len(binary)}],
        "accessors": [{"bufferView": 0, "componentType": 5126, "type": "VEC3", "count": 4},
                      {"bufferView": 0, "byteOffset": 48, "componentType": 5125, "type": "SCALAR",
                       "count": len(indices)}]}).encode()
    text += b" " * (-len(text) % 4)
    return (struct.pack("<4s3I4s", b"glTF", 2, 28 + len(text) + len(binary), len(text), b"JSON") +
            text + struct.pack("<I4s", len(binary), b"BIN") + binary)


def stamp_seeds() -> list[bytes]:
    entries = 7 ** 3 + 4 ** 3 + 2 ** 3 + 5
    return [glb(), b'x;y;z;Yaw;scale;a\r\n1,5;2;0;30;2;"a;b"\r\n9;9\r\n', b"# x y\n1e1 2\n",
            b"KRSTAST\2" + struct.pack(f"<8i{entries}h", 1, 3 << 16, 0, 0, 0, 7, 7, 7,
                                       *[-99] * entries),
            b"KRSTAST\3" + struct.pack("<7i", 1, 1, 256, 512, 0, 0, 1 << 16)]
