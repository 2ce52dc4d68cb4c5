# Open-sky mountains above a strate of every other kind, all joined by ramps.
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
  - archetype: tunnels
    modifiers:
      - {modifier: dome}
      - {modifier: pit}
      - {modifier: chimney}
      - {modifier: column}
      - {modifier: arch}
      - {modifier: ore, material: iron}
    biomes:
      - {name: dry}
      - {name: damp, moisture: 0.7, cover: moss}
    props:
      - {name: stalactite, on: ceiling, spacing: 10, density: 0.4}
      - {name: mushroom, biome: damp, spacing: 10, density: 0.4}
  - archetype: plain
    modifiers:
      - {modifier: layer_lines, spacing: 6, material: limestone}
    props:
      - {name: giant-mushroom, spacing: 32, density: 0.4, min_scale: 0.6, max_scale: 2}
      - {name: glow-worms, on: ceiling, spacing: 24}
  - archetype: maze
    modifiers:
      - {modifier: ore, material: gold, spacing: 56, radius: 1.5}
    props:
      - {name: torch, on: wall, spacing: 24, density: 0.3}
  - archetype: crystal
    props:
      - {name: shard, spacing: 16, density: 0.3}
  - archetype: shafts
    modifiers:
      - {modifier: ore, material: copper}
    props:
      - {name: fern, material: moss, spacing: 8, density: 0.4}
      - {name: vine, on: wall, spacing: 16, density: 0.3}
  - archetype: islands
    water: 0.04
    props:
      - {name: birch, material: grass, spacing: 20, density: 0.4}
      - {name: roots, on: ceiling, spacing: 12, max_slope: 60}
  - archetype: underwater
    props:
      - {name: kelp, water: wet, material: sand, spacing: 10, density: 0.4}
      - {name: anemone, on: wall, water: wet, spacing: 16, density: 0.3}
