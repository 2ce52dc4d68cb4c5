strates: [{archetype: custom, height: 0}]
