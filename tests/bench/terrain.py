"""The rows about whole presets: what a tile costs, and how many need no sampling."""

import ctypes
import re
import time
from pathlib import Path
from typing import Iterator

from groups import Bench, faster, group
from measure import Contestant, Row, Sample, interleave, require

PRESETS = {
    path.stem: path.read_text()
    for path in sorted((Path(__file__).parents[2] / "runtime/layout/presets").glob("*.yaml"))
}
LODS = range(11)
EDGE = (1 << 25) - 256  # The middle of a sample that reaches the last tile of LOD 0.


class Tiles:
    """A seeded sample of one layout's tiles at one LOD."""

    def __init__(self, bench: Bench, handle: int | None) -> None:
        require(bool(handle), "a layout cannot be sampled")
        self.library = bench.stages.library
        self.handle = ctypes.c_void_p(handle)

    @classmethod
    def draw(cls, bench: Bench, layout: str, lod: int, count: int, center: int = 0) -> "Tiles":
        draw = bench.stages.library.bench_sample_draw
        draw.restype = ctypes.c_void_p
        return cls(bench, draw(layout.encode(), lod, center, count))

    def twin(self, bench: Bench, layout: str) -> "Tiles":
        self.library.bench_sample_twin.restype = ctypes.c_void_p
        return Tiles(bench, self.library.bench_sample_twin(self.handle, layout.encode()))

    def proven(self) -> float:
        self.library.bench_sample_proven.restype = ctypes.c_double
        return float(self.library.bench_sample_proven(self.handle))

    def timed(self, stage: str = "make") -> Contestant:
        """Its amount is the number of tiles."""

        def turn() -> Sample:
            start = time.process_time()
            count = getattr(self.library, f"bench_sample_{stage}")(self.handle)
            return Sample((time.process_time() - start) * 1e6 / max(count, 1), count)

        return turn

    def shared(self, with_second: bool) -> Contestant:
        """By the clock."""

        def turn() -> Sample:
            start = time.perf_counter()
            count = self.library.bench_sample_share(self.handle, with_second)
            require(count > 0, "a worker could not be started")
            return Sample((time.perf_counter() - start) * 1e6 / count, count)

        return turn


def is_custom(name: str) -> bool:
    return "archetype: custom" in PRESETS[name]


def preset_rows(bench: Bench, name: str) -> Iterator[Row]:
    samples = [Tiles.draw(bench, PRESETS[name], lod, 64 if lod else 384) for lod in LODS]
    turns = {str(lod): samples[lod].timed() for lod in LODS}
    turns |= {"proof": samples[0].timed("prove"), "yardstick": bench.stages.yardstick()}
    times = {stage: each.microseconds for stage, each in interleave(turns, 7).items()}
    most, most_afar = (0.06, 0.16) if name == "surface" else (0.08, 0.3 if is_custom(name) else 0.5)
    worst = max(LODS[1:], key=lambda lod: times[str(lod)])
    for lod, title, limit in (0, "", most), (worst, ", the costliest other", most_afar):
        yield Row(f"`{name}`: a tile at LOD {lod}{title}", "µs", times[str(lod)], "yardstick",
                  times["yardstick"], target=("≤", limit))
    if name != "noise":
        yield Row(f"`{name}`: empty tiles proven", "%", 100 * samples[0].proven(), target=("≥", 80))
    yield Row(f"`{name}`: a proof", "µs", times["proof"], "a tile", times["0"], target=("≤", 0.03))


@group
def presets(bench: Bench) -> Iterator[Row]:
    for name in PRESETS:
        yield from preset_rows(bench, name)


@group
def expressions(bench: Bench) -> Iterator[Row]:
    guide = (Path(__file__).parents[2] / "docs/expressions.md").read_text("utf-8")
    island, arch = re.findall(r"```yaml\n(.*?)```", guide, re.S)[:2]
    noise = ("{endless: true, strates: [{archetype: custom, "
             "density: '24 * noise3(wavelength=64, octaves=4)'}]}")
    layouts = {"noise": noise, "preset": PRESETS["noise"], "island": island, "arch": arch}
    samples = {name: Tiles.draw(bench, layout, 0, 384) for name, layout in layouts.items()}
    turns = {name: each.timed() for name, each in samples.items()}
    turns["yardstick"] = bench.stages.yardstick()
    times = {name: each.microseconds for name, each in interleave(turns, 7).items()}
    yield Row("A tile of `24 * noise3(wavelength=64, octaves=4)`", "µs", times["noise"],
              "the preset `noise`", times["preset"], target=("≤", 1.5))
    for name in "island", "arch":
        yield Row(f"The guide's {name}: a tile at LOD 0", "µs", times[name], "yardstick",
                  times["yardstick"], target=("≤", 0.15))
        yield Row(f"The guide's {name}: empty tiles proven", "%", 100 * samples[name].proven(),
                  target=("≥", 80))


@group
def images(bench: Bench) -> Iterator[Row]:
    bench.stages.library.bench_image_make.restype = ctypes.c_bool
    require(bench.stages.library.bench_image_make(), "no memory for the height map")
    layout = ("strates: [{archetype: custom, "
              "height: \"600 * image('map', size=16384, beyond='repeat')\"}]")
    samples = [Tiles.draw(bench, layout, lod, 64 if lod else 384) for lod in LODS]
    turns = {str(lod): samples[lod].timed() for lod in LODS}
    turns["yardstick"] = bench.stages.yardstick()
    times = {name: each.microseconds for name, each in interleave(turns, 7).items()}
    worst = max(LODS[1:], key=lambda lod: times[str(lod)])
    for lod, title, limit in (0, "", 0.15), (worst, ", the costliest other", 0.3):
        yield Row(f"A height map of 8,192²: a tile at LOD {lod}{title}", "µs", times[str(lod)],
                  "yardstick", times["yardstick"], target=("≤", limit))
    yield Row("A height map of 8,192²: empty tiles proven", "%", 100 * samples[0].proven(),
              target=("≥", 80))


@group
def scaling(bench: Bench) -> Iterator[Row]:
    layout = PRESETS["depths"]
    kinds = [name for name in PRESETS if name not in ("depths", "noise") and not is_custom(name)]
    home = Tiles.draw(bench, layout, 0, 512)
    turns = {
        "home": home.timed(),
        "deep": home.twin(
            bench, layout + "".join(f"  - archetype: {k}\n" for k in kinds) * 9).timed(),
        "edge": Tiles.draw(bench, layout, 0, 512, EDGE).timed(),
    }
    times = {name: each.microseconds for name, each in interleave(turns, 9).items()}
    for name, title in ("deep", "with 80 strates"), ("edge", "at the world's edge"):
        yield Row(f"`depths`: a tile {title}", "µs", times[name], "with 8, near the origin",
                  times["home"], target=("≤", 1.2))


@group
def workers(bench: Bench) -> Iterator[Row]:
    tiles = Tiles.draw(bench, PRESETS["depths"], 0, 512)
    one, two = interleave({"one": tiles.shared(False), "two": tiles.shared(True)}, 9).values()
    yield faster("`depths`: a tile with two workers", two, "one worker", one, 1.85)
