#include "runtime/worlds/changes.h"

#include "base/process.h"
#include "core/karst_store.h"

void karstd_changes_init(karstd_changes *changes, karstd_parts *parts)
{
    *changes = (karstd_changes){parts};
    karstd_table_init(&changes->by_place, sizeof(karstd_place));
    karstd_link_init(&changes->swaps);
}

static karstd_swap *pop(karstd_changes *changes)
{
    karstd_link *link = karstd_list_pop(&changes->swaps);
    karstd_swap *swap = link ? KARSTD_OWNER(link, karstd_swap, link) : NULL;
    if (swap) {
        karstd_table_remove(&changes->by_place, &swap->by_place);
        changes->bytes -= swap->after ? swap->after->size : 0;
    }
    return swap;
}

static void add(karstd_changes *changes, karstd_swap *swap)
{
    karstd_table_add(&changes->by_place, &swap->by_place, &swap->place);
    karstd_list_append(&changes->swaps, &swap->link);
    changes->bytes += swap->after ? swap->after->size : 0;
}

static karstd_swap *find(const karstd_changes *changes, karstd_place place)
{
    karstd_entry *node = karstd_table_find(&changes->by_place, &place);
    return node ? KARSTD_OWNER(node, karstd_swap, by_place) : NULL;
}

static void replace_after(karstd_changes *changes, karstd_swap *swap, karstd_part *after)
{
    changes->bytes += after ? after->size : 0;
    changes->bytes -= swap->after ? swap->after->size : 0;
    if (swap->after)
        karstd_parts_discard(changes->parts, &swap->after, 1);
    swap->after = after;
}

void karstd_changes_clear(karstd_changes *changes, bool stored)
{
    for (karstd_swap *swap; (swap = pop(changes));) {
        (stored ? karstd_parts_release : karstd_parts_discard)(changes->parts, &swap->after, 1);
        if (swap->before)
            karstd_parts_release(changes->parts, &swap->before, 1);
        free(swap);
    }
}

void karstd_changes_free(karstd_changes *changes)
{
    karstd_changes_clear(changes, false);
    karstd_table_free(&changes->by_place);
}

void karstd_changes_merge(karstd_changes *earlier, karstd_changes *later)
{
    for (karstd_swap *swap; (swap = pop(later));) {
        karstd_swap *first = find(earlier, swap->place);
        if (!first) {
            add(earlier, swap);
            continue;
        }
        if (swap->before)
            karstd_parts_release(earlier->parts, &swap->before, 1);
        replace_after(earlier, first, swap->after);
        first->revision = swap->revision;
        free(swap);
    }
}

void karstd_changes_retire(karstd_changes *changes, karstd_versions *versions, uint64_t revision)
{
    karst_buffer held = {0};
    for (karstd_link *link = changes->swaps.next; link != &changes->swaps; link = link->next) {
        karstd_swap *swap = KARSTD_OWNER(link, karstd_swap, link);
        karstd_append(&held, &swap->before, sizeof(karstd_part *));
        swap->before = NULL;
        swap->revision = revision;
    }
    karstd_versions_retire(versions, revision, (void *)held.bytes,
                           held.size / sizeof(karstd_part *));
    karst_buffer_free(&held);
}

/* ---- Baking ---- */

typedef struct draft {
    karstd_changes *changes;
    karstd_cursor *cursor;
} draft;

static karstd_swap *swap_at(const draft *on, karstd_place place)
{
    karstd_swap *swap = find(on->changes, place);
    if (swap)
        return swap;
    swap = karstd_must(malloc(sizeof *swap));
    *swap = (karstd_swap){place, .before = karstd_cursor_hold(on->cursor, place)};
    if (place.level > 0 && swap->before)
        karstd_append(&swap->children, swap->before->content, swap->before->size);
    add(on->changes, swap);
    return swap;
}

static void set_content(const draft *on, karstd_swap *swap, uint64_t sum, const void *content,
                        size_t size)
{
    karstd_part_id id = {on->cursor->world, sum, swap->place};
    replace_after(on->changes, swap,
                  size ? karstd_parts_add(on->changes->parts, &id, content, size) : NULL);
}

static const karst_edit_brick *find_brick(void *context, karst_brick_key key)
{
    const draft *on = context;
    const karstd_swap *swap = find(on->changes, karstd_place_of_brick(key));
    return swap ? karstd_part_brick(swap->after) : on->cursor->diff.find(on->cursor, key);
}

static void put_brick(void *context, karst_brick_key key, const karst_edit_brick *brick)
{
    set_content(context, swap_at(context, karstd_place_of_brick(key)), karst_brick_sum(brick),
                brick, karst_brick_size(brick));
}

static void set_child(karst_buffer *index, uint32_t slot, uint64_t sum)
{
    size_t count = index->size / sizeof(karstd_child);
    karstd_must(karst_buffer_reserve(index, sizeof(karstd_child)));
    karstd_child *children = (void *)index->bytes;
    size_t at = karstd_child_search(children, count, slot);
    size_t rest = at + (at < count && children[at].slot == slot), kept = at + (sum != 0);
    memmove(children + kept, children + rest, (count - rest) * sizeof *children);
    if (sum)
        children[at] = (karstd_child){sum, slot};
    index->size = (kept + count - rest) * sizeof *children;
}

static void finish_index(const draft *on, karstd_swap *swap)
{
    const karstd_child *children = (const void *)swap->children.bytes;
    uint64_t sum = 0;
    for (size_t i = 0; i < swap->children.size / sizeof *children; i++)
        sum += children[i].sum;
    set_content(on, swap, sum, children, swap->children.size);
    karst_buffer_free(&swap->children);
}

uint64_t karstd_changes_bake(karstd_changes *changes, karstd_cursor *cursor, const karst_plan *plan,
                             karst_scratch *scratch, const karst_stroke *strokes, uint32_t count,
                             bool counting, karst_outcome *outcome)
{
    draft on = {changes, cursor};
    karst_brick_store store = {sizeof store, &on, find_brick, put_brick};
    karst_status status = karst_store_bake(plan, scratch, &store, strokes, count,
                                           counting ? 0 : KARST_NO_VOLUMES, outcome);
    if (status != KARST_OK && cursor->status == KARST_OK)
        cursor->status = karst_fail(cursor->problem, status, "the edit cannot be baked: %s",
                                    karst_status_text(status));
    /* Parents join the end of the list, so each is reached after all its children. */
    for (karstd_link *link = changes->swaps.next; link != &changes->swaps; link = link->next) {
        karstd_swap *swap = KARSTD_OWNER(link, karstd_swap, link);
        if (swap->place.level > 0)
            finish_index(&on, swap);
        if (swap->place.level == KARSTD_ROOT_LEVEL)
            return karstd_part_sum(swap->after);
        uint32_t slot;
        karstd_swap *parent = swap_at(&on, karstd_place_above(swap->place, &slot));
        set_child(&parent->children, slot, karstd_part_sum(swap->after));
    }
    return cursor->digest;
}
