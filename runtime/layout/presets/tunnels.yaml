# Limestone rooms with columns, arches and pits, joined by winding tunnels.
strates:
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
