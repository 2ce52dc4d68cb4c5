#!/bin/sh
# Installs what is missing of the groups named: build, web, test, sanitize, cross, matrix, lint,
# bench.
#
# Only apt-get runs as root, and it is printed first. No package here starts a service. Everything
# else lands in the checkout, and belongs to whoever runs this.
set -eu
cd "$(dirname "$0")/.."

say() {
    printf '%s\n' "$@" >&2
}

packages_of() {
    case $1 in
    build)
        echo gcc libc6-dev make pkg-config protobuf-c-compiler libprotobuf-c-dev libzstd-dev \
            libsodium-dev libyaml-dev libjansson-dev libuv1-dev libsqlite3-dev libwebsockets-dev \
            libwebsockets-evlib-uv libpng-dev
        ;;
    web)
        echo clang lld wasi-libc libclang-rt-dev-wasm32 protobuf-compiler
        # Many have their Node.js from elsewhere, and Debian's would replace it.
        command -v node >/dev/null || echo nodejs
        command -v npm >/dev/null || echo npm ca-certificates
        ;;
    test)
        echo g++ libcmocka-dev protobuf-compiler python3 python3-pytest python3-pytest-xdist \
            python3-protobuf python3-zstandard python3-numpy python3-pil mono-mcs mono-runtime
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
        echo libpcre2-8-0 libssl3 # For nginx: see unpack_nginx.
        ;;
    *)
        say "$0: there is no group '$1': use build, web, test, sanitize, cross, matrix," \
            "lint or bench"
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

# Installing nginx would enable a web server on port 80 and start it. The benchmark needs only the
# program, so Debian's package is unpacked into the build folder.
unpack_nginx() (
    folder=${BUILD:-build}/nginx
    [ -x "$folder/usr/sbin/nginx" ] && exit
    mkdir -p "$folder"
    cd "$folder"
    say "Running in $folder: apt-get download nginx"
    apt-get download nginx || {
        say "nginx could not be fetched. Run 'apt-get update' as root, then try again."
        exit 1
    }
    dpkg-deb --extract nginx_*.deb .
    rm nginx_*.deb
)

if [ $# = 0 ]; then
    say "usage: $0 build|web|test|sanitize|cross|matrix|lint|bench..."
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
    bench) unpack_nginx ;;
    esac
done
