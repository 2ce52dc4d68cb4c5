"""The same picture gives the same asset however it is saved, and a bad file names its fault."""

import io
import re
import struct
import zlib

import numpy as np
import pytest
from harness import ROOT, karst, karst_json
from PIL import Image

GREY = np.random.default_rng(1).integers(0, 256, (21, 37), np.uint8)
DEEP = np.random.default_rng(2).integers(0, 65536, GREY.shape, np.uint16)
DEEP[0, :2] = 0, 65535
ADAM7 = [(0, 0, 8, 8), (4, 0, 8, 8), (0, 4, 4, 8), (2, 0, 4, 4), (0, 2, 2, 4), (1, 0, 2, 2),
         (0, 1, 1, 2)]


def chunk(kind, content=b""):
    return (struct.pack(">I", len(content)) + kind + content +
            struct.pack(">I", zlib.crc32(kind + content)))


def png(pixels, color=0, extra=b"", interlaced=False, sides=None):
    pixels = pixels.astype(pixels.dtype.newbyteorder(">"))
    passes = [pixels[y::dy, x::dx] for x, y, dx, dy in ADAM7] if interlaced else [pixels]
    rows = b"".join(b"\0" + row.tobytes() for each in passes if each.size for row in each)
    head = struct.pack(">IIBBBBB", *(sides or pixels.shape[1::-1]), 8 * pixels.itemsize, color,
                       0, 0, interlaced)
    return (b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", head) + extra +
            chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND"))


def saved(picture, kind, **options):
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()


def tiled_tiff(pixels, order="<", no_data=None, sides=None):
    """It is one deflated tile for each band, with a tag of GeoTIFF's."""
    bands = np.atleast_3d(pixels).transpose(2, 0, 1)
    tiles = [zlib.compress(np.pad(band, [(0, 48 - side) for side in band.shape]).astype(
        pixels.dtype.newbyteorder(order)).tobytes()) for band in bands]
    width, height = sides or pixels.shape[1::-1]
    tags = {256: [width], 257: [height], 258: [8 * pixels.itemsize], 259: [8],
            262: [2 if len(bands) == 3 else 1], 277: [len(bands)], 284: [2], 322: [48], 323: [48],
            324: np.cumsum([8, *map(len, tiles[:-1])]), 325: [*map(len, tiles)],
            339: [" uif".index(pixels.dtype.kind)], 34735: [1, 1, 0, 0]}
    fields = [(tag, 4, len(each), struct.pack(f"{order}{len(each)}I", *each))
              for tag, each in tags.items()]
    if no_data:
        fields.append((42113, 2, len(no_data) + 1, no_data + b"\0"))
    body, entries = b"".join(tiles), b""
    for tag, kind, count, content in fields:
        where = content if len(content) <= 4 else struct.pack(f"{order}I", 8 + len(body))
        entries += struct.pack(f"{order}HHI4s", tag, kind, count, where)
        body += content
    return ((b"II" if order == "<" else b"MM") + struct.pack(f"{order}HI", 42, 8 + len(body)) +
            body + struct.pack(f"{order}H", len(fields)) + entries + bytes(4))


@pytest.fixture
def show(tmp_path):
    def shown(name, content, columns=0):
        (tmp_path / name).write_bytes(content)
        (tmp_path / "a.yaml").write_text(
            f"strates:\n- archetype: custom\n  height: image('{name}', 99, columns={columns})\n")
        return karst("layout", "show", "--brief", "--layout", tmp_path / "a.yaml")
    return shown


@pytest.fixture
def asset(show):
    def hashed(*file, note=""):
        result = show(*file)
        assert result.returncode == 0, result.stderr
        assert note in result.stderr if note else not result.stderr
        return re.search(r'"asset:(\w{32})"', result.stdout)[1]
    return hashed


def test_8_bits_give_one_asset_in_every_form(asset):
    wide, picture = GREY.astype(np.uint16) * 257, Image.fromarray(GREY)
    backward = chunk(b"PLTE", bytes(255 - i // 3 for i in range(768)))
    files = [
        ("a.png", png(GREY)), ("A b.PNG", png(wide)), ("a.png", png(GREY, interlaced=True)),
        ("a.png", png(GREY, extra=chunk(b"gAMA", struct.pack(">I", 100000)))),
        ("a.png", png(np.dstack([wide] * 3), 2, chunk(b"sRGB", b"\0"))),
        ("a.png", png(255 - GREY, 3, backward)), ("a.r16", wide.astype("<u2").tobytes(), 37),
        ("a.RAW", GREY.tobytes(), 37), ("a.r8", GREY.tobytes(), 37),
        ("a.tif", tiled_tiff(np.dstack([GREY] * 3))),
        *[(f"a.{kind}", saved(picture.convert(mode), kind))
          for mode in ("L", "LA", "P", "RGB", "RGBA") for kind in ("png", "tiff")]]
    assert [asset(*file) for file in files] == [asset(*files[0])] * len(files)
    assert asset("a.png", png(GREY[::-1])) != asset(*files[0])


def test_16_bits_and_1_bit_do_too(asset):
    expected = asset("a.png", png(DEEP))
    for order in "<>":
        assert asset("a.tif", tiled_tiff(DEEP, order)) == expected
    unit = Image.fromarray((DEEP / 65535).astype(np.float32))
    assert asset("a.TIF", saved(unit, "tiff", compression="tiff_lzw", strip_size=999)) == expected
    for square in DEEP[:, :21], GREY[:, :21], GREY[:2, :2]:
        assert asset("a.raw", square.tobytes()) == asset("a.png", png(square, interlaced=True))
    mask = Image.fromarray(GREY > 99)
    assert (asset("a.png", saved(mask, "png")) == asset("a.tif", saved(mask, "tiff")) ==
            asset("a.png", saved(mask.convert("L"), "png")))


def test_one_colour_on_a_clear_layer_gives_its_opacity_and_shades_lie_over_black(asset):
    expected = asset("a.png", png(GREY))
    for color in (0, 0, 0), (255, 255, 255), (255, 0, 0):
        layer = np.dstack([np.full((*GREY.shape, 3), color, np.uint8), GREY])
        assert asset("a.png", png(layer, 6)) == expected
        layer[-1, -1, :3] ^= 1
        layer[GREY == 1, :3] = 99
        assert asset("a.png", png(layer, 6)) == expected
        assert asset("a.tif", saved(Image.fromarray(layer), "tiff")) == expected
    opacity = np.where(DEEP > 9999, 255, 0).astype(np.uint8)
    assert asset("a.png", png(np.dstack([GREY, opacity]), 4)) == asset("a.png", png(GREY & opacity))


@pytest.mark.parametrize("kind, gap, no_data", [
    ("i2", -32768, None), ("i4", -9999, b"-9999"), ("f4", np.nan, b"nan"),
    ("f4", -99.9, b"-99.9"), ("f8", -3.4e38, None)])
def test_heights_are_stretched_and_their_gaps_are_0(asset, kind, gap, no_data):
    heights, shades = GREY.astype(kind) * 4 - 20, GREY.copy()
    heights[0, :3], shades[0, :3] = (-20, 1000, gap), (0, 255, 0)
    note = "0 stands for -20 and 1 for 1000; pixels with no data are 0"
    assert asset("a.tif", tiled_tiff(heights, ">", no_data), note=note) == asset(
        "a.png", png(shades))


BAD_FILES = [
    ("a.png", b"", 0, "empty"), ("a.png", b"hello", 0, "not a PNG"),
    ("a.png", png(GREY)[:-99], 0, "ends too soon"), ("a.png", png(GREY)[:-12], 0, "ends too soon"),
    ("a.png", png(GREY).replace(GREY[3].tobytes(), bytes(37)), 0, "damaged"),
    ("a.png", png(GREY, sides=(37, 22)), 0, "damaged"),
    ("a.png", png(GREY, sides=(2000000, 8193)), 0, "2000000 by 8193 pixels"),
    ("a.png", saved(Image.fromarray(GREY), "jpeg"), 0, "a JPEG file"),
    ("a.r16", DEEP.tobytes(), 0, "'columns'"), ("a.r16", DEEP.tobytes(), 36, "whole rows"),
    ("a.raw", (np.sin(np.arange(4096) / 99) + 1).astype("<f4").tobytes(), 0, "32-bit floats"),
    ("a.r16", (np.sin(np.arange(4096) / 99) * 800).astype("<f4").tobytes(), 0, "32-bit floats"),
    ("a.r16", (np.arange(4096) * 37).astype(">u2").tobytes(), 0, "big-endian"),
    ("a.tif", tiled_tiff(DEEP)[:-150], 0, "TIFF cannot be read"),
    ("a.tif", tiled_tiff(DEEP).replace(b"\x78\x9c", b"xx", 1), 0, "TIFF cannot be read"),
    ("a.tif", tiled_tiff(DEEP, sides=(8193, 1)), 0, "8193 by 1 pixels"),
    ("a.tif", tiled_tiff(np.full((2, 2), np.nan)), 0, "no data"),
    ("a.tif", saved(Image.new("CMYK", (2, 2)), "tiff"), 0, "not grey")]


@pytest.mark.parametrize("name, content, columns, cause", BAD_FILES,
                         ids=[each[3] for each in BAD_FILES])
def test_a_bad_file_is_refused_with_its_place_and_cause(show, name, content, columns, cause):
    result = show(name, content, columns)
    assert result.returncode == 1 and result.stderr.count("\n") == 1
    assert f"a.yaml:3:17: cannot use '{name}'" in result.stderr and cause in result.stderr


def test_the_manuals_example_needs_its_files_and_works_with_them(tmp_path):
    layout = tmp_path / "mine.yaml"
    layout.write_text(re.search(r"```yaml\n(.*?)```", (ROOT / "docs/assets.md").read_text("utf-8"),
                                re.S)[1])
    assert "cannot use 'forest.png'" in karst("layout", "check", layout).stderr
    for name in "land.png", "forest.png":
        (tmp_path / name).write_bytes(png(DEEP))
    assert karst_json("layout", "check", layout)["valid"]
