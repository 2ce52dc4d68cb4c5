"""make_zip.py ZIP NAME=PATH...: packs each file or folder PATH under NAME. The same contents give
the same bytes, whatever their times and modes. Hidden folders, such as Godot's cache, and links to
folders are left out."""

import os
import sys
import zipfile
from pathlib import Path
from typing import Iterator


def files_of(name: Path, path: Path) -> Iterator[tuple[str, Path]]:
    if not path.is_dir():
        yield name.as_posix(), path
    for folder, folders, files in os.walk(path):
        folders[:] = [inner for inner in folders if not inner.startswith(".")]
        for file in files:
            source = Path(folder, file)
            yield (name / source.relative_to(path)).as_posix(), source


def main(target: Path, parts: list[str]) -> None:
    # A later part replaces an earlier one's file of the same name.
    contents = {name: source.read_bytes() for part in parts
                for name, source in files_of(*map(Path, part.split("=", 1)))}
    target.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(target, "w") as archive:
        for name in sorted(contents):
            entry = zipfile.ZipInfo(name)  # Its date is the earliest that a zip can hold.
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, contents[name], zipfile.ZIP_DEFLATED)
    print(f"Wrote {target}")


if __name__ == "__main__":
    if len(sys.argv) < 3 or not all("=" in part for part in sys.argv[2:]):
        sys.exit(__doc__)
    try:
        main(Path(sys.argv[1]), sys.argv[2:])
    except OSError as error:
        sys.exit(f"{sys.argv[0]}: {error}")
