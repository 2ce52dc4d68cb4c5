# Floating islands with bridges, over a lake.
strates:
  - archetype: islands
    water: 0.04
    props:
      - {name: birch, material: grass, spacing: 20, density: 0.4}
      - {name: roots, on: ceiling, spacing: 12, max_slope: 60}
