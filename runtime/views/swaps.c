/* This file fetches the tiles of swaps and rounds. */
#include "base/process.h"
#include "runtime/views/view.h"

enum {
    URGENT_ROUND_MAX = 128, /* A round of more tiles takes its turn with other clients' views. */
    LONG_WAIT_SECONDS = 5
};

static void deliver(karstd_tile_request *request, karstd_tile *tile, karst_status status)
{
    karstd_fetch *fetch = KARSTD_OWNER(request, karstd_fetch, request);
    karstd_view *view = fetch->swap->view;
    if (tile)
        fetch->tile = karstd_tile_retain(tile);
    else
        karstd_explain_missing_tile(view->world, status, &view->failure);
    if (--fetch->swap->missing == 0 || !tile)
        view->host.wake(view->host.context);
}

static void withdraw(karstd_swap *swap)
{
    for (karstd_fetch *fetch = swap->fetches; fetch < swap->fetches + swap->count; fetch++) {
        karstd_tiles_withdraw(swap->view->host.tiles, &fetch->request);
        karstd_tile_release(fetch->tile);
        fetch->tile = NULL;
    }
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
    free(swap);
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
                                           .form = {KARST_PRODUCT_PACKED},
                                           .pinned = true,
                                           .deliver = deliver},
                                          swap};
    karstd_list_append(&view->swaps, &swap->link);
    view->swap_count++;
    view->fetch_count += count;
    return swap;
}

static void run(karstd_swap *swap, bool in_round)
{
    withdraw(swap);
    swap->state = in_round ? KARSTD_IN_ROUND : KARSTD_RUNNING;
    swap->run_at = uv_now(swap->view->host.loop);
    bool urgent = swap->step.underfoot || (in_round && swap->count <= URGENT_ROUND_MAX);
    for (karstd_fetch *fetch = swap->fetches; fetch < swap->fetches + swap->count; fetch++) {
        fetch->request.want.priority = urgent ? KARSTD_URGENT : KARSTD_NORMAL;
        karstd_tile *tile = karstd_tiles_get(swap->view->host.tiles, &fetch->request);
        fetch->tile = tile ? karstd_tile_retain(tile) : NULL;
        swap->missing -= tile != NULL;
    }
}

/* An edit that reaches a tile's descendant reaches the tile too. */
static bool reaches(const karstd_unseen_edits *edits, karst_tile_key key)
{
    for (uint32_t i = 0; i < edits->box_count; i++) {
        karst_tile_key low, high;
        karst_tiles_reached(&edits->boxes[i].region, key.lod, &low, &high);
        if (key.lod >= edits->boxes[i].finest_lod && key.x >= low.x && key.x <= high.x &&
            key.y >= low.y && key.y <= high.y && key.z >= low.z && key.z <= high.z)
            return true;
    }
    return false;
}

static void list_reached(karstd_view *view, const karstd_tree_node *node, karst_tile_key key,
                         karst_buffer *keys) /* NOLINT(misc-no-recursion): as deep as the LODs. */
{
    if ((!node->shown && !node->children) || !reaches(&view->round, key))
        return;
    if (node->shown)
        karstd_tree_note(&view->tree, keys, &key, sizeof key);
    for (int child = 0; node->children && child < 8; child++)
        list_reached(view, &node->children[child], karstd_child_key(key, child), keys);
}

static void mark_shown(karstd_blocks *blocks, const karstd_tree_node *node,
                       karst_tile_key key) /* NOLINT(misc-no-recursion): as deep as the LODs. */
{
    if (node->shown)
        karstd_blocks_use_tile(blocks, key, 0);
    for (int child = 0; node->children && child < 8; child++)
        mark_shown(blocks, &node->children[child], karstd_child_key(key, child));
}

void karstd_swaps_mark_shown(const karstd_view *view)
{
    karstd_blocks *blocks = view->world->blocks;
    for (size_t i = 0; i < view->tree.root_count; i++)
        mark_shown(blocks, &view->tree.roots[i].node, view->tree.roots[i].key);
    KARSTD_EACH (karstd_swap, swap, &view->swaps, link) {
        for (uint32_t i = 0; i < swap->count; i++)
            karstd_blocks_use_tile(blocks, swap->fetches[i].request.key, 0);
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
        if (reaches(&view->round, swap->step.key))
            run(swap, true);
    }
    karst_buffer keys = {0};
    for (size_t i = 0; i < view->tree.root_count; i++)
        list_reached(view, &view->tree.roots[i].node, view->tree.roots[i].key, &keys);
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
    /* Ground underfoot has room of its own, so that it waits behind nothing. */
    for (const karstd_step *step; (step = karstd_view_next_step(view)) &&
                                  view->fetch_count < limit * (step->underfoot ? 2 : 1);) {
        add_step(view, *step);
        karstd_view_pop_step(view);
    }
    if (!view->in_round &&
        (view->later.box_count > 0 || view->known_head.revision > view->shown_head.revision))
        start_round(view);
    for (karstd_link *link = view->swaps.next; link != &view->swaps; link = link->next) {
        karstd_swap *swap = KARSTD_OWNER(link, karstd_swap, link);
        if (swap->state == KARSTD_DEFERRED && !reaches(&view->round, swap->step.key) &&
            !reaches(&view->later, swap->step.key))
            run(swap, false);
    }
}

void karstd_swaps_review(karstd_view *view)
{

    for (const karstd_link *link = view->swaps.next; link != &view->swaps; link = link->next) {
        const karstd_swap *swap = KARSTD_OWNER(link, karstd_swap, link);
        if (swap->state == KARSTD_DEFERRED || swap->missing == 0 ||
            uv_now(view->host.loop) - swap->run_at < LONG_WAIT_SECONDS * UINT64_C(1000))
            continue;
        if (!karstd_edit_cache_is_overfull(view->world->versions.cache))
            return;
        karst_fail(&view->failure, KARST_ERR_LIMIT,
                   "the workers are over %d s behind, and this view's revision does not fit in "
                   "memory (edit_cache_mb)",
                   LONG_WAIT_SECONDS);
        view->host.wake(view->host.context);
        return;
    }
}
