/* This file fetches the tiles of swaps and rounds. */
#include "base/process.h"
#include "runtime/views/view.h"

enum {
    URGENT_ROUND_MAX = 128, /* A round of more tiles takes its turn with other clients' views. */
    UNTIMED_FETCHES = 256,  /* The clock is read after this many. */
    SCARCE_FETCHES = 8,     /* A view fetches this many tiles at once while memory is short. */
    SHORT_WAIT_SECONDS = 1,
    LONG_WAIT_SECONDS = 5
};

static void charge(karstd_view *view, ptrdiff_t bytes)
{
    karstd_quota_charge(view->host.quota, &view->charged, view->charged + (size_t)bytes);
}

/* Most tiles of a large refresh turn out to be what the client has, and would only take memory. No
 * other swap can change them meanwhile, unless it is in the round and so has the same tile. */
static void keep(karstd_fetch *fetch, karstd_tile *tile)
{
    karstd_view *view = fetch->swap->view;
    const karstd_tree_node *leaf = fetch->swap->step.kind == KARSTD_REFRESH
                                       ? karstd_tree_find(&view->tree, fetch->request.key)
                                       : NULL;
    if (leaf && leaf->shown && leaf->hash == karstd_shown_hash(tile))
        return;
    fetch->tile = karstd_tile_retain(tile);
    charge(view, (ptrdiff_t)tile->size);
}

void karstd_fetch_drop(karstd_fetch *fetch)
{
    if (fetch->tile)
        charge(fetch->swap->view, -(ptrdiff_t)fetch->tile->size);
    karstd_tile_release(fetch->tile);
    fetch->tile = NULL;
}

static void deliver(karstd_tile_request *request, karstd_tile *tile, karst_status status)
{
    karstd_fetch *fetch = KARSTD_OWNER(request, karstd_fetch, request);
    karstd_view *view = fetch->swap->view;
    if (tile)
        keep(fetch, tile);
    else
        karstd_explain_missing_tile(view->world, status, &view->failure);
    if (--fetch->swap->missing == 0 || !tile)
        view->host.wake(view->host.context);
}

static void stop_asking(karstd_view *view)
{
    karstd_reader_stop(&view->world->versions, &view->reader);
    view->asking = NULL;
}

static void withdraw(karstd_swap *swap)
{
    for (karstd_fetch *fetch = swap->fetches; fetch < swap->fetches + swap->asked; fetch++) {
        karstd_tiles_withdraw(swap->view->host.tiles, &fetch->request);
        karstd_fetch_drop(fetch);
    }
    if (swap->view->asking == swap)
        stop_asking(swap->view);
    swap->asked = 0;
    swap->missing = swap->count;
}

void karstd_swap_free(karstd_swap *swap)
{
    karstd_view *view = swap->view;
    karstd_tree_node *node =
        swap->step.kind == KARSTD_REFRESH ? NULL : karstd_tree_find(&view->tree, swap->step.key);
    if (node)
        node->busy = false;
    withdraw(swap);
    karstd_link_remove(&swap->link);
    view->swap_count--;
    view->fetch_count -= swap->count;
    charge(view, -(ptrdiff_t)(swap->count * sizeof *swap->fetches));
    free(swap);
}

static karstd_form form_at(const karstd_view *view, int32_t lod)
{
    uint16_t options = view->options | (lod < view->prop_lods ? KARST_WITH_PROPS : 0);
    return (karstd_form){(uint16_t)karst_packed_product(options), .options = (uint8_t)options};
}

/* Returns NULL if there is no memory. */
static karstd_swap *add_swap(karstd_view *view, karstd_step step, const karst_tile_key *keys,
                             uint32_t count)
{
    karstd_swap *swap = malloc(sizeof *swap + count * sizeof *swap->fetches);
    if (!swap) {
        view->tree.lacks_memory = true;
        return NULL;
    }
    *swap = (karstd_swap){view, .step = step, .count = count, .missing = count};
    for (uint32_t i = 0; i < count; i++)
        swap->fetches[i] = (karstd_fetch){{.want.client = view->host.client,
                                           .world = view->world,
                                           .key = keys[i],
                                           .form = form_at(view, keys[i].lod),
                                           .pinned = true,
                                           .deliver = deliver},
                                          swap};
    karstd_list_append(&view->swaps, &swap->link);
    view->swap_count++;
    view->fetch_count += count;
    charge(view, (ptrdiff_t)(count * sizeof *swap->fetches));
    return swap;
}

/* With NULL for a reader, the tile is of the latest revision. */
static void ask_next(karstd_swap *swap, karstd_reader *reader)
{
    karstd_fetch *fetch = &swap->fetches[swap->asked++];
    bool urgent =
        swap->step.underfoot || (swap->state == KARSTD_IN_ROUND && swap->count <= URGENT_ROUND_MAX);
    fetch->request.want.priority = urgent ? KARSTD_URGENT : KARSTD_NORMAL;
    fetch->request.reader = reader;
    karstd_tile *tile = karstd_tiles_get(swap->view->host.tiles, &fetch->request);
    fetch->request.reader = NULL;
    if (tile)
        keep(fetch, tile);
    swap->missing -= tile != NULL;
}

static void run(karstd_swap *swap, bool in_round)
{
    karstd_view *view = swap->view;
    withdraw(swap);
    swap->state = in_round ? KARSTD_IN_ROUND : KARSTD_RUNNING;
    swap->run_at = uv_now(view->host.loop);
    swap->retired_before = karstd_versions_retired(&view->world->versions);
    if (swap->count > UNTIMED_FETCHES) {
        view->asking = swap;
        karstd_reader_start(&view->world->versions, &view->reader);
        return;
    }
    while (swap->asked < swap->count)
        ask_next(swap, NULL);
}

bool karstd_swaps_ask(karstd_view *view, uint64_t turn_end)
{
    karstd_swap *swap = view->asking;
    if (!swap)
        return true;
    while (swap->asked < swap->count) {
        ask_next(swap, &view->reader);
        if (swap->asked % UNTIMED_FETCHES == 0 && uv_hrtime() >= turn_end)
            return false;
    }
    stop_asking(view);
    return true;
}

/* The boxes that reach the tile are moved to the front, and its children look at no other. */
static void list_reached(karstd_view *view, const karstd_tree_node *node, karst_tile_key key,
                         karstd_changed_box *boxes, size_t count,
                         karst_buffer *keys) /* NOLINT(misc-no-recursion): as deep as the LODs. */
{
    size_t reaching = 0;
    for (size_t i = 0; i < count && (node->children || (node->shown && reaching == 0)); i++) {
        if (!karstd_box_reaches(&boxes[i], key))
            continue;
        karstd_changed_box box = boxes[i];
        boxes[i] = boxes[reaching];
        boxes[reaching++] = box;
    }
    if (reaching > 0 && node->shown)
        karstd_tree_note(&view->tree, keys, &key, sizeof key);
    for (int child = 0; reaching > 0 && node->children && child < 8; child++)
        list_reached(view, &node->children[child], karstd_child_key(key, child), boxes, reaching,
                     keys);
}

static void use_blocks(const karstd_view *view, karst_tile_key key)
{
    karstd_blocks_use_tile(view->world->blocks, key, key.lod, 0);
    if (key.lod < view->prop_lods)
        karstd_blocks_use_tile(view->world->blocks, key, 0, 0);
}

static void mark_shown(const karstd_view *view, const karstd_tree_node *node,
                       karst_tile_key key) /* NOLINT(misc-no-recursion): as deep as the LODs. */
{
    if (node->shown)
        use_blocks(view, key);
    for (int child = 0; node->children && child < 8; child++)
        mark_shown(view, &node->children[child], karstd_child_key(key, child));
}

void karstd_swaps_mark_shown(const karstd_view *view)
{
    for (size_t i = 0; i < view->tree.root_count; i++)
        mark_shown(view, &view->tree.roots[i].node, view->tree.roots[i].key);
    KARSTD_EACH (karstd_swap, swap, &view->swaps, link) {
        for (uint32_t i = 0; i < swap->count; i++)
            use_blocks(view, swap->fetches[i].request.key);
    }
}

static void start_round(karstd_view *view)
{
    view->round = view->later;
    view->later = (karstd_unseen_edits){0};
    view->round_head = view->known_head;
    view->in_round = true;
    for (karstd_link *link = view->swaps.next; link != &view->swaps; link = link->next) {
        karstd_swap *swap = KARSTD_OWNER(link, karstd_swap, link);
        if (karstd_unseen_reach(&view->round, swap->step.key))
            run(swap, true);
    }
    karst_buffer boxes = {0}, keys = {0};
    view->tree.lacks_memory |= !karstd_unseen_list(&view->round, &boxes);
    for (size_t i = 0; i < view->tree.root_count; i++)
        list_reached(view, &view->tree.roots[i].node, view->tree.roots[i].key, (void *)boxes.bytes,
                     boxes.size / sizeof(karstd_changed_box), &keys);
    karst_buffer_free(&boxes);
    uint32_t count = (uint32_t)(keys.size / sizeof(karst_tile_key));
    karstd_step step = {.kind = KARSTD_REFRESH};
    karstd_swap *refresh = count ? add_swap(view, step, (const void *)keys.bytes, count) : NULL;
    if (refresh)
        run(refresh, true);
    karst_buffer_free(&keys);
}

bool karstd_round_is_finished(const karstd_view *view)
{
    for (const karstd_link *link = view->swaps.next; link != &view->swaps; link = link->next) {
        const karstd_swap *swap = KARSTD_OWNER(link, karstd_swap, link);
        if (swap->state == KARSTD_IN_ROUND && swap->missing > 0)
            return false;
    }
    return view->in_round;
}

static void add_step(karstd_view *view, karstd_step step)
{
    karst_tile_key keys[8] = {step.key};
    uint32_t count = step.kind != KARSTD_SPLIT;
    for (int child = 0; step.kind == KARSTD_SPLIT && child < 8; child++) {
        keys[count] = karstd_child_key(step.key, child);
        count +=
            karst_lod_rules_judge(&view->rules, keys[count], false, false, &KARST_NEAR_ALL).wish !=
            KARST_OUT_OF_REACH;
    }
    karstd_tree_node *node = karstd_tree_find(&view->tree, step.key);
    if (node && add_swap(view, step, keys, count))
        node->busy = true;
}

void karstd_swaps_start(karstd_view *view)
{
    uint32_t limit = view->host.env->settings.tiles_at_once;
    if (limit > SCARCE_FETCHES && !karstd_quota_has_room(view->host.quota))
        limit = SCARCE_FETCHES;
    /* Ground underfoot has room of its own, so that it waits behind nothing. */
    for (const karstd_step *step; (step = karstd_view_next_step(view)) &&
                                  view->fetch_count < limit * (step->underfoot ? 2 : 1);) {
        add_step(view, *step);
        karstd_view_pop_step(view);
    }
    if (!view->in_round && (karstd_unseen_has_changes(&view->later) ||
                            view->known_head.revision > view->shown_head.revision))
        start_round(view);
    for (karstd_link *link = view->swaps.next; link != &view->swaps; link = link->next) {
        karstd_swap *swap = KARSTD_OWNER(link, karstd_swap, link);
        if (swap->state == KARSTD_DEFERRED && !karstd_unseen_reach(&view->round, swap->step.key) &&
            !karstd_unseen_reach(&view->later, swap->step.key))
            run(swap, false);
    }
}

static karst_status review(const karstd_swap *swap, karst_problem *problem)
{
    const karstd_view *view = swap->view;
    karstd_versions *versions = &view->world->versions;
    uint64_t seconds = (uv_now(view->host.loop) - swap->run_at) / 1000;
    if (swap->state == KARSTD_DEFERRED || swap->missing == 0 || seconds < SHORT_WAIT_SECONDS)
        return KARST_OK;
    if (seconds >= LONG_WAIT_SECONDS && karstd_edit_cache_is_overfull(versions->cache))
        return karst_fail(problem, KARST_ERR_LIMIT,
                          "the workers are over %d s behind, and this view's revision does not fit "
                          "in memory (edit_cache_mb)",
                          LONG_WAIT_SECONDS);
    return karstd_quota_check_pinned(
        view->host.quota, karstd_versions_retired(versions) - swap->retired_before, problem);
}

/* The tiles are given up at once, since a client that does not read is never told. */
void karstd_swaps_review(karstd_view *view)
{
    bool has_failed = false;
    KARSTD_EACH (karstd_swap, swap, &view->swaps, link)
        has_failed = has_failed || review(swap, &view->failure) != KARST_OK;
    if (!has_failed)
        return;
    for (karstd_link *link; (link = karstd_list_pop(&view->swaps));)
        karstd_swap_free(KARSTD_OWNER(link, karstd_swap, link));
    view->host.wake(view->host.context);
}
