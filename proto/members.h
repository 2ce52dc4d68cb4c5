/* These functions treat strokes and queries alike, by the core's tables of their members. An `item`
 * is a karst_stroke2 or a karst_query2. */
#ifndef KARST_PROTO_MEMBERS_H
#define KARST_PROTO_MEMBERS_H

#include <stdbool.h>
#include <string.h>

#include "core/karst_kinds.h"

/* This is karst_stroke_member or karst_query_member. */
typedef const karst_member *karst_members(int32_t index);

enum {
    KARST_KINDS_MAX = 31,           /* No list in karst_kinds.h is longer. */
    KARST_DIRECTION_SCALE = 1 << 16 /* A direction keeps this for each 1 that JSON has. */
};

static inline void *karst_member_in(const karst_member *member, const void *item)
{
    return (char *)item + member->offset;
}

static inline bool karst_member_is_set(const karst_member *member, const void *item)
{
    const uint8_t *bytes = karst_member_in(member, item);
    uint8_t any = 0;
    for (uint32_t i = 0; i < member->size; i++)
        any |= bytes[i];
    return any != 0;
}

/* It lists the names of the member's kinds, from number 1 on, and then NULL. */
static inline void karst_member_names(const karst_member *member,
                                      const char *names[KARST_KINDS_MAX + 1])
{
    for (int32_t i = 0; i <= KARST_KINDS_MAX; i++)
        names[i] = i < KARST_KINDS_MAX && member->kind(i + 1) ? member->kind(i + 1)->name : NULL;
}

/* `given` has a bit for each member that a person gave. The result is the first kind that needs one
 * of them which kind 1 does not take, or else 1. So a size implies a box. */
static inline int32_t karst_member_implied(const karst_member *member, uint32_t given)
{
    for (int32_t number = 2; member->kind(number); number++) {
        if (member->kind(number)->needs & given & ~member->kind(1)->takes)
            return number;
    }
    return 1;
}

/* It makes the item one of a kind that exists, gives it that kind's defaults, and returns the kind.
 */
static inline const karst_kind *
karst_member_choose(karst_members *members, const karst_member *member, int32_t number, void *item)
{
    const karst_kind *kind = member->kind(number);
    *(int32_t *)karst_member_in(member, item) = number;
    for (int32_t i = 0; kind->defaults && members(i); i++) {
        if (karst_member_is_set(members(i), kind->defaults))
            memcpy(karst_member_in(members(i), item), karst_member_in(members(i), kind->defaults),
                   members(i)->size);
    }
    return kind;
}

#endif
