"""splice.py PAGE PART: puts the file PART between the page's two `generated` comments."""

import re
import sys
from pathlib import Path

GENERATED = re.compile(r"(?<=<!-- begin generated -->\n).*?(?=<!-- end generated -->)", re.S)


def main() -> None:
    page, part = map(Path, sys.argv[1:])
    text, count = GENERATED.subn(lambda _: part.read_text("utf-8"), page.read_text("utf-8"))
    if count != 1:
        sys.exit(f"{page} needs one '<!-- begin generated -->' and one '<!-- end generated -->'")
    page.write_text(text, "utf-8")


if __name__ == "__main__":
    main()
