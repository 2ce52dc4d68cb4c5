# One wide, mossy hall on sandstone pillars.
top: 192
strates:
  - archetype: plain
    modifiers:
      - {modifier: layer_lines, spacing: 6, material: limestone}
    props:
      - {name: giant-mushroom, spacing: 32, density: 0.4, min_scale: 0.6, max_scale: 2}
      - {name: glow-worms, on: ceiling, spacing: 24}
