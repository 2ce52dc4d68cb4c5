strates: [{archetype: custom, height: "10 * noise2(wavelength=160, octaves=2)"}]
