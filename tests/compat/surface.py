"""All that programs are written against, one line for each thing."""

import re
import tempfile
from pathlib import Path

from harness import BUILD, ROOT, karst, pb, run

HEADERS = sorted([*ROOT.glob("core/karst_*.h"), *ROOT.glob("client-lib/karst*.h")])
INCLUDES = "".join(f'#include "{header}"\n' for header in HEADERS)
TEXT = re.sub(r"/\*.*?\*/", "", "".join(header.read_text() for header in HEADERS), flags=re.S)


def clang(*flags, source=INCLUDES):
    result = run("clang", f"-I{ROOT}/core", *flags, "-xc", "-", input=source)
    assert result.returncode == 0, result.stderr
    return result.stdout


def functions():
    tree = clang("-fsyntax-only", "-fno-color-diagnostics", "-Xclang", "-ast-dump")
    return [f"function {name} {kind}"
            for name, kind in re.findall(r"FunctionDecl .* (karst_\w+) '(.*?)'", tree)]


def fields():
    """With their offsets on a 64-bit machine."""
    layouts = clang("-fsyntax-only", "-Xclang", "-fdump-record-layouts-complete")
    return [f"field {name} {offset} {member}"
            for name, body in re.findall(r"0 \| struct (karst_\w+)\n(.*?)\n\n", layouts, re.S)
            for offset, member in re.findall(r"(\d+) \|   (\S.*)", body)
            if "reserved" not in member]


def constants():
    names = [name for body in re.findall(r"enum {(.*?)}", TEXT, re.S)
             for name in re.findall(r"^    (KARST_\w+)(?= =|,|\s*$)", body, re.M)]
    names += [f"KARST_ERR_{name}" for name in re.findall(r"^    X\((\w+), \d", TEXT, re.M)]
    names += re.findall(r"^    X\(\w+, (KARST_\w+), \d", TEXT, re.M)
    prints = "".join(f'printf("constant {name} %d\\n", {name});' for name in names
                     if name != "KARST_ISA_COUNT")
    with tempfile.TemporaryDirectory() as folder:
        clang("-o", Path(folder, "a"),
              source=f"{INCLUDES}#include <stdio.h>\nint main(){{{prints}}}")
        return run(Path(folder, "a")).stdout.splitlines()


def messages():
    for message in pb.DESCRIPTOR.message_types_by_name.values():
        for field in message.fields:
            kind = getattr(field.message_type or field.enum_type, "name", field.type)
            yield f"message {message.name} {field.number} {field.name} {kind} {field.label}"
    for enum in pb.DESCRIPTOR.enum_types_by_name.values():
        yield from (f"enum {enum.name} {value.number} {value.name}" for value in enum.values)


def flags():
    yield from (f"karstd {flag}"
                for flag in re.findall(r"^  (--[\w-]+)",
                                       run(BUILD / "karstd", "--help").stdout, re.M))
    for command in re.findall(r"^  ([a-z]+(?: [a-z]+)?)  ", karst("--help").stdout, re.M):
        own = karst(*command.split(), "--help").stdout.split("Flags:")[1]
        yield from (f"karst {command} {flag}"
                    for flag in re.findall(r"^  (?:-\w, )?(--\S+)", own, re.M))


def surface():
    return sorted({*functions(), *fields(), *constants(), *messages(), *flags()})
