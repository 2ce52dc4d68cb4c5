#!/bin/sh
# mingw_libraries.sh FOLDER: builds what libkarst needs for MinGW, from Debian's source packages,
# into FOLDER/include and FOLDER/lib. apt works in that folder alone, and needs no root.
set -eu
mkdir -p "$1/lists/partial" "$1/include/protobuf-c" "$1/lib"
cd "$1"
[ -f finished ] && exit

# shellcheck disable=SC2016 # These are apt's variables.
apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
    'Label: Debian' 'Identifier: Packages' | sort -u >sources.list
own_apt() {
    apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=/dev/null \
        -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" "$@"
}
own_apt update
own_apt source --download-only libzstd libsodium protobuf-c

unpack() {
    mkdir -p "$1"
    tar -xf "$1"_*.orig.tar.?z --strip-components 1 -C "$1"
}

# archive NAME FLAGS FOLDER...: compiles every C file there.
archive() {
    name=$1 flags=$2
    shift 2
    # shellcheck disable=SC2086 # A list of flags.
    find "$@" -name '*.c' -print0 |
        xargs -0 -P "$(nproc)" -I {} x86_64-w64-mingw32-gcc -O1 -w $flags -c {} -o {}.o
    find "$@" -name '*.o' -exec x86_64-w64-mingw32-ar rcs "lib/lib$name.a" {} +
}

unpack libzstd
cp libzstd/lib/*.h include
archive zstd -DZSTD_DISABLE_ASM libzstd/lib/common libzstd/lib/compress libzstd/lib/decompress

unpack libsodium
cp -r libsodium/src/libsodium/include/sodium* include
cp libsodium/builds/msvc/version.h include/sodium
archive sodium "-DCONFIGURED -DSODIUM_STATIC -Iinclude/sodium" libsodium/src/libsodium

unpack protobuf-c
cp protobuf-c/protobuf-c/protobuf-c.h include/protobuf-c
archive protobuf-c -DNDEBUG protobuf-c/protobuf-c

touch finished
