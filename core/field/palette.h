/* A world's materials are those that ops know by name, and then the layout's own. */
#ifndef KARST_FIELD_PALETTE_H
#define KARST_FIELD_PALETTE_H

#include "core/karst_recipe.h"

/* Ids are stored in tiles, and a layout's own follow these, so a release fixes this list. */
#define KARST_PALETTE(X)                \
    X(ROCK, "rock", 0x7d7871)           \
    X(BEDROCK, "bedrock", 0x38363b)     \
    X(SOIL, "soil", 0x6b4e33)           \
    X(GRASS, "grass", 0x5a8a3a)         \
    X(SAND, "sand", 0xd6c492)           \
    X(SNOW, "snow", 0xf0f4f8)           \
    X(SKY_CAP, "sky_cap", 0x5d6578)     \
    X(GRAVEL, "gravel", 0x8f8678)       \
    X(CLAY, "clay", 0x96724f)           \
    X(MOSS, "moss", 0x46693c)           \
    X(DRY_GRASS, "dry_grass", 0xa69f52) \
    X(LIMESTONE, "limestone", 0xb8ad94) \
    X(SANDSTONE, "sandstone", 0xc2925c) \
    X(BASALT, "basalt", 0x4a4d57)       \
    X(SLATE, "slate", 0x5f7080)         \
    X(MARBLE, "marble", 0xdcd8d0)       \
    X(CORAL, "coral", 0xc9727a)         \
    X(ICE, "ice", 0xa9d6ea)             \
    X(CRYSTAL, "crystal", 0x7fe0e6)     \
    X(AMETHYST, "amethyst", 0xa477dc)   \
    X(PATH, "path", 0xa39272)           \
    X(COAL, "coal", 0x1f1e20)           \
    X(IRON, "iron", 0xa5553a)           \
    X(COPPER, "copper", 0x43a58c)       \
    X(GOLD, "gold", 0xe8bd3c)

enum {
    KARST_MATERIAL_NONE,
#define KARST_MATERIAL_ID(id, name, color) KARST_MATERIAL_##id,
    KARST_PALETTE(KARST_MATERIAL_ID)
#undef KARST_MATERIAL_ID
    KARST_MATERIAL_END
};

enum {
    KARST_MATERIAL_GREY = 0x808080 /* This is the default colour. */
};

#endif
