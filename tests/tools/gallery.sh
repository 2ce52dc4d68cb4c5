#!/bin/sh
# gallery.sh KARST: remakes the pictures of docs/gallery.md.
set -eu
karst=$1

picture() {
    name=$1
    shift
    "$karst" render --seed 1 --width 480 --height 270 -o "docs/gallery/$name.png" "$@" >/dev/null
}

mkdir -p docs/gallery
picture surface --at 60,-120,110 --yaw 40 --pitch -12
picture tunnels --strate tunnels --at -20,-20,9 --yaw 50
picture plain --strate plain --at -40,60,24 --yaw 200
picture maze --strate maze --at 0,12,9 --yaw 100
picture crystal --strate crystal --at -60,60,22 --yaw 130
picture shafts --strate shafts --at 0,0,100 --yaw 200 --pitch -70
picture islands --strate islands --at -190,-30,40 --yaw 48 --pitch -10 --lod 1
picture underwater --strate underwater --at 10,-25,12 --yaw 80
picture stack --view section --at 0,0,-880 --span 3900 --lod 2 --routes

landscape() {
    name=$1
    shift
    "$karst" render --preset "${name%-*}" --width 800 --height 450 --distance 9000 \
        -o "docs/gallery/$name.png" "$@" >/dev/null
}

landscape mountains --seed 3 --at 0,-1000,900 --pitch -12
landscape mountains-ground --seed 1 --strate custom --at 0,0,8 --pitch 7
landscape volcano --at -600,-750,640 --yaw 74 --pitch -16
landscape volcano-ground --seed 1 --at 52,275,49 --yaw 70 --pitch 6
landscape canyon --seed 1 --at -60,-500,420 --pitch -17
landscape canyon-ground --seed 1 --strate custom --at 0,0,8 --pitch 9
