# Four levels of marble corridors.
top: 232
strates:
  - archetype: maze
    modifiers:
      - {modifier: ore, material: gold, spacing: 56, radius: 1.5}
    props:
      - {name: torch, on: wall, spacing: 24, density: 0.3}
