"""Tells, in the words of dotnet/Interop.cs, what the C compiler makes of the public headers."""

import re

from harness import ROOT, run

HEADERS = "#include <karst_local.h>\n#include <karst_stream.h>\n"
INCLUDES = [f"-I{ROOT}/{folder}" for folder in ("core", "client-lib", "client-lib/local")]
PREFIXES = {
    "AssetKind": "ASSET_", "Convention": "CONVENTION_", "ErrorCode": "ERR_", "EventType": "EVENT_",
    "Faces": "FACE_", "MeshFinish": "FINISH_", "PathOutcome": "PATH_", "QueryKind": "QUERY_",
    "RuntimeLogLevel": "LOG_", "StreamEventType": "STREAM_", "StrokeOp": "", "StrokeShape": "",
    "TileOptions": "WITH_", "TilePriority": "TILES_", "TileProduct": "PRODUCT_",
    "TileState": "TILE_"}
RENAMED = {"KARST_ERR_OK": "KARST_OK", "KARST_FACE_ALL": "KARST_SKIRTS_ALL"}
# These share an enum with what is bound, but are counts and masks, or of no use to a decoder.
UNBOUND = {"KARST_FACES", "KARST_BUNDLE_OPTIONS", "KARST_BLEND_ERROR", "KARST_MESH_ERROR_MAX",
           "KARST_PRODUCT_BUFFERS"}


def constant_of(member):
    """Gives C's name for a member such as "Faces.XLow"."""
    enum, name = member.split(".")
    constant = f"KARST_{PREFIXES[enum]}{re.sub('(?<=.)(?=[A-Z])', '_', name).upper()}"
    return RENAMED.get(constant, constant)


def describe(bound, folder):
    """Gives a line for each thing that `bound` names, with C's numbers. It adds a line for each
    field and each enum's member that C has beside those."""
    source = run("cc", "-E", "-P", *INCLUDES, "-", input=HEADERS).stdout
    enums = [set(re.findall(r"(?:^|,)\s*(KARST_\w+)", body))
             for body in re.findall(r"enum \{(.*?)\}", source, re.S)]
    lines, constants, members = [], set(), set()
    for kind, name in (line.split()[:2] for line in bound):
        if kind == "struct":
            lines.append((f"struct {name}", f"sizeof({name})"))
            body = re.search(rf"struct {name} \{{(.*?)\}}", source, re.S)[1]
            # Brackets go, and so do the parameters of pointers to functions.
            body = re.sub(r"\[.*?\]|\)\(.*?\)", "", body, flags=re.S)
            lines += [(f"field {name}.{field}", f"offsetof({name}, {field})",
                       f"sizeof((({name} *)0)->{field})")
                      for field in re.findall(r"(\w+)\s*[,;]", body)]
        elif kind == "function":
            declaration = re.search(rf"([\w*][\w *]*)\b{name}\((.*?)\);", source, re.S)
            result, parameters = declaration.groups()
            sizes = [f"sizeof({re.sub(r'[a-z_]+$', '', text)})" if "[" not in text
                     else "sizeof(void *)" for text in parameters.split(",") if text != "void"]
            lines.append((f"function {name}",
                          "0" if result.strip() == "void" else f"sizeof({result})", *sizes))
        elif kind == "constant":
            constants.add(name)
            lines.append((f"constant {name}", name))
        elif kind == "enum" and name.endswith(".None"):
            lines.append((f"enum {name}", "0"))
        elif kind == "enum":
            constant = constant_of(name)
            members.add(constant)
            lines.append((f"enum {name}", "1 << " * constant.startswith("KARST_FACE_") + constant))
    lines += [(f"enum {name}", name) for enum in enums if enum & members
              for name in enum - members - constants - UNBOUND]
    prints = "".join(
        f'printf("{label}{" %lld" * len(values)}\\n"'
        + "".join(f", (long long)({value})" for value in values) + ");\n"
        for label, *values in lines)
    built = run("cc", "-xc", *INCLUDES, "-o", folder / "layouts", "-",
                input=f"{HEADERS}#include <stdio.h>\nint main(void) {{\n{prints}}}\n")
    assert built.returncode == 0, built.stderr
    return run(folder / "layouts").stdout.splitlines()
