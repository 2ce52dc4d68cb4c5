#include "client-lib/godot/src/members.h"

#include <math.h>

/* A smooth's or a flatten's strength is a share. All other lengths are in metres. */
static double units_of_length(const karst_member *member, const void *item)
{
    bool is_share =
        strcmp(member->name, "strength") == 0 && ((const karst_stroke2 *)item)->op != KARST_SCULPT;
    return is_share ? KARST_UNIT : GD_UNITS_PER_METRE;
}

/* ---- Reading. Each function gives NULL, or what the value must be. ---- */

/* A number that is far too large stays so, and the core then names its limit. */
static bool round_to(double value, double limit, int64_t *rounded)
{
    *rounded = isfinite(value) ? llround(fmax(-limit, fmin(limit, value))) : 0;
    return isfinite(value);
}

static const char *read_triple(const gd_units *units, const karst_member *member,
                               const gd_value *given, void *value)
{
    bool is_point = member->type == KARST_MEMBER_POINT;
    double parts[3], scale = KARST_UNIT;
    if (!(is_point ? gd_read_place(units, given, parts) : gd_read_vector(given, parts)))
        return "a Vector3";
    if (member->type == KARST_MEMBER_SIZE) {
        karst_position_from_engine(KARST_CONVENTION_GODOT, parts, parts);
        parts[1] = -parts[1];
    } else if (!is_point) {
        karst_direction_from_engine(KARST_CONVENTION_GODOT, parts, parts);
        double longest = fmax(fabs(parts[0]), fmax(fabs(parts[1]), fabs(parts[2])));
        scale = longest > 0 ? (1 << 24) / longest : 0;
    }
    int64_t rounded[3];
    for (int i = 0; i < 3; i++) {
        if (!round_to(parts[i] * scale, is_point ? 0x1p50 : INT32_MAX, &rounded[i]))
            return "finite";
        if (!is_point)
            ((int32_t *)value)[i] = (int32_t)rounded[i];
    }
    if (is_point)
        *(karst_point *)value = (karst_point){rounded[0], rounded[1], rounded[2]};
    return NULL;
}

static const char *read_material(const gd_units *units, const gd_value *given, uint32_t *id)
{
    char name[KARST_NAME_SIZE];
    bool is_text = gd_read_text(given, name, sizeof name);
    for (*id = 0; is_text && *id < units->palette_count; ++*id) {
        if (strcmp(units->palette[*id].name, name) == 0)
            return NULL;
    }
    return "the name of one of the world's materials";
}

static const char *read_materials(const gd_units *units, const gd_value *given, uint8_t *mask)
{
    bool is_well =
        gd_type(given) == GD_TYPE(ARRAY) || gd_type(given) == GD_TYPE(PACKED_STRING_ARRAY);
    for (int64_t i = 0, count = gd_count(given); is_well && i < count; i++) {
        gd_value name = gd_at(given, i);
        uint32_t id;
        is_well = !read_material(units, &name, &id);
        if (is_well)
            mask[id / 8] |= (uint8_t)(1 << id % 8);
        gd_drop(name);
    }
    return is_well ? NULL : "an Array with names of the world's materials";
}

static const char *read_kind(const karst_member *member, const gd_value *given, int32_t *number)
{
    char name[KARST_NAME_SIZE];
    gd_read_text(given, name, sizeof name);
    for (*number = 1; member->kind(*number); ++*number) {
        if (strcmp(member->kind(*number)->name, name) == 0)
            return NULL;
    }
    return "one of the names that the help of KarstTerrain lists";
}

static const char *read_value(const gd_units *units, const karst_member *member,
                              const gd_value *given, void *item)
{
    void *value = karst_member_in(member, item);
    const int64_t *id = gd_inside(given, GD_TYPE(INT));
    int64_t rounded;
    switch (member->type) {
    case KARST_MEMBER_KIND:
    case KARST_MEMBER_CHOICE:
        return read_kind(member, given, value);
    case KARST_MEMBER_POINT:
    case KARST_MEMBER_SIZE:
    case KARST_MEMBER_DIRECTION:
        return read_triple(units, member, given, value);
    case KARST_MEMBER_MATERIAL:
        return read_material(units, given, value);
    case KARST_MEMBER_MATERIALS:
        return read_materials(units, given, value);
    case KARST_MEMBER_ID:
        *(uint64_t *)value = id ? (uint64_t)*id : 0;
        return id ? NULL : "an int";
    case KARST_MEMBER_ANGLE:
        if (!round_to(gd_number(given) / GD_RADIANS_PER_UNIT, 0x1p50, &rounded))
            return "a finite number";
        *(uint32_t *)value = (uint32_t)rounded % KARST_TURN;
        return NULL;
    default:
        if (!round_to(gd_number(given) * units_of_length(member, item), INT32_MAX, &rounded))
            return "a finite number";
        /* A person who writes 0 does not mean the default that it stands for. */
        *(int32_t *)value =
            rounded == 0 && member->type == KARST_MEMBER_OPTIONAL_LENGTH ? 1 : (int32_t)rounded;
        return NULL;
    }
}

/* It sets a bit for each member that the Dictionary has. */
static karst_status find_keys(karst_members *members, const gd_value *given, uint32_t *found,
                              karst_problem *problem)
{
    gd_value keys = gd_keys(given);
    karst_status status = KARST_OK;
    for (int64_t k = 0, count = gd_count(&keys); status == KARST_OK && k < count; k++) {
        char name[KARST_NAME_SIZE];
        gd_value key = gd_at(&keys, k);
        gd_read_text(&key, name, sizeof name);
        gd_drop(key);
        int32_t i = 0;
        while (members(i) && strcmp(members(i)->name, name) != 0)
            i++;
        if (members(i))
            *found |= 1U << i;
        else
            status = karst_fail(problem, KARST_ERR_BAD_REQUEST, "there is no key '%s'", name);
    }
    gd_drop(keys);
    return status;
}

karst_status gd_read_members(const gd_units *units, karst_members *members, const gd_value *given,
                             void *item, karst_problem *problem)
{
    if (gd_type(given) != GD_TYPE(DICTIONARY))
        return karst_fail(problem, KARST_ERR_BAD_REQUEST, "it must be a Dictionary");
    uint32_t found = 0, needs = 0;
    if (find_keys(members, given, &found, problem) != KARST_OK)
        return problem->status;
    const karst_member *member;
    for (int32_t i = 0; (member = members(i)); i++) {
        if (found >> i & 1) {
            gd_value value = gd_get(given, member->name);
            const char *wanted = read_value(units, member, &value, item);
            gd_drop(value);
            if (wanted)
                return karst_fail(problem, KARST_ERR_BAD_REQUEST, "'%s' must be %s", member->name,
                                  wanted);
        } else if (member->required || needs >> i & 1) {
            return karst_fail(problem, KARST_ERR_BAD_REQUEST, "it needs the key '%s'",
                              member->name);
        }
        if (member->type == KARST_MEMBER_KIND) {
            int32_t number = found >> i & 1 ? *(int32_t *)karst_member_in(member, item)
                                            : karst_member_implied(member, found);
            needs |= karst_member_choose(members, member, number, item)->needs;
        }
    }
    return KARST_OK;
}

/* ---- Writing ---- */

static gd_value write_value(const gd_units *units, const karst_member *member, const void *item)
{
    const void *value = karst_member_in(member, item);
    const int32_t *parts = value;
    const float metres = 1.0F / GD_UNITS_PER_METRE;
    gd_value names;
    switch (member->type) {
    case KARST_MEMBER_KIND:
    case KARST_MEMBER_CHOICE:
        return gd_name(member->kind(*parts) ? member->kind(*parts)->name : "");
    case KARST_MEMBER_POINT:
        return gd_place(units, *(const karst_point *)value);
    case KARST_MEMBER_SIZE:
        return gd_plain(GD_TYPE(VECTOR3),
                        (float[]){(float)parts[0] * metres, (float)parts[2] * metres,
                                  (float)parts[1] * metres});
    case KARST_MEMBER_DIRECTION:
        return gd_direction(parts[0], parts[1], parts[2]);
    case KARST_MEMBER_MATERIAL:
        return gd_material(units, (uint32_t)*parts);
    case KARST_MEMBER_MATERIALS:
        names = gd_empty(GD_TYPE(ARRAY));
        for (uint32_t id = 1; id <= KARST_MATERIAL_MAX; id++) {
            if (((const uint8_t *)value)[id / 8] >> id % 8 & 1)
                gd_append(&names, gd_material(units, id));
        }
        return names;
    case KARST_MEMBER_ID:
        return gd_int(*(const int64_t *)value);
    case KARST_MEMBER_ANGLE:
        return gd_float(*parts * GD_RADIANS_PER_UNIT);
    default:
        return gd_float(*parts / units_of_length(member, item));
    }
}

gd_value gd_stroke(const gd_units *units, const karst_stroke2 *stroke)
{
    gd_value written = gd_empty(GD_TYPE(DICTIONARY));
    uint32_t needs = 0;
    const karst_member *member;
    for (int32_t i = 0; (member = karst_stroke_member(i)); i++) {
        if (needs >> i & 1 || karst_member_is_set(member, stroke))
            gd_put(&written, member->name, write_value(units, member, stroke));
        const karst_kind *kind = member->type == KARST_MEMBER_KIND
                                     ? member->kind(*(int32_t *)karst_member_in(member, stroke))
                                     : NULL;
        needs |= kind ? kind->needs : 0;
    }
    return written;
}
