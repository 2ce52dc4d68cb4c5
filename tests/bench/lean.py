"""The lean form of a tile, beside the packed one and Draco."""

import ctypes
from typing import Iterator

from groups import Bench, choose_draco_speed, faster, group
from measure import Row, require


@group
def lean(bench: Bench) -> Iterator[Row]:
    stages = bench.stages
    size, decoded = "Lean tile", "Lean tile, decoded"
    karst, packed, opened, packed_opened = bench.race(
        "karst_lean_seal", "karst_seal", "karst_lean_open_and_mesh", "karst_open_and_mesh"
    )
    yield Row(size, "B", karst.amount, "packed, after zstd", packed.amount, target=("≤", 0.5))
    yield faster(decoded, opened, "packed", packed_opened)
    stages.native("meshopt_prepare")()
    stages.native("meshopt_reorder_and_encode")()
    opened, peer = bench.race("karst_lean_open_and_mesh", "meshopt_decode")
    yield faster(decoded, opened, "meshoptimizer + zstd", peer)
    for prepare, name in ("draco_prepare_bare", "without"), ("draco_prepare", "with"):
        stages.native(prepare)()
        draco = f"Draco {name} normals, speed {choose_draco_speed(stages)}"
        yield Row(size, "B", karst.amount, draco, stages.native("draco_encode")().amount)
        opened, peer = bench.race(
            "karst_lean_open_and_mesh", rounds=3,
            **{f"draco_decode_{name}_normals": stages.native("draco_decode")}
        )
        require(peer.amount == opened.amount, "Draco lost triangles")
        yield faster(decoded, opened, draco, peer)
    stages.library.bench_lean_error.restype = ctypes.c_double
    for name, share in ("median", 0.5), ("p95", 0.95):
        degrees = stages.library.bench_lean_error(ctypes.c_double(share))
        yield Row(f"Its rebuilt normals against the packed tile's, {name}", "°", degrees)
