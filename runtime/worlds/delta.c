#include "runtime/worlds/delta.h"

#include "base/process.h"
#include "core/karst_store.h"

void karstd_delta_init(karstd_delta *delta, karstd_edit_cache *cache)
{
    *delta = (karstd_delta){cache};
    karstd_table_init(&delta->by_place, sizeof(karstd_place));
    karstd_link_init(&delta->replacements);
}

static karstd_replacement *pop(karstd_delta *delta)
{
    karstd_link *link = karstd_list_pop(&delta->replacements);
    karstd_replacement *replacement = link ? KARSTD_OWNER(link, karstd_replacement, link) : NULL;
    if (replacement) {
        karstd_table_remove(&delta->by_place, &replacement->by_place);
        delta->bytes -= replacement->after ? replacement->after->size : 0;
    }
    return replacement;
}

static void add(karstd_delta *delta, karstd_replacement *replacement)
{
    karstd_table_add(&delta->by_place, &replacement->by_place, &replacement->place);
    karstd_list_append(&delta->replacements, &replacement->link);
    delta->bytes += replacement->after ? replacement->after->size : 0;
}

static karstd_replacement *find(const karstd_delta *delta, karstd_place place)
{
    karstd_entry *found = karstd_table_find(&delta->by_place, &place);
    return found ? KARSTD_OWNER(found, karstd_replacement, by_place) : NULL;
}

static void replace_after(karstd_delta *delta, karstd_replacement *replacement,
                          karstd_edit_node *after)
{
    delta->bytes += after ? after->size : 0;
    delta->bytes -= replacement->after ? replacement->after->size : 0;
    if (replacement->after)
        karstd_edit_cache_discard(delta->cache, &replacement->after, 1);
    replacement->after = after;
}

void karstd_delta_clear(karstd_delta *delta, bool stored)
{
    for (karstd_replacement *replacement; (replacement = pop(delta));) {
        (stored ? karstd_edit_cache_release : karstd_edit_cache_discard)(delta->cache,
                                                                         &replacement->after, 1);
        if (replacement->before)
            karstd_edit_cache_release(delta->cache, &replacement->before, 1);
        karst_buffer_free(&replacement->children);
        free(replacement);
    }
}

void karstd_delta_free(karstd_delta *delta)
{
    karstd_delta_clear(delta, false);
    karstd_table_free(&delta->by_place);
    karst_buffer_free(&delta->props.listed);
    karst_buffer_free(&delta->props.restored);
}

void karstd_delta_forget_removed(karstd_delta *delta)
{
    KARSTD_EACH (karstd_replacement, each, &delta->replacements, link) {
        if (each->before || each->after)
            continue;
        karstd_table_remove(&delta->by_place, &each->by_place);
        karstd_link_remove(&each->link);
        free(each);
    }
}

void karstd_delta_merge(karstd_delta *earlier, karstd_delta *later)
{
    for (karstd_replacement *replacement; (replacement = pop(later));) {
        karstd_replacement *first = find(earlier, replacement->place);
        if (!first) {
            add(earlier, replacement);
            continue;
        }
        if (replacement->before)
            karstd_edit_cache_release(earlier->cache, &replacement->before, 1);
        replace_after(earlier, first, replacement->after);
        first->revision = replacement->revision;
        free(replacement);
    }
}

/* The edits are on disk by now, so this must not fail. It therefore hands the nodes over in small
 * groups, and no allocation grows with an edit. */
void karstd_delta_retire(karstd_delta *delta, karstd_versions *versions, uint64_t revision)
{
    enum {
        GROUP = 256
    };
    karstd_edit_node *held[GROUP];
    size_t count = 0;
    for (karstd_link *link = delta->replacements.next; link != &delta->replacements;
         link = link->next) {
        karstd_replacement *replacement = KARSTD_OWNER(link, karstd_replacement, link);
        held[count++] = replacement->before;
        replacement->before = NULL;
        replacement->revision = revision;
        if (count == GROUP || link->next == &delta->replacements) {
            karstd_versions_retire(versions, revision, held, count);
            count = 0;
        }
    }
}

/* ---- Baking ---- */

typedef struct draft {
    karstd_delta *delta;
    karstd_cursor *cursor;
    karstd_listing listing; /* It is that of the brick that was found last. */
} draft;

/* The cursor carries the failure, which makes its caller throw the draft away. */
static void run_out(const draft *on)
{
    if (on->cursor->status == KARST_OK)
        on->cursor->status = karstd_no_memory("the edit's bricks", on->cursor->problem);
}

static karstd_replacement *replacement_at(const draft *on, karstd_place place)
{
    karstd_replacement *replacement = find(on->delta, place);
    if (replacement)
        return replacement;
    replacement = karstd_must(malloc(sizeof *replacement));
    *replacement = (karstd_replacement){place, .before = karstd_cursor_hold(on->cursor, place)};
    if (place.level > 0 && replacement->before &&
        !karst_buffer_append(&replacement->children, replacement->before->content,
                             replacement->before->size))
        run_out(on);
    add(on->delta, replacement);
    return replacement;
}

static void set_content(const draft *on, karstd_replacement *replacement, uint64_t sum,
                        const void *content, size_t size, const karstd_listing *listing)
{
    karstd_edit_node_id id = {on->cursor->world, sum, replacement->place};
    karstd_edit_node *after =
        size ? karstd_edit_cache_add(on->delta->cache, &id, content, size, listing) : NULL;
    if (size && !after)
        run_out(on);
    replace_after(on->delta, replacement, after);
}

static const karst_edit_brick *find_brick(void *context, karst_brick_key key)
{
    draft *on = context;
    const karstd_replacement *replacement = find(on->delta, karstd_place_of_brick(key));
    const karstd_edit_node *node =
        replacement ? replacement->after : karstd_cursor_brick(on->cursor, key);
    on->listing = karstd_edit_node_listing(node);
    return karstd_edit_node_brick(node);
}

static void put_listed(const draft *on, karst_brick_key key, const karst_edit_brick *brick,
                       const karstd_listing *listing)
{
    set_content(on, replacement_at(on, karstd_place_of_brick(key)), karst_brick_sum(brick), brick,
                karst_brick_size(brick), listing);
}

static void put_brick(void *context, karst_brick_key key, const karst_edit_brick *brick)
{
    put_listed(context, key, brick, NULL);
}

static int32_t wants_stroke(void *context)
{
    return karstd_listing_has_room(((const draft *)context)->listing);
}

static void put_stroked(void *context, karst_brick_key key, const karst_edit_brick *brick,
                        const karst_stroke2 *stroke)
{
    const draft *on = context;
    uint8_t room[KARSTD_LISTING_ROOM];
    karstd_listing extended = karstd_listing_extend(on->listing, key, stroke, room);
    put_listed(on, key, brick, &extended);
}

void karstd_delta_note_prop(karstd_delta *delta, karstd_cursor *cursor, const karst_prop *prop,
                            bool is_removed)
{
    karst_buffer *list = is_removed ? &delta->props.listed : &delta->props.restored;
    if (list->size == KARST_REMOVED_PROPS_MAX * sizeof *prop)
        delta->props.unlisted++;
    else if (!karst_buffer_append(list, prop, sizeof *prop))
        run_out(&(draft){delta, cursor});
}

static void note_prop(void *context, const karst_prop *prop, int32_t is_removed)
{
    const draft *on = context;
    karstd_delta_note_prop(on->delta, on->cursor, prop, is_removed);
}

static void set_child(const draft *on, karst_buffer *index, uint32_t slot, uint64_t sum)
{
    size_t count = index->size / sizeof(karstd_child);
    if (!karst_buffer_reserve(index, sizeof(karstd_child))) {
        run_out(on);
        return;
    }
    karstd_child *children = (void *)index->bytes;
    size_t at = karstd_child_search(children, count, slot);
    size_t rest = at + (at < count && children[at].slot == slot), kept = at + (sum != 0);
    memmove(children + kept, children + rest, (count - rest) * sizeof *children);
    if (sum)
        children[at] = (karstd_child){sum, slot};
    index->size = (kept + count - rest) * sizeof *children;
}

static void finish_index(const draft *on, karstd_replacement *replacement)
{
    const karstd_child *children = (const void *)replacement->children.bytes;
    uint64_t sum = 0;
    for (size_t i = 0; i < replacement->children.size / sizeof *children; i++)
        sum += children[i].sum;
    set_content(on, replacement, sum, children, replacement->children.size, NULL);
    karst_buffer_free(&replacement->children);
}

void karstd_delta_bake(karstd_delta *delta, karstd_cursor *cursor, const karst_plan *plan,
                       karst_scratch *scratch, const karst_stroke2 *strokes, uint32_t count,
                       bool counting, karst_outcome *outcome, karst_bake_progress *progress)
{
    draft on = {delta, cursor};
    karst_brick_store store = {sizeof store, &on,          find_brick,  put_brick,
                               NULL,         wants_stroke, put_stroked, .note_prop = note_prop};
    if (!progress->has_begun)
        delta->props.listed.size = delta->props.restored.size = delta->props.unlisted = 0;
    karst_status status =
        karst_store_bake_part(plan, scratch, &store, strokes, sizeof *strokes, count,
                              counting ? 0 : KARST_NO_VOLUMES, outcome, progress);
    if (status != KARST_OK && cursor->status == KARST_OK)
        cursor->status = karst_fail(cursor->problem, status, "the edit cannot be baked: %s",
                                    karst_status_text(status));
}

const karst_edit_brick *karstd_delta_brick(karstd_delta *delta, karstd_cursor *cursor,
                                           karst_brick_key key)
{
    return find_brick(&(draft){delta, cursor}, key);
}

void karstd_delta_put(karstd_delta *delta, karstd_cursor *cursor, karst_brick_key key,
                      const karst_edit_brick *brick, const karstd_listing *listing)
{
    put_listed(&(draft){delta, cursor}, key, brick, listing);
}

uint64_t karstd_delta_finish(karstd_delta *delta, karstd_cursor *cursor)
{
    draft on = {delta, cursor};
    /* Parents join the end of the list, so each is reached after all its children. */
    for (karstd_link *link = delta->replacements.next;
         link != &delta->replacements && cursor->status == KARST_OK; link = link->next) {
        karstd_replacement *replacement = KARSTD_OWNER(link, karstd_replacement, link);
        if (replacement->place.level > 0)
            finish_index(&on, replacement);
        if (replacement->place.level == KARSTD_ROOT_LEVEL)
            return karstd_edit_node_sum(replacement->after);
        uint32_t slot;
        karstd_replacement *parent =
            replacement_at(&on, karstd_place_above(replacement->place, &slot));
        set_child(&on, &parent->children, slot, karstd_edit_node_sum(replacement->after));
    }
    return cursor->digest;
}
