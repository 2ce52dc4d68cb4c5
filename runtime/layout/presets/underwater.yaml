# Flooded grottoes with coral.
strates:
  - archetype: underwater
    props:
      - {name: kelp, water: wet, material: sand, spacing: 10, density: 0.4}
      - {name: anemone, on: wall, water: wet, spacing: 16, density: 0.3}
