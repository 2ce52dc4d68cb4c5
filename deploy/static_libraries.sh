#!/bin/sh
# static_libraries.sh linux-x64|win-x64 FOLDER: builds what libkarst-local needs as static archives
# that a shared library can hold, into FOLDER/lib and FOLDER/include. The sources are those of Debian's
# latest point release. For Linux, only those are built whose packaged archive cannot be held so.
set -eu
script=$(realpath "$0")
# shellcheck source=deploy/private_apt.sh
. "$(dirname "$script")/private_apt.sh"

case ${1-} in
linux-x64)
    system=Linux tools='' flags='-O2 -w -DNDEBUG -fPIC -fstack-protector-strong'
    packages='libuv1 jansson libpng1.6'
    ;;
win-x64)
    # MinGW's gcc does not align the stack for AVX.
    system=Windows tools=x86_64-w64-mingw32- flags='-O2 -w -DNDEBUG -Wa,-muse-unaligned-vector-move'
    packages='libuv1 jansson zlib libpng1.6 libzstd libsodium protobuf-c libyaml sqlite3'
    ;;
*)
    echo "usage: $0 linux-x64|win-x64 FOLDER" >&2
    exit 2
    ;;
esac

mkdir -p "$2"
cd "$2"
exec 9>lock
flock 9
# The copy of this script marks a finished build, so that a change to it builds again.
cmp -s "$script" finished && exit
echo "Building $packages for $1 in $2" >&2
rm -rf finished include lib work
mkdir include lib work
log=$PWD/log
cd work
# These are seen from a package's sources. Being relative, they hold no spaces.
include=../../include lib=../../lib

# archive NAME FLAGS PATH...: compiles every C file there.
archive() {
    name=$1 own_flags=$2
    shift 2
    # shellcheck disable=SC2086 # These are lists of flags.
    find "$@" -name '*.c' -print0 |
        xargs -0 -P "$(nproc)" -I {} "${tools}gcc" $flags $own_flags -I"$include" -c {} -o {}.o
    find "$@" -name '*.c' -printf '%p.o\n' | LC_ALL=C sort | xargs "${tools}ar" rcsD "$lib/lib$name.a"
}

# by_cmake NAME TARGET OPTION...: for libraries that choose files or write a header as they are
# configured.
by_cmake() {
    name=$1 target=$2
    shift 2
    cmake -S . -B built -DCMAKE_SYSTEM_NAME=$system "-DCMAKE_C_COMPILER=${tools}gcc" \
        "-DCMAKE_C_FLAGS=$flags" -DBUILD_TESTING=OFF "$@"
    MAKEFLAGS='' cmake --build built --parallel "$(nproc)" --target "$target"
    cp "$(find built -name 'lib*.a')" "$lib/lib$name.a"
}

build() {
    case $1 in
    libuv1)
        cp -r include/* "$include"
        by_cmake uv uv_a
        ;;
    jansson)
        by_cmake jansson jansson -DJANSSON_WITHOUT_TESTS=ON -DJANSSON_EXAMPLES=OFF \
            -DJANSSON_BUILD_DOCS=OFF
        cp built/include/*.h "$include"
        ;;
    zlib)
        cp zlib.h zconf.h "$include"
        archive z '' ./*.c
        ;;
    libpng1.6)
        cp png.h pngconf.h "$include"
        cp scripts/pnglibconf.h.prebuilt "$include/pnglibconf.h"
        rm pngtest.c
        archive png '' png*.c
        ;;
    libzstd)
        cp lib/*.h "$include"
        archive zstd -DZSTD_DISABLE_ASM lib/common lib/compress lib/decompress
        ;;
    libsodium)
        cp -r src/libsodium/include/sodium* "$include"
        cp builds/msvc/version.h "$include/sodium"
        # The package has no configure script. With these, libsodium picks vector code as it starts.
        has=$(printf -- '-DHAVE_%s ' CPUID INLINE_ASM TI_MODE MMINTRIN_H EMMINTRIN_H \
            PMMINTRIN_H TMMINTRIN_H SMMINTRIN_H AVXINTRIN_H AVX2INTRIN_H)
        # This lets it detect AVX. In other files it would call assembly that is not for Windows.
        sed -i '1i #define HAVE_AVX_ASM 1' src/libsodium/sodium/runtime.c
        archive sodium "-DCONFIGURED -DSODIUM_STATIC -DNATIVE_LITTLE_ENDIAN $has -fno-strict-aliasing
            -fno-strict-overflow -I$include/sodium" src/libsodium
        ;;
    protobuf-c)
        install -D protobuf-c/protobuf-c.h "$include/protobuf-c/protobuf-c.h"
        archive protobuf-c '' protobuf-c
        ;;
    libyaml)
        cp include/yaml.h "$include"
        by_cmake yaml yaml
        ;;
    sqlite3)
        # SQLite's own tools join its sources into one file.
        ./configure --disable-tcl
        MAKEFLAGS='' make sqlite3.c
        cp sqlite3.h "$include"
        archive sqlite3 -DSQLITE_OMIT_LOAD_EXTENSION sqlite3.c
        ;;
    esac
}

exec 3>&2
trap '[ $? = 0 ] || { tail -n 30 "$log"; echo "The whole log is $log"; } >&3' EXIT
{
    # shellcheck disable=SC2016 # These are apt's variables.
    private_apt_update 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)'
    # shellcheck disable=SC2086 # This is a list of package names.
    private_apt source $packages
    for package in $packages; do
        (cd "$package"-*/ && build "$package")
    done
} >"$log" 2>&1

cd ..
rm -r work
cp "$script" finished
