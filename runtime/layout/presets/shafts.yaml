# Deep wells with mossy shelves, joined by tunnels.
strates:
  - archetype: shafts
    modifiers:
      - {modifier: ore, material: copper}
    props:
      - {name: fern, material: moss, spacing: 8, density: 0.4}
      - {name: vine, on: wall, spacing: 16, density: 0.3}
