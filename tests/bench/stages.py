"""The stages that run within this process: those of stages.so, and VTK's."""

import ctypes
import time
from array import array
from pathlib import Path
from typing import Callable

from vtkmodules.vtkCommonCore import vtkFloatArray, vtkShortArray, vtkSMPTools
from vtkmodules.vtkCommonDataModel import vtkImageData
from vtkmodules.vtkFiltersCore import vtkFlyingEdges3D

from measure import Contestant, Sample, require

PRESET = "noise"
SEED = 1
POINTS = 33  # Along each axis of a tile's lattice.

Key = tuple[int, ...]  # LOD, x, y, z.


def read_keys() -> list[Key]:
    lines = Path(__file__).with_name("tiles.txt").read_text().splitlines()
    return [tuple(map(int, line.split())) for line in lines if not line.startswith("#")]


class Stages:
    def __init__(self, build: Path) -> None:
        self.keys = read_keys()
        self.library = ctypes.CDLL(str(build / "tests/bench/stages.so"))
        self.library.bench_open.restype = self.library.bench_isa.restype = ctypes.c_char_p
        self.library.bench_run.restype = ctypes.c_size_t
        fault = self.library.bench_open(
            PRESET.encode(),
            ctypes.c_uint64(SEED),
            array("i", [number for key in self.keys for number in key]).tobytes(),
            ctypes.c_size_t(len(self.keys)),
        )
        require(not fault, f"the tiles of tiles.txt cannot be used: {(fault or b'').decode()}")
        self.isa: str = self.library.bench_isa().decode()

    def _timed(self, name: str, run_all: Callable[[], int]) -> Contestant:
        def turn() -> Sample:
            start = time.process_time()
            total = run_all()
            seconds = time.process_time() - start
            require(total > 0, f"the stage {name} failed")
            return Sample(seconds * 1e6 / len(self.keys), total / len(self.keys))

        return turn

    def native(self, name: str) -> Contestant:
        """The BENCH_STAGE of this name. Its amount is the mean of what the stage returns."""
        stage = getattr(self.library, f"bench_{name}")
        return self._timed(name, lambda: int(self.library.bench_run(stage)))

    def yardstick(self) -> Contestant:
        """A short turn of it, for races with many contestants."""
        count = 8

        def turn() -> Sample:
            start = time.process_time()
            self.library.bench_run_some(self.library.bench_stb_perlin, ctypes.c_size_t(count))
            return Sample((time.process_time() - start) * 1e6 / count, count)

        return turn

    def _image(self, index: int, floats: bool) -> vtkImageData:
        points = vtkShortArray()
        points.SetNumberOfValues(POINTS**3)
        memory = (ctypes.c_int16 * POINTS**3).from_buffer(memoryview(points))
        self.library.bench_copy_lattice(ctypes.c_size_t(index), memory)
        scalars = vtkFloatArray() if floats else vtkShortArray()
        scalars.DeepCopy(points)
        image = vtkImageData()
        image.SetDimensions(POINTS, POINTS, POINTS)
        image.GetPointData().SetScalars(scalars)
        return image

    def flying_edges(self, floats: bool) -> Contestant:
        """Positions, normals and triangles of the same cells, on one thread."""
        require(vtkSMPTools.SetBackend("Sequential"), "VTK cannot be kept to one thread")
        images = [self._image(index, floats) for index in range(len(self.keys))]
        mesher = vtkFlyingEdges3D()
        mesher.SetValue(0, -0.5)  # Zero is air.
        mesher.ComputeNormalsOn()
        mesher.ComputeScalarsOff()
        output = mesher.GetOutput()

        def run_all() -> int:
            triangles = 0
            for image in images:
                mesher.SetInputData(image)
                mesher.Update()
                triangles += output.GetNumberOfPolys()
            return triangles

        return self._timed("Flying Edges", run_all)
