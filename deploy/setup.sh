#!/bin/sh
# Installs what is missing of the groups named, which GROUP_NAMES lists.
#
# Only apt-get runs as root, and it is printed first. No package here starts a service. Everything
# else lands in the checkout, and belongs to whoever runs this.
set -eu
cd "$(dirname "$0")/.."

GROUP_NAMES="build, web, cluster, package, image, test, sanitize, cross, matrix, lint or bench"

say() {
    printf '%s\n' "$@" >&2
}

packages_of() {
    case $1 in
    build)
        echo gcc libc6-dev make pkg-config protobuf-c-compiler libprotobuf-c-dev libzstd-dev \
            libsodium-dev libyaml-dev libjansson-dev libuv1-dev libsqlite3-dev libwebsockets-dev \
            libwebsockets-evlib-uv libpng-dev libssl-dev libpq-dev
        ;;
    web)
        echo clang lld wasi-libc libclang-rt-dev-wasm32 protobuf-compiler
        # Many have their Node.js from elsewhere, and Debian's would replace it.
        command -v node >/dev/null || echo nodejs
        command -v npm >/dev/null || echo npm ca-certificates
        ;;
    cluster)
        # The libraries of the servers that are unpacked.
        echo python3 tzdata libpq5 libicu72 libxml2 libldap-2.5-0 libgssapi-krb5-2 liblua5.3-0 \
            libopentracing-c-wrapper0 libpcre2-8-0 libssl3
        ;;
    image)
        echo buildah debootstrap
        ;;
    package)
        echo dpkg-dev
        ;;
    test)
        echo g++ libcmocka-dev protobuf-compiler python3 python3-pytest python3-pytest-xdist \
            python3-protobuf python3-zstandard python3-numpy python3-pil mono-mcs mono-runtime \
            python3-dissononce python3-cryptography python3-psycopg2 python3-yaml openssl curl git \
            dpkg-dev systemd docker-compose
        command -v chromium >/dev/null || echo chromium
        ;;
    sanitize)
        echo clang libclang-rt-dev llvm
        ;;
    cross)
        echo clang lld wasi-libc libclang-rt-dev-wasm32 gcc-aarch64-linux-gnu libc6-dev-arm64-cross \
            qemu-user python3
        ;;
    matrix)
        echo gcc-i686-linux-gnu libc6-dev-i386-cross gcc-s390x-linux-gnu libc6-dev-s390x-cross \
            gcc-mingw-w64-x86-64-win32 wine wine64 cmake xz-utils
        ;;
    lint)
        echo clang clang-format clang-tidy shellcheck libcmocka-dev python3 python3-flake8 \
            python3-mypy
        ;;
    bench)
        echo g++ python3 libstb-dev python3-vtk9 libdraco-dev libmeshoptimizer-dev wrk
        ;;
    *)
        say "$0: there is no group '$1': use $GROUP_NAMES"
        exit 2
        ;;
    esac
}

missing_of() {
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' | sed -n 's/^installed //p')
    printf '%s\n' "$@" | sort -u | grep -vxF "$installed" | xargs
}

# Standard input is not read, so that nothing waits for an answer.
# shellcheck disable=SC2086 # The commands are run as they are printed.
apt_install() {
    sudo=
    [ "$(id -u)" = 0 ] || sudo="sudo "
    update="apt-get update"
    install="apt-get install -y --no-install-recommends $*"
    if [ -n "$sudo" ] && ! command -v sudo >/dev/null; then
        say "Karst needs packages that are missing, and there is no sudo here." \
            "Run this as root, then try again:" "    $update && $install"
        exit 1
    fi
    say "Karst needs packages that are missing. Running:" "    $sudo$update && $sudo$install"
    # One unreachable source fails the update, though Debian's own lists may be fine.
    $sudo$update </dev/null || say "The update failed; trying with the lists that are here."
    $sudo$install </dev/null || {
        say "The packages could not be installed. Run the command above yourself, then try again."
        exit 1
    }
}

install_node_packages() {
    cmp -s package-lock.json node_modules/installed-lock.json && return
    say "Running: npm ci"
    npm ci --ignore-scripts --no-audit --no-fund
    cp package-lock.json node_modules/installed-lock.json
}

# Installing these would start servers, or replace the system's own. Only their programs are needed,
# so Debian's packages are unpacked into the build folder.
unpack() (
    folder=build/unpacked/$1
    [ -d "$folder" ] && exit
    rm -rf "$folder.part"
    mkdir -p "$folder.part"
    cd "$folder.part"
    say "Running in $folder: apt-get download $1"
    apt-get download "$1" || {
        say "$1 could not be fetched. Run 'apt-get update' as root, then try again."
        exit 1
    }
    dpkg-deb --extract ./*.deb .
    rm ./*.deb
    mv "$PWD" "../$1"
)

if [ $# = 0 ]; then
    say "usage: $0 GROUP..., each of $GROUP_NAMES"
    exit 2
fi

wanted=$(for group in "$@"; do packages_of "$group"; done)
# shellcheck disable=SC2086 # These are lists of package names.
if command -v dpkg-query >/dev/null; then
    missing=$(missing_of $wanted)
    [ -z "$missing" ] || apt_install $missing
else
    say "This is not Debian, so no package is installed for you. Debian's names for what is needed:" \
        "    $(printf '%s ' $wanted)"
fi

for group in "$@"; do
    case $group in
    web) install_node_packages ;;
    cluster) for package in postgresql-15 haproxy nginx; do unpack $package; done ;;
    test) unpack prometheus ;;
    esac
done
