# Canyons and mesas of banded rock, with natural arches on their floors.
top: 400
endless: true
materials:
  - {name: redrock, color: "#b4583a"}
  - {name: ochre, color: "#d39256"}
  - {name: chalk, color: "#e6cfa8"}
  - {name: redsand, color: "#d6a06e"}
fields:
  # Canyons follow the lines where a noise is 0. One always passes the origin.
  course: noise2(wavelength=2200, octaves=5, gain=0.42) * smoothstep(0, 1100, length(x, y - 150))
  # This grows away from those lines, with spurs and alcoves.
  rim: 1000 * abs(course) + 26 * ridged2(wavelength=170, octaves=4, seed=1)
  # Slopes of rubble and cliffs take turns up the walls.
  walls: >-
    curve(rim, 20, 0, 52, 34, 60, 100, 84, 122, 92, 190, 125, 204,
               215, 214, 250, 250, 258, 320, 330, 332)

  # Each square of 640 voxels has an arch, which the walls bury unless a canyon passes there.
  east: mod(x + 320, 640) - 320
  north: mod(y + 60, 640) - 320
  # The noise at a square's middle gives its arch a size and a heading of its own.
  luck: noise2(wavelength=130, seed=2, x=x - east, y=y - north)
  heading: 200 * luck + 10
  along: east * cos(heading) + north * sin(heading)
  across: north * cos(heading) - east * sin(heading)
  ring: length(along, z - 10) - (74 + 50 * luck)
  # It is thick at its feet, and the weather has worn ledges into it.
  ledges: 1.3 * sin(9 * z) + 0.7 * sin(31 * z)
  arch: length(ring, 1.15 * across) - curve(z, 0, 28, 45, 18, 100, 13) + ledges

  # The layers of the rock are nearly level.
  layer: z + 14 * noise2(wavelength=500, octaves=2, seed=3)
strates:
  - archetype: custom
    thickness: 500
    rock: redrock
    cover: redsand
    height: walls + 5 * noise2(wavelength=80, octaves=3, seed=4)
    density: union(density, arch + 8 * noise3(wavelength=48, octaves=4), width=14)
    modifiers:
      # Two waves that do not repeat together make bands of uneven width.
      - modifier: paint
        material: ochre
        mask: (slope > 24 or depth > 1) and sin(9 * layer) + sin(3.7 * layer) > 0.4
      - modifier: paint
        material: chalk
        mask: (slope > 24 or depth > 1) and sin(5.1 * layer) + sin(13 * layer) > 1.3
      - modifier: paint
        material: copper
        mask: depth > 4 and 60 < layer < 63
    props:
      - {name: thornbush, material: redsand, spacing: 26, density: 0.35}
