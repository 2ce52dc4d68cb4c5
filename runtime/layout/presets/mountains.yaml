# An eroded mountain range, with a river that runs down its valley into a lake.
top: 1500
endless: true
materials:
  - {name: heath, color: "#7c8a4a"}
fields:
  # The valley winds north from the origin. This is how far a place lies from its middle.
  aside: length(x - 260 * sin(y / 10), max(y - 3600, 0), min(y - 200, 0))
  floor: curve(y, 900, 10, 2200, 80, 3800, 330)
  peaks: 780 + 1500 * noise2(wavelength=2300, octaves=3, gain=0.42)
  land: mix(floor, smooth_max(peaks, floor, 200), ease((aside - 150) / 1500, 0, 1))
  # Rubble fills the deepest gullies, which leaves level valley floors.
  eroded: smooth_max(erode(land, wavelength=520, octaves=6, strength=1.25, sharpen=1), floor - 4, 8)
  bumps: 5 * noise2(wavelength=70, octaves=3, seed=4)
  # This is 0 in the middle of the lake, and 1 at the rim of its basin.
  pond: length((x - 150) / 400, (y - 590) / 600) + 0.5 * noise2(wavelength=380, octaves=3)
  basin: 60 * ease((1 - pond) / 0.9, 0.6, 0) * smoothstep(20, 200, length(x, y))
  # This frays the borders between materials, and leaves clearings in the woods.
  patches: noise2(wavelength=260, octaves=3, seed=3)
strates:
  - archetype: custom
    thickness: 1700
    height: eroded + bumps - basin
    modifiers:
      - modifier: paint
        material: heath
        mask: depth < 2 and z > 340 + 300 * patches
      - modifier: paint
        material: rock
        mask: slope + z / 45 + 14 * patches > 50
      - modifier: paint
        material: snow
        mask: depth < 3 and z > 560 + 6 * slope + 300 * patches
      - modifier: paint
        material: gravel
        mask: depth < 3 and z < 1 and pond < 0.95
    waters:
      - {level: 0, mask: pond < 1.1}
    splines:
      - kind: river
        points: [[0, 3600], [-260, 2700], [0, 1800], [230, 1200], [180, 700]]
        width: 30
        falloff: 90
        wander: 70
        material: gravel
    props:
      - name: pine
        material: grass
        spacing: 24
        # The view from the origin to the lake is kept open.
        mask: 0.4 - 4 * patches and length(x - 30, (y - 90) / 2) > 90
      - {name: boulder, spacing: 70, density: 0.3, water: either, min_scale: 0.5, max_scale: 2.5}
      - {name: reeds, spacing: 10, mask: z < 1.5 and pond < 1.1}
