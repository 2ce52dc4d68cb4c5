#!/bin/sh
# unpack_godot.sh FOLDER: unpacks Godot and its Linux export template from Debian testing, with the
# newer libc and other libraries that they need. FOLDER/godot starts the engine, and
# FOLDER/template is the release template. Graphics drivers stay the system's.
set -eu
# shellcheck source=deploy/private_apt.sh
. "$(dirname "$0")/private_apt.sh"
folder=$(realpath -m "$1")
mkdir -p "$(dirname "$folder")"
exec 9>"$folder.lock"
flock 9
# The programs hold the folder's path, so a folder that was moved is made again.
[ "$(cat "$folder/finished" 2>/dev/null)" = "$folder" ] && exit

echo "Fetching Godot from Debian testing into $1" >&2
rm -rf "$folder"
mkdir -p "$folder/apt"
cd "$folder/apt"
# apt is told that these are there already, so that it leaves out Mesa and LLVM.
for package in libgbm1 libdrm2; do
    printf 'Package: %s\nStatus: install ok installed\nArchitecture: %s\nVersion: 999\n\n' \
        $package "$(dpkg --print-architecture)"
done >status
# shellcheck disable=SC2016 # This is apt's variable.
private_apt_update 'deb $(REPO_URI) testing main'
private_apt install --download-only --no-install-recommends godot godot-template-release
find archives -name '*.deb' -print0 | xargs -0 -P "$(nproc)" -I {} dpkg-deb --extract {} ..
cd ..
rm -r apt

# The loader and the libraries are named in the programs, and not by a wrapper, because the editor
# plays a game by starting its own file again, and exports one by copying the template.
libraries=$(dirname "$folder"/usr/lib/*/libc.so.6)
patchelf --remove-rpath "$libraries"/libpulse.so.0
ln -s usr/bin/godot godot
ln -s "$(find usr -type f -name '*release*' -size +1M)" template
for program in godot template; do
    loader=$(basename "$(patchelf --print-interpreter $program)")
    patchelf --set-interpreter "$libraries/$loader" "$(realpath $program)"
    patchelf --force-rpath --set-rpath "$libraries:$libraries/pulseaudio" "$(realpath $program)"
done
./godot --headless --version
echo "$folder" >finished
