#!/bin/sh
# scene.sh KARST FOLDER: builds a house of blocks, smooths a hill, levels a road and fells an arch,
# and draws the result into FOLDER from near and far. docs/editing.md shows the first.
set -eu
karst=$1
pictures=$2
data=$(mktemp -d)
trap 'rm -rf "$data"' EXIT

"$karst" world create scene --data "$data" --seed 1 --layout - >/dev/null <<'END'
top: 128
endless: true
materials: [{name: brick, color: "#b0583c"}, {name: slate, color: "#4c5563"}]
strates: [{archetype: surface, elevation: 0, mountains: 0, detail: 0, water: 0, landing: 0,
           passage: none, props: []}]
END

# This makes one edit of the strokes that it reads, one on each line.
edit() {
    { echo 'strokes:' && sed 's/.*/- {&}/'; } |
        "$karst" edit scene --data "$data" --batch - "$@" >/dev/null
}

block() {
    echo "op: $1, shape: box, center: [$2, $3, $4], size: [4, 4, 4]${5:+, material: $5}"
}

# The house has four walls of blocks, a door, two windows and a pitched roof.
for z in 2 6 10 14; do
    for along in 2 6 10 14 18 22 26; do
        block fill "$along" 22 "$z" brick
        block fill "$along" 46 "$z" brick
        block fill 2 $((along + 20)) "$z" brick
        block fill 26 $((along + 20)) "$z" brick
    done
done | edit
{ block dig 14 22 2 && block dig 14 22 6 && block dig 6 22 10 && block dig 22 22 10; } | edit
edit <<'END'
op: fill, shape: box, center: [6, 34, 20], size: [21, 32, 3], pitch: -35, material: slate
op: fill, shape: box, center: [22, 34, 20], size: [21, 32, 3], pitch: 35, material: slate
END

# The hill is heaped up in lumps, and its right half is smoothed.
for turn in $(seq 0 59); do
    echo "op: sculpt, center: [$((62 + turn * 37 % 41)), $((14 + turn * 23 % 37)), $((turn / 8))]," \
        "radius: $((turn < 12 ? 26 : 9)), strength: 4" | edit
done
for turn in $(seq 0 23); do
    echo "op: smooth, center: [$((92 + turn % 2 * 12)), $((16 + turn % 3 * 16)), 12], radius: 20" |
        edit
done

# The road cuts through the hill's foot.
for x in $(seq -60 10 130); do
    echo "op: flatten, shape: capsule, center: [$x, 2, 0], end: [$((x + 20)), 2, 0], radius: 12" | edit
done
edit <<'END'
op: paint, shape: box, center: [40, 2, 0], size: [220, 10, 6], depth: 2, material: slate
END

# Two arches are built, and the nearer is felled by cutting both of its legs.
for y in 24 52; do
    edit <<END
op: fill, shape: cylinder, center: [-44, $y, 10], radius: 3, height: 22, material: rock
op: fill, shape: cylinder, center: [-20, $y, 10], radius: 3, height: 22, material: rock
op: fill, shape: box, center: [-32, $y, 22], size: [32, 8, 4], material: rock
END
done
edit --detach <<'END'
op: dig, center: [-44, 24, 11], radius: 5
op: dig, center: [-20, 24, 11], radius: 5
END

draw() {
    name=$1
    shift
    "$karst" render scene --data "$data" --width 800 --height 360 -o "$pictures/$name.png" "$@" \
        >/dev/null
}

draw scene --at 24,-72,42 --yaw 88 --pitch -18 --lod 0
draw scene-far --at 24,-72,42 --yaw 88 --pitch -18 --lod 2
