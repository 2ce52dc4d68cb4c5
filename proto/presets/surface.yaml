# Continents, mountains and beaches under an open sky.
strates:
  - archetype: surface
