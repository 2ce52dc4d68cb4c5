"""Reads bundles and their water as docs/formats.md describes them."""

import struct

GROUND, PROPS, WATER = range(3)


def parts_of(content: bytes) -> dict[int, bytes]:
    parts = {}
    while content:
        size, part = divmod(struct.unpack_from("<I", content)[0], 256)
        parts[part], content = content[4:4 + size], content[4 + size:]
    return parts


def squares_of(water: bytes) -> tuple[set[int], bytes]:
    """Gives the numbers of the cells that have a square, and the bytes of the levels."""
    squares: set[int] = set()
    cell, is_wet = 0, False
    while cell < 1024:
        run, water = water[0], water[1:]
        squares.update(range(cell, cell + run) if is_wet else [])
        cell, is_wet = cell + run, is_wet != (run < 255)
    return squares, water
