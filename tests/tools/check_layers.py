"""check_layers.py ROOT: prints each line of C that breaks the layers of docs/architecture.md."""

import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Iterator, NamedTuple

# Each of these may include those before it. `runtime` is the files at the top of that folder.
STACK = ["core", "base", "proto", "runtime/env", "runtime/layout", "runtime/store", "runtime/jobs",
         "runtime/worlds", "runtime/views", "runtime", "runtime/session"]
BELOW = {layer: STACK[:place] for place, layer in enumerate(STACK)} | {
    "server": STACK,
    "client-lib": ["core", "base", "proto"],
    "client-lib/local": [*STACK, "client-lib"],
    "client-lib/examples": ["core", "client-lib", "client-lib/local"],
    "client-lib/godot": ["core", "base", "proto", "client-lib", "client-lib/local"],
    "tools": [*STACK, "client-lib", "client-lib/local"],
}
# The compiler finds the public headers in these by their names alone.
SEARCHED = ["core", "client-lib", "client-lib/local"]
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)')
METRIC = re.compile(r"metrics(\.|->)(values|stages)\b")


class Include(NamedTuple):
    place: str
    source: Path
    header: Path


def layer_of(path: Path) -> str | None:
    """A subfolder belongs to its parent's layer, except that each of the runtime's is listed."""
    layer = next((str(folder) for folder in path.parents if str(folder) in BELOW), None)
    return None if layer == "runtime" and len(path.parts) > 2 else layer


def lines_of(root: Path) -> Iterator[tuple[Path, str, str]]:
    for top in sorted({layer.split("/")[0] for layer in BELOW}):
        for path in sorted((root / top).rglob("*")):
            if path.suffix in (".c", ".h", ".inc") and "node_modules" not in path.parts:
                source = path.relative_to(root)
                for number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
                    yield source, f"{source}:{number}", line


def find_header(root: Path, source: Path, name: str) -> Path | None:
    """Returns None for a header of the system's. A generated one counts as its folder's."""
    for folder in [str(source.parent), *SEARCHED]:
        if (root / folder / name).is_file():
            return (root / folder / name).resolve().relative_to(root)
    return Path(name) if "/" in name and (root / name).parent.is_dir() else None


def faults_of(include: Include) -> Iterator[str]:
    upper, lower = layer_of(include.source), layer_of(include.header)
    if upper is None:
        yield f"{include.source.parent} is in no layer"
    elif lower != upper and lower not in BELOW[upper]:
        yield f"{upper} may not include {include.header}"
    elif lower == "core" != upper and not re.fullmatch(r"core/karst_\w+\.h", str(include.header)):
        yield f"{include.header} is private to the core"


def cycle_among(includes: list[Include]) -> Iterator[str]:
    edges = {(str(each.source.parent), str(each.header.parent)): each for each in includes
             if each.source.parent != each.header.parent and each.source.parts[0] != "core"}
    graph: TopologicalSorter[str] = TopologicalSorter()
    for upper, lower in edges:
        graph.add(upper, lower)
    try:
        graph.prepare()
    except CycleError as error:
        folders = error.args[1]
        for lower, upper in zip(folders, folders[1:]):
            yield f"{edges[upper, lower].place}: {upper} includes {lower}, in a cycle"


def check(root: Path) -> Iterator[str]:
    includes = []
    for source, place, line in lines_of(root):
        if (match := INCLUDE.match(line)) and (header := find_header(root, source, match[1])):
            includes.append(Include(place, source, header))
            yield from (f"{place}: {fault}" for fault in faults_of(includes[-1]))
        if METRIC.search(line) and source.stem not in ("metrics", "prometheus"):
            yield f"{place}: a metric is read, but metrics only report what has another owner"
    yield from cycle_among(includes)


if __name__ == "__main__":
    sys.exit("\n".join(check(Path(sys.argv[1]).resolve())) or None)
