#!/bin/sh
# mingw_libraries.sh FOLDER: builds what libkarst and libkarst-local need for MinGW, from Debian's
# source packages, into FOLDER/include and FOLDER/lib. apt works in that folder alone, and needs
# no root.
set -eu
script=$(realpath "$0")
mkdir -p "$1/lists/partial" "$1/include/protobuf-c" "$1/lib"
cd "$1"
# The copy of this script marks a finished build, so that a change to it builds again.
cmp -s "$script" finished && exit

# shellcheck disable=SC2016 # These are apt's variables.
apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)' \
    'Label: Debian' 'Identifier: Packages' | sort -u >sources.list
own_apt() {
    apt-get -qq -o "Dir::Etc::SourceList=$PWD/sources.list" -o Dir::Etc::SourceParts=/dev/null \
        -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" "$@"
}
own_apt update
own_apt source --download-only libzstd libsodium protobuf-c libuv1 libyaml jansson sqlite3 \
    zlib libpng1.6

unpack() {
    mkdir -p "$1"
    tar -xf "$1"_*.orig.tar.*[z2] --strip-components 1 -C "$1"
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

unpack libuv1
cp -r libuv1/include/* include
rm -r libuv1/src/unix
archive uv "-DWIN32_LEAN_AND_MEAN -D_WIN32_WINNT=0x0602 -Iinclude -Ilibuv1/src" libuv1/src

unpack zlib
cp zlib/zlib.h zlib/zconf.h include
rm -rf zlib/contrib zlib/examples zlib/test
archive z -Izlib zlib

unpack libpng1.6
mkdir -p libpng1.6/library
cp libpng1.6/scripts/pnglibconf.h.prebuilt include/pnglibconf.h
cp libpng1.6/png.h libpng1.6/pngconf.h include
rm -f libpng1.6/pngtest.c
cp libpng1.6/png*.[ch] libpng1.6/library
archive png -Iinclude libpng1.6/library

# These two write a header as they are configured.
for package in libyaml jansson; do
    unpack $package
    cmake -S $package -B $package/build -DCMAKE_SYSTEM_NAME=Windows \
        -DCMAKE_C_COMPILER=x86_64-w64-mingw32-gcc -DCMAKE_C_FLAGS='-O1 -w' \
        -DBUILD_TESTING=OFF -DJANSSON_WITHOUT_TESTS=ON -DJANSSON_EXAMPLES=OFF -DJANSSON_BUILD_DOCS=OFF
    cmake --build $package/build --parallel "$(nproc)"
    find $package/build -name "lib${package#lib}.a" -exec cp {} lib \;
done
cp libyaml/include/yaml.h jansson/build/include/*.h include

# SQLite's own tools join its sources into one file.
unpack sqlite3
mkdir -p sqlite3/joined
(cd sqlite3 && ./configure --disable-tcl && make sqlite3.c && cp sqlite3.c joined)
cp sqlite3/sqlite3.h include
archive sqlite3 -DSQLITE_OMIT_LOAD_EXTENSION sqlite3/joined

cp "$script" finished
