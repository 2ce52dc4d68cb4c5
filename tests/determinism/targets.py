"""The builds of the core. Each compiles the amalgam with self_test.c, and runs that."""

from dataclasses import dataclass

X86 = ("baseline", "avx2", "avx512")
MINGW = "x86_64-w64-mingw32-gcc"
WASM = "clang --target=wasm32-wasi -O3"
WASM_LINK = "clang --target=wasm32-wasi -Wl,-z,stack-size=1048576,--stack-first"
NODE = "node tests/determinism/run_wasm.js"


@dataclass(frozen=True)
class Target:
    name: str
    compiler: str
    isas: tuple[str, ...] = X86
    runner: str = ""
    linker: str = ""  # If it is not the compiler. It compiles self_test.c too.
    in_ci: bool = False


TARGETS = [
    Target("gcc -O3", "gcc -O3", in_ci=True),
    Target("clang -O3", "clang -O3", in_ci=True),
    Target("gcc -O0", "gcc -O0"),
    Target("clang -O0", "clang -O0"),
    Target("gcc -ffast-math", "gcc -O3 -ffast-math"),
    Target("clang -ffast-math", "clang -O3 -ffast-math"),
    Target("gcc -march=native", "gcc -O3 -ffast-math -ffp-contract=fast -march=native"),
    Target("i686", "i686-linux-gnu-gcc -O3 -static", ("baseline", "avx2"), "qemu-i386 -cpu max"),
    Target("aarch64", "aarch64-linux-gnu-gcc -O3 -static", ("baseline", "neon"), "qemu-aarch64",
           in_ci=True),
    Target("aarch64 clang -ffast-math", "clang --target=aarch64-linux-gnu -O3 -ffast-math",
           ("baseline", "neon"), "qemu-aarch64", "aarch64-linux-gnu-gcc -static"),
    Target("s390x", "s390x-linux-gnu-gcc -O3 -static", ("baseline",), "qemu-s390x"),
    Target("Windows MinGW", f"{MINGW} -O3", runner="wine"),
    # MinGW links it, so Microsoft's two helper symbols are mapped onto its own.
    Target("Windows clang-msvc", "clang --target=x86_64-pc-windows-msvc -O3 -ffreestanding "
           "-fbuiltin -isystem tests/determinism/msvc", runner="wine",
           linker=f"{MINGW} -Wl,--defsym=__chkstk=___chkstk_ms,--defsym=_fltused=0"),
    Target("wasm32", WASM, ("baseline",), NODE, WASM_LINK, in_ci=True),
    Target("wasm32 SIMD", f"{WASM} -msimd128", ("baseline",), NODE, WASM_LINK),
]
