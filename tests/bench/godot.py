"""The rows about the Godot add-on."""

import json
import tempfile
from pathlib import Path
from statistics import median, quantiles
from typing import Iterator

from godot_project import Project, find_zip
from groups import Bench, group
from measure import Row, require


@group
def godot(bench: Bench) -> Iterator[Row]:
    for engine in "Jolt Physics", "GodotPhysics3D":
        with tempfile.TemporaryDirectory(dir=bench.build) as folder:
            project = Project(Path(folder), find_zip(bench.build, "karst-godot-demo"))
            project.choose_physics(engine)
            output = project.play("bench.run", window="1920x1080")
        figures = json.loads(next(line for line in output.splitlines() if line.startswith("{")))
        require(figures["speed"] > 7 and not figures["held"], "the runner was held up")
        shares = quantiles([microseconds / 1000 for microseconds in figures["frames"]], n=100)
        yield Row(f"Godot's main thread at 8 m/s in 99% of frames, with {engine}", "ms",
                  shares[98], target=("≤", 2))
        yield Row("The same in half of the frames", "ms", shares[49])
        yield Row("The same in the worst frame", "ms", max(figures["frames"]) / 1000)
    yield Row("From a runner's dig until it shows, at the median", "ms", median(figures["digs"]))
    yield Row("From Godot's first frame until a player stands", "ms", figures["ready_ms"])
    yield Row("The same until its view of 2 km is complete", "ms", figures["complete_ms"])
    yield Row("That view's meshes", "", figures["tiles"])
    yield Row("That view's triangles", "", figures["triangles"])
