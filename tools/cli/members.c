#include "tools/cli/members.h"

#include <float.h>
#include <string.h>

#include "proto/values.h"
#include "tools/cli/numbers.h"

static karst_status find_material(cli_call *call, karst_legend legend, const char *name,
                                  size_t length, uint32_t *id)
{
    for (*id = 1; karst_legend_material(legend, *id); ++*id) {
        const char *known = karst_legend_material(legend, *id);
        if (strlen(known) == length && memcmp(known, name, length) == 0)
            return KARST_OK;
    }
    return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST,
                      "this world has no material '%.*s'; 'karst world show' lists its palette",
                      (int)(length < KARST_NAME_SIZE ? length : KARST_NAME_SIZE), name);
}

static karst_status read_materials(cli_call *call, karst_legend legend, const char *name,
                                   uint8_t *mask)
{
    for (; name; name = strchr(name, ',') ? strchr(name, ',') + 1 : NULL) {
        uint32_t id;
        if (find_material(call, legend, name, strcspn(name, ","), &id) != KARST_OK)
            return call->problem.status;
        mask[id / 8] |= (uint8_t)(1 << id % 8);
    }
    return KARST_OK;
}

static int32_t length_of(double voxels)
{
    return (int32_t)fmax(fmin((double)cli_fixed_point(voxels), INT32_MAX), INT32_MIN);
}

static karst_status read_triple(cli_call *call, const karst_member *member, const char *text,
                                void *value)
{
    double given[3] = {0};
    int32_t *numbers = value;
    if (cli_parse_triple(call, member->flag, text, given) != KARST_OK)
        return call->problem.status;
    double longest = fmax(fmax(fabs(given[0]), fabs(given[1])), fabs(given[2]));
    if (member->type == KARST_MEMBER_POINT)
        *(karst_point *)value = cli_point(given);
    for (int axis = 0; axis < 3; axis++) {
        if (member->type == KARST_MEMBER_SIZE)
            numbers[axis] = length_of(given[axis]);
        else if (member->type == KARST_MEMBER_DIRECTION && longest > 0)
            numbers[axis] = (int32_t)lround(given[axis] / longest * (1 << 30));
    }
    return KARST_OK;
}

static karst_status read_number(cli_call *call, const karst_member *member, const char *text,
                                int32_t *value)
{
    double given = 0;
    if (cli_parse_real(call, member->flag, text, member->max ? member->min : -DBL_MAX,
                       member->max ? member->max : DBL_MAX, &given) != KARST_OK)
        return member->max ? call->problem.status
                           : karst_fail(&call->problem, KARST_ERR_BAD_REQUEST,
                                        "%s must be a number, not '%.64s'", member->flag, text);
    *value = member->type == KARST_MEMBER_ANGLE
                 ? (uint16_t)lround(given / 360 * KARST_TURN)
                 : length_of(fmax(fmin(given, KARST_WORLD_EDGE), -KARST_WORLD_EDGE));
    /* A person who writes 0 does not mean the default that it stands for. */
    if (member->type == KARST_MEMBER_OPTIONAL_LENGTH && *value == 0)
        *value = 1;
    return KARST_OK;
}

static karst_status read_kind(cli_call *call, const karst_member *member, const char *text,
                              int *number)
{
    const char *names[KARST_KINDS_MAX + 1];
    karst_member_names(member, names);
    uint32_t given = 0;
    for (int i = 0; i < KARST_MEMBERS_MAX; i++)
        given |= (uint32_t)(call->values[i] != NULL) << i;
    int index = karst_member_implied(member, given) - 1;
    karst_status status =
        cli_parse_choice(call, member->flag, text ? text : member->flag_default, names, &index);
    *number = index + 1;
    return status;
}

static karst_status read_value(cli_call *call, karst_legend legend, const karst_member *member,
                               const char *text, void *value)
{
    switch (member->type) {
    case KARST_MEMBER_CHOICE:
        return read_kind(call, member, text, value);
    case KARST_MEMBER_POINT:
    case KARST_MEMBER_SIZE:
    case KARST_MEMBER_DIRECTION:
        return read_triple(call, member, text, value);
    case KARST_MEMBER_ID:
        return karst_parse_id(member->flag, text, value, &call->problem);
    case KARST_MEMBER_MATERIAL:
        return strcmp(text, "auto") == 0 ? KARST_OK
                                         : find_material(call, legend, text, strlen(text), value);
    case KARST_MEMBER_MATERIALS:
        return read_materials(call, legend, text, value);
    default:
        return read_number(call, member, text, value);
    }
}

karst_status cli_members_read(cli_call *call, karst_legend legend, void *item)
{
    karst_members *members = call->command->members;
    uint32_t takes = 0, needs = 0;
    const karst_member *member;
    for (int i = 0, number; (member = members(i)); i++) {
        const char *text = call->values[i];
        if (member->type == KARST_MEMBER_KIND) {
            if (read_kind(call, member, text, &number) != KARST_OK)
                return call->problem.status;
            const karst_kind *kind = karst_member_choose(members, member, number, item);
            takes |= kind->takes;
            needs |= kind->needs;
            continue;
        }
        if (!text && takes >> i & 1)
            text = member->flag_default;
        if (!text && needs >> i & 1)
            return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST, "give %s %s, or --batch FILE",
                              member->flag, cli_flag_at(call->command, i).value);
        if (text &&
            read_value(call, legend, member, text, karst_member_in(member, item)) != KARST_OK)
            return call->problem.status;
    }
    return KARST_OK;
}

karst_status cli_members_refuse(cli_call *call, const cli_flag *other)
{
    for (int i = 0; i < KARST_MEMBERS_MAX; i++) {
        if (call->values[i])
            return karst_fail(&call->problem, KARST_ERR_BAD_REQUEST, "give %s or %s, not both",
                              other->name, call->command->members(i)->flag);
    }
    return KARST_OK;
}
