# A dark hall of spikes and giant crystals.
top: 192
strates:
  - archetype: crystal
    props:
      - {name: shard, spacing: 16, density: 0.3}
