# Plain 3D noise at all heights: the benchmark field.
endless: true
strates:
  - archetype: noise
    landing: 0
