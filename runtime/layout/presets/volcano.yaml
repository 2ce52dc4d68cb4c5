# A volcanic island, with a road from the beach to the crater and a lava tube.
top: 700
endless: true
materials:
  - {name: ash, color: "#5f554f"}
  - {name: cinder, color: "#74463a"}
  - {name: jungle, color: "#3f7a37"}
  - {name: lava_rock, color: "#4d403f"}
fields:
  radius: length(x, y - 1400)
  # Noise makes bays and headlands. It fades out toward the crater, and the beach at the origin.
  ragged: smoothstep(250, 1300, radius) * smoothstep(150, 900, length(x, y - 150))
  outward: radius + 900 * ragged * noise2(wavelength=1000, octaves=3)
  cone: curve(outward, 0, 600, 220, 560, 520, 300, 950, 95, 1400, 6, 1560, -10, 2600, -110)
  crater: curve(radius + 30 * noise2(wavelength=170, seed=1), 70, 440, 130, 475, 260, 640)
  # This roughens the ground, and frays the borders between materials.
  patches: noise2(wavelength=140, octaves=3, seed=2)
strates:
  - archetype: custom
    thickness: 900
    rock: basalt
    height: smooth_min(erode(cone, wavelength=260, sharpen=1), crater, 14) + 4 * patches
    water: 0
    modifiers:
      # The lava tube and the crater are rough.
      - modifier: reshape
        density: density + 4 * noise3(wavelength=18, octaves=2)
        mask: smoothstep(250, 200, length(x - 40, y - clamp(y, 620, 1400)))
      - modifier: paint
        material: jungle
        mask: depth < 2 and slope < 46 and z > 45 + 160 * patches
      - modifier: paint
        material: ash
        mask: depth < 8 and z > 270 + 220 * patches
      - modifier: paint
        material: cinder
        mask: z > 470 + 160 * patches or radius < 170
      - modifier: paint
        material: sand
        mask: depth < 4 and z < 7 + 8 * patches
    waters:
      - {level: 452, mask: radius < 150}
    splines:
      - kind: road
        points: [[0, 0, 7], [-60, 330], [-480, 640], [-700, 1150], [-520, 1720], [-30, 1900],
                 [360, 1650], [370, 1260], [80, 1080], [-200, 1200], [-205, 1420]]
        falloff: 44
        grade: 0.18
        material: path
      # A side road leads to the tube's lower mouth. Its upper one is beside the crater's lake.
      - {kind: road, points: [[-22, 150], [40, 250], [80, 350, 30]], width: 12, material: path}
      - kind: tunnel
        points: [[80, 350, 30], [125, 490, 26], [200, 700, 90], [110, 900, 185], [170, 1110, 295],
                 [165, 1310, 395], [112, 1445, 456]]
        width: 30
        wander: 14
        material: lava_rock
    props:
      - {name: oak, material: jungle, spacing: 26}
      - {name: fern, material: grass, spacing: 14, density: 0.3}
      - {name: boulder, material: ash, spacing: 40, min_scale: 0.5, max_scale: 2}
      - {name: stalactite, on: ceiling, material: lava_rock, spacing: 12}
      - {name: kelp, water: wet, spacing: 24, mask: z < -14}
