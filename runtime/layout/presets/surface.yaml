# Meadows, dry hills, fens and snowy mountains with caves, under an open sky.
strates:
  - archetype: surface
    modifiers:
      - modifier: caves
    biomes:
      - {name: meadow}
      - {name: highland, relief: 0.8, moisture: 0.6, lift: 10, mountains: 1.3}
      - name: steppe
        moisture: 0.15
        rock: sandstone
        cover: dry_grass
        lift: 6
        mountains: 0.6
      - name: fen
        relief: 0.15
        moisture: 0.7
        cover: moss
        lift: -12
        mountains: 0.2
        detail: 0.6
    props:
      - {name: oak, biome: meadow, material: grass, spacing: 40, density: 0.4, max_slope: 25}
      - {name: pine, biome: highland, material: grass, spacing: 20}
      - {name: thornbush, material: dry_grass, spacing: 32, density: 0.3}
      - {name: reeds, biome: fen, spacing: 12, density: 0.3, max_slope: 12}
      - {name: boulder, spacing: 64, density: 0.3, water: either, min_scale: 0.5, max_scale: 2}
      - {name: standing-stones, spacing: 1024, max_slope: 10}
