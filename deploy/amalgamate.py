"""amalgamate.py GENERATED OUT: writes the core as OUT/karst_core.c and OUT/karst_core.h.

Headers are pasted where they are first included. Names that are private to a file, and that other
files use for something else, get the file's name as a prefix.
"""

import re
import sys
from collections import Counter
from pathlib import Path
from typing import Iterator

ROOT = Path(__file__).resolve().parent.parent
CORE = ROOT / "core"
NOTICE = "/* libkarst-core in two files, made by `make amalgam`. Change the sources, not this. */\n"
INCLUDE = re.compile(r'^#include "(.*)"\n', re.M)
TOKEN = re.compile(
    r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|^\#include[^\n]*|->|\w+|\S""",
    re.S | re.M)
# clang-format starts whatever has file scope in the first column.
DECLARATIONS = [
    r"^(?:static|typedef|KARST_INLINE|LANES_\w+) [^=(;{\[]*?(\w+) *[=(;\[]",
    r"^(?:static|typedef) [^=(;{]*\(\*(?:const )?(\w+)",
    r"^(?:typedef )?(?:struct|union|enum) (\w+) \{",
    r"^\} (\w+)",
    r"^KARST_(?:VECTORIZED|STEP_KERNEL|STEP_FORMULA)\(\s*(\w+)",
]


def private_names(text: str) -> set[str]:
    names = {name for pattern in DECLARATIONS for name in re.findall(pattern, text, re.M)}
    for body in re.findall(r"^(?:typedef )?enum[ \w]*\{(.*?)^\}", text, re.M | re.S):
        names.update(re.findall(r"^    (\w+)", body, re.M))
    return names


def macros(text: str) -> list[str]:
    return sorted(set(re.findall(r"^#define (\w+)", text, re.M)))


def uses(text: str) -> Iterator[re.Match[str]]:
    """The tokens that may stand for something of file scope: all but members."""
    tokens = [token for token in TOKEN.finditer(text) if token[0][:2] not in ("/*", "//")]
    words = ["", "", *(token[0] for token in tokens), ""]
    brackets = [""]
    for i, token in enumerate(tokens, 2):
        word, before, after = words[i], words[i - 1], words[i + 1]
        if word in ("{", "["):
            is_record = word == "{" and {"struct", "union"} & {before, words[i - 2]}
            brackets.append("members" if is_record else word)
        elif word in ("}", "]"):
            brackets.pop()
        declares_member = brackets[-1] == "members" and (
            after in (";", ",", "[") or (before, after) == ("*", ")"))
        if before not in (".", "->") and not declares_member:
            yield token


def renamed(text: str, names: set[str], prefix: str) -> str:
    for token in reversed([token for token in uses(text) if token[0] in names]):
        own = prefix.upper() if token[0].isupper() else prefix
        text = f"{text[:token.start()]}{own}_{text[token.start():]}"
    return text


class Paster:
    def __init__(self, generated: Path) -> None:
        self.folders = [ROOT, CORE, generated]
        self.pasted: set[Path] = set()

    def paste(self, text: str, guarded: bool) -> str:
        """Replaces the includes of headers with a guard, or of those without."""
        def content(line: re.Match[str]) -> str:
            path = next(folder / line[1] for folder in self.folders if (folder / line[1]).exists())
            return self.header(path) if guarded else self.fragment(path, line[0])
        return INCLUDE.sub(content, text)

    def fragment(self, path: Path, line: str) -> str:
        text = path.read_text()
        return line if "\n#ifndef KARST_" in text else self.paste(text, guarded=False)

    def header(self, path: Path) -> str:
        if path in self.pasted:
            return ""
        self.pasted.add(path)
        return self.paste(path.read_text(), guarded=True)


def join_sources(paster: Paster) -> str:
    paths = [path for path in sorted(CORE.rglob("*.c")) if path.name != "make_cases.c"]
    texts = {path: paster.paste(path.read_text(), guarded=False) for path in paths}
    owners = Counter(name for text in texts.values() for name in private_names(text))
    clashing = {name for name, count in owners.items() if count > 1}
    # Up front, since a file may include one only under a condition.
    parts = [paster.header(path) for path in sorted(CORE.rglob("*.h"))
             if "\n#ifndef KARST_" in path.read_text()]
    for path, text in texts.items():
        name = path.relative_to(CORE).with_suffix("")
        text = renamed(text, private_names(text) & clashing, "_".join(name.parts))
        parts += [f"\n/* ==== {name}.c ==== */\n\n", INCLUDE.sub("", text)]
        parts += [f"#undef {macro}\n" for macro in macros(text)]
    return "".join(parts)


def main(generated: Path, out: Path) -> None:
    paster = Paster(generated)
    header = "".join(paster.header(path) for path in sorted(CORE.glob("karst_*.h")))
    out.mkdir(parents=True, exist_ok=True)
    (out / "karst_core.h").write_text(NOTICE + header)
    (out / "karst_core.c").write_text(f'{NOTICE}#include "karst_core.h"\n\n{join_sources(paster)}')


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
