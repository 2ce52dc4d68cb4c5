#!/bin/sh
# Builds docker/Dockerfile with buildah on a debootstrap base, which takes no engine and no registry
# of images, and then tries the result. Arguments go to `buildah build`. It must run as root.
set -eu
cd "$(dirname "$0")/../.."

work=$(mktemp -d)
server=
trap '[ -z "$server" ] || kill "$server"; rm -rf "$work"' EXIT
export BUILDAH_ISOLATION=chroot
buildah() {
    command buildah --root "$work/images" --runroot "$work/run" --storage-driver vfs "$@"
}

debootstrap --variant=minbase bookworm "$work/base" >/dev/null
base=$(buildah from scratch)
buildah add --quiet "$base" "$work/base" /
buildah commit --quiet "$base" base
buildah build --format docker --pull-never --build-arg BASE=localhost/base \
    -f docker/Dockerfile -t karst "$@" .

image=$(buildah from --pull-never karst)
inside() {
    buildah run "$image" -- "$@"
}
[ "$(inside id -u)" != 0 ]
if inside karstd; then
    echo "karstd started without keys" >&2
    exit 1
fi

# The image's own addresses would open this machine's ports to the network.
# shellcheck disable=SC2016 # It is for the shell inside.
inside sh -c 'echo $$ >/tmp/pid; exec karstd --listen 127.0.0.1:7700 --http 127.0.0.1:7701 \
    --data /tmp/data' &
check=$(buildah inspect --format '{{index .Docker.Config.Healthcheck.Test 1}}' "$image")
for _ in 1 2 3 4 5 6 7 8 9 10; do
    inside sh -c "$check" && break
    sleep 1
done
server=$(inside cat /tmp/pid)
inside sh -c "$check"
inside curl -fs http://127.0.0.1:7701/viewer/karst.wasm -o /tmp/karst.wasm
inside karst tile demo 0 0 0 0
kill "$server"
server=
wait $!
echo "The image works."
