#include "core/field/palette.h"

#include <string.h>

void karst_palette_start(karst_palette *palette)
{
#define MATERIAL(id, name, color) {name, color},
    static const karst_material known[] = {{"auto", 0}, KARST_PALETTE(MATERIAL)};
    memcpy(palette->at, known, sizeof known);
    palette->end = KARST_MATERIAL_END;
}

int32_t karst_palette_find(const karst_palette *palette, const char *name)
{
    int32_t id = 0;
    while (id < palette->end && strcmp(palette->at[id].name, name) != 0)
        id++;
    return id;
}

void karst_palette_set(karst_palette *palette, const karst_line *material)
{
    const int32_t *values = material->node.values;
    int32_t id = karst_palette_find(palette, material->name);
    if (id > KARST_MATERIAL_MAX)
        return;
    if (id == palette->end || values[0] != KARST_MATERIAL_GREY)
        palette->at[id].color = (uint32_t)values[0];
    palette->end += id == palette->end;
    memcpy(palette->at[id].name, material->name, KARST_NAME_SIZE);
    palette->at[id].indestructible = (uint32_t)values[1];
}
