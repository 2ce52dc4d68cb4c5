"""libkarst takes from the system only what POSIX.1-2008 and macOS both have.

glibc shows much else even to a strict build, such as SOCK_NONBLOCK, and macOS lacks parts of POSIX,
such as clock_nanosleep. So the names are listed here. Look a name up in both before adding it.
"""

import os
import re
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = os.path.relpath(ROOT / os.environ.get("KARST_BUILD", "build"), ROOT)

FUNCTIONS = set("""
    calloc free getenv malloc qsort realloc snprintf sqrt sqrtf strtoll strtoull vsnprintf
    memchr memcmp memcpy memmove memset strchr strcmp strcspn strdup strlen strncmp strrchr strspn
    clock_gettime close connect fcntl freeaddrinfo gai_strerror getaddrinfo getsockopt poll
    pthread_create pthread_detach recv send setsockopt socket""".split())
MACROS = set("""
    AI_NUMERICHOST AI_NUMERICSERV CLOCK_MONOTONIC EAGAIN EINPROGRESS EINTR ENOMEM ETIMEDOUT
    FD_CLOEXEC F_SETFD F_SETFL IPPROTO_TCP MSG_NOSIGNAL O_NONBLOCK POLLIN POLLOUT SOCK_STREAM
    SOL_SOCKET SO_ERROR TCP_NODELAY""".split())
# C11 itself has these headers. Without POSIX's feature macro they give only what C11 says.
STANDARD_HEADERS = """
    assert float inttypes limits math stdalign stdarg stdatomic stdbool stddef stdint stdio stdlib
    string""".split()
LIBRARY_HEADERS = re.compile("sodium|zstd|protobuf-c")


def run(*command, given=None):
    return subprocess.run(command, cwd=ROOT, env={"PATH": os.environ["PATH"]}, input=given,
                          stdout=subprocess.PIPE, text=True, check=True, timeout=600).stdout


def system_macros(*arguments, given=None):
    """Gives the macros that the system's headers define, and all words of the other files."""
    text = run("gcc", "-E", "-fdirectives-only", *arguments, given=given)
    _, *parts = re.split(r'^# \d+ "(.*)".*$', text, flags=re.M)
    defined, own = set(), ""
    for path, part in zip(parts[::2], parts[1::2]):
        if path.startswith("/usr/include/") and not LIBRARY_HEADERS.search(path):
            defined.update(re.findall(r"^#define (\w+)", part, re.M))
        elif not path.startswith(("/usr/", "<built-in>")):
            own += part
    code = re.sub(r'''/\*.*?\*/|//[^\n]*|'(\\.|[^'\\])*'|"(\\.|[^"\\])*"''', " ", own, flags=re.S)
    return defined, set(re.findall(r"\w+", code))


def test_libkarst_names_only_portable_macros():
    includes = "".join(f"#include <{name}.h>\n" for name in STANDARD_HEADERS)
    standard, _ = system_macros("-std=c11", "-xc", "-", given=includes)
    plan = run("make", "--dry-run", "--always-make", f"BUILD={BUILD}", f"{BUILD}/libkarst.a")
    used = set()
    # The core is built without POSIX, and for Windows and WebAssembly too.
    for command in re.findall(r"^\S+ (.*-D_POSIX_C_SOURCE.*)$", plan, re.M):
        words = shlex.split(command)
        if "-c" in words:
            defined, named = system_macros(
                *(word for word in words if word.startswith(("-D", "-I", "-std", "-include"))),
                *(word for word in words if word.endswith(".c")))
            used |= defined & named
    assert "SOCK_STREAM" in used and used - standard - MACROS - {"errno"} == set()


def test_libkarst_calls_only_portable_functions():
    listing = run("nm", "--dynamic", "--undefined-only", "--just-symbols", f"{BUILD}/libkarst.so")
    # What the toolchain adds starts with an underscore, and so does POSIX's form of strerror_r.
    # GNU's form, which returns its text instead, has the plain name.
    called = set(re.findall(r"^([a-z]\w*)@GLIBC", listing, re.M))
    assert "socket" in called and called - FUNCTIONS == set()
