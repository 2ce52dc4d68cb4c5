/* These lists are circular, and their links live inside their members. A list's head is a link
 * too. */
#ifndef KARST_BASE_LIST_H
#define KARST_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>

/* Gives the struct of `type` in which `pointer` is the field `member`. */
#define KARSTD_OWNER(pointer, type, member) \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

typedef struct karstd_link {
    struct karstd_link *next, *previous;
} karstd_link;

/* Runs a statement for each `type` in a list, as `each`. The statement may remove that one. */
/* NOLINTBEGIN(bugprone-macro-parentheses): a declaration cannot have them. */
#define KARSTD_EACH(type, each, list, member)                                                      \
    for (type *each = KARSTD_OWNER((list)->next, type, member), *each##_next;                      \
         &each->member != (list) && (each##_next = KARSTD_OWNER(each->member.next, type, member)); \
         each = each##_next)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline void karstd_link_init(karstd_link *link)
{
    link->next = link->previous = link;
}

/* Returns true for an empty list, and for a link that is in none. */
static inline bool karstd_link_alone(const karstd_link *link)
{
    return link->next == link;
}

/* A link that is in no list stays as it is. */
static inline void karstd_link_remove(karstd_link *link)
{
    link->previous->next = link->next;
    link->next->previous = link->previous;
    karstd_link_init(link);
}

static inline void karstd_list_append(karstd_link *list, karstd_link *link)
{
    *link = (karstd_link){.next = list, .previous = list->previous};
    list->previous->next = link;
    list->previous = link;
}

/* Takes a link out of its list, if it is in one, and appends it to `list`. */
static inline void karstd_list_move_last(karstd_link *list, karstd_link *link)
{
    karstd_link_remove(link);
    karstd_list_append(list, link);
}

static inline void karstd_list_prepend(karstd_link *list, karstd_link *link)
{
    karstd_list_append(list->next, link);
}

/* Removes and returns the first link, or returns NULL if there is none. */
static inline karstd_link *karstd_list_pop(karstd_link *list)
{
    karstd_link *first = list->next;
    if (first == list)
        return NULL;
    list->next = first->next;
    first->next->previous = list;
    karstd_link_init(first);
    return first;
}

/* Makes `to` a list of all that was in `from`, which is left empty. */
static inline void karstd_list_move(karstd_link *from, karstd_link *to)
{
    karstd_list_append(from, to);
    karstd_link_remove(from);
}

#endif
