/* The materials that ops know by name. Their ids are stored in tiles, so the list only grows. */
#ifndef KARST_FIELD_PALETTE_H
#define KARST_FIELD_PALETTE_H

#define KARST_PALETTE(X)            \
    X(ROCK, "rock", 0x7d7871)       \
    X(BEDROCK, "bedrock", 0x38363b) \
    X(SOIL, "soil", 0x6b4e33)       \
    X(GRASS, "grass", 0x5a8a3a)     \
    X(SAND, "sand", 0xd6c492)       \
    X(SNOW, "snow", 0xf0f4f8)       \
    X(SKY_CAP, "sky_cap", 0x5d6578)

enum {
    KARST_MATERIAL_NONE,
#define KARST_MATERIAL_ID(id, name, color) KARST_MATERIAL_##id,
    KARST_PALETTE(KARST_MATERIAL_ID)
#undef KARST_MATERIAL_ID
    KARST_MATERIAL_END
};

#endif
