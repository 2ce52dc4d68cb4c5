#include "client-lib/godot/src/units.h"

#include <math.h>

bool gd_read_place(const gd_units *units, const gd_value *place, double voxels[3])
{
    if (!gd_read_vector(place, voxels))
        return false;
    for (int i = 0; i < 3; i++)
        voxels[i] += units->origin[i];
    karst_position_from_engine(KARST_CONVENTION_GODOT, voxels, voxels);
    return true;
}

void gd_store_place(const gd_units *units, karst_point point, float place[3])
{
    double at[3] = {(double)point.x / KARST_UNIT, (double)point.y / KARST_UNIT,
                    (double)point.z / KARST_UNIT};
    karst_position_to_engine(KARST_CONVENTION_GODOT, at, at);
    for (int i = 0; i < 3; i++)
        place[i] = (float)(at[i] - units->origin[i]);
}

gd_value gd_place(const gd_units *units, karst_point point)
{
    float place[3];
    gd_store_place(units, point, place);
    return gd_plain(GD_TYPE(VECTOR3), place);
}

gd_value gd_direction(double x, double y, double z)
{
    double way[3] = {x, y, z}, length = fmax(sqrt(x * x + y * y + z * z), 1);
    karst_direction_to_engine(KARST_CONVENTION_GODOT, way, way);
    return gd_plain(GD_TYPE(VECTOR3), (float[]){(float)(way[0] / length), (float)(way[1] / length),
                                                (float)(way[2] / length)});
}

static karst_point corner_of(const int32_t voxel[3], int64_t beyond)
{
    return (karst_point){(voxel[0] + beyond) * KARST_UNIT, (voxel[1] + beyond) * KARST_UNIT,
                         (voxel[2] + beyond) * KARST_UNIT};
}

gd_value gd_region(const gd_units *units, const karst_region *region)
{
    float low[3], high[3], box[6];
    gd_store_place(units, corner_of(region->low, 0), low);
    gd_store_place(units, corner_of(region->high, 1), high);
    for (int i = 0; i < 3; i++) {
        box[i] = fminf(low[i], high[i]);
        box[3 + i] = fabsf(high[i] - low[i]);
    }
    return gd_plain(GD_TYPE(AABB), box);
}

gd_value gd_material(const gd_units *units, uint32_t id)
{
    return gd_name(id < units->palette_count ? units->palette[id].name : "");
}

gd_value gd_props(const gd_units *units, const karst_prop *props, uint32_t count)
{
    gd_value list = gd_empty(GD_TYPE(ARRAY));
    for (const karst_prop *prop = props; count-- > 0; prop++) {
        gd_value entry = gd_empty(GD_TYPE(DICTIONARY));
        gd_put(&entry, "id", gd_int((int64_t)prop->id));
        gd_put(&entry, "kind", gd_name(prop->kind));
        gd_put(&entry, "position", gd_place(units, prop->position));
        gd_put(&entry, "normal", gd_direction(prop->normal[0], prop->normal[1], prop->normal[2]));
        gd_put(&entry, "yaw", gd_float(prop->yaw * GD_RADIANS_PER_UNIT));
        gd_put(&entry, "scale", gd_float(prop->scale / 65536.0));
        gd_append(&list, entry);
    }
    return list;
}
