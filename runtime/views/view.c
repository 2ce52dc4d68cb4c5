/* This file starts and ends a view, and turns its finished swaps into batches. */
#include "runtime/views/view.h"

#include "base/numbers.h"
#include "base/process.h"

enum {
    EDITS_TAG = 5,  /* This is the field of the records in Batch. */
    ENTRY_BYTES = 8 /* A drop or a skirt takes about this many bytes. */
};

karstd_view *karstd_view_new(const karstd_view_host *host, karstd_world *world)
{
    karstd_view *view = calloc(1, sizeof *view);
    if (!view)
        return NULL;
    view->host = *host;
    view->world = world;

    view->shown_head = view->known_head = world->head;
    view->needs_selection = true;
    karstd_link_init(&view->swaps);
    karstd_link_init(&view->reporters);
    karstd_link_init(&view->later_reporters);
    karstd_count(&host->env->metrics, KARSTD_VIEWS, 1);
    return view;
}

void karstd_view_free(karstd_view *view)
{
    for (karstd_link *link; (link = karstd_list_pop(&view->swaps));)
        karstd_swap_free(KARSTD_OWNER(link, karstd_swap, link));
    karst_problem refusal = view->failure;
    if (refusal.status == KARST_OK)
        karst_fail(&refusal, KARST_ERR_CANCELLED, "the view ended before its report was made");
    for (karstd_link *link; (link = karstd_list_pop(&view->reporters)) ||
                            (link = karstd_list_pop(&view->later_reporters));)
        view->host.refuse_report(link, &refusal);
    karstd_view_drop_report(view);
    karstd_occlusion_stop(view);
    karstd_count(&view->host.env->metrics, KARSTD_VIEWS, -1);
    karstd_unseen_free(&view->round);
    karstd_unseen_free(&view->later);
    karstd_tree_free(&view->tree);
    karst_lod_rules_free(&view->rules);
    if (view->move)
        karst_lod_rules_free(&view->move->rules);
    free(view->move);
    karst_buffer_free(&view->steps);
    free(view);
}

static bool
shows_unseen_change(const karstd_view *view, const karstd_tree_node *node,
                    karst_tile_key key) /* NOLINT(misc-no-recursion): as deep as the LODs. */
{
    if (!(node->shown || node->children) || !karstd_unseen_reach(&view->later, key))
        return false;
    for (int child = 0; node->children && child < 8; child++) {
        if (shows_unseen_change(view, &node->children[child], karstd_child_key(key, child)))
            return true;
    }
    return node->shown;
}

/* Tells whether the edits that wait are nothing to a view. It has no tile on its way and no event
 * to send, and they reach none of its tiles. */
static bool is_untouched(const karstd_view *view)
{
    bool any = view->in_round || view->is_unchecked || view->swap_count > 0 ||
               karstd_records_count(&view->later.events) > 0 || karstd_occlusion_is_busy(view);
    for (size_t i = 0; !any && i < view->tree.root_count; i++)
        any = shows_unseen_change(view, &view->tree.roots[i].node, view->tree.roots[i].key);
    return !any;
}

void karstd_view_note_edits(karstd_view *view, const karstd_news *news)
{
    /* Changes that wait already have been looked at, and a look at many would take long. */
    bool was_current = !karstd_unseen_has_changes(&view->later);
    for (size_t i = 0; i < news->box_count; i++) {
        karstd_unseen_add_box(&view->later, news->boxes[i]);
        karstd_occlusion_note_change(view, &news->boxes[i].region);
    }
    for (size_t i = 0; i < news->record_count; i++) {
        karstd_record *record = news->records[i];
        if (!record->has_changed)
            continue;
        karstd_unseen_add_edit(&view->later, record);
        karstd_occlusion_note_change(view, &record->changed);
        if (view->event_radius > 0 &&
            (karst_lod_rules_is_near(&view->rules, &record->changed, view->event_radius) ||
             (view->move &&
              karst_lod_rules_is_near(&view->move->rules, &record->changed, view->event_radius))))
            karstd_unseen_add_event(&view->later, record);
    }
    view->known_head = view->world->head;
    /* Most edits of a large world are far from most views, which then need no turn. */
    if (was_current && view->later.stroke_count == 0 && is_untouched(view)) {
        karstd_unseen_free(&view->later);
        view->shown_head = view->known_head;
        return;
    }
    view->host.wake(view->host.context);
}

karst_status karstd_view_resume(karstd_view *view, const Karst__V1__HeldTiles *held,
                                karst_problem *problem)
{
    size_t count = held->n_hashes;
    uint32_t limit = 3 * view->host.env->settings.view_tiles;
    if (held->n_keys != 4 * count || held->n_sizes != count || held->skirts.len != count)
        return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                          "the lists of held tiles differ in length");
    for (size_t i = 0; i < count; i++) {
        karst_tile_key key = {held->keys[4 * i], held->keys[4 * i + 1], held->keys[4 * i + 2],
                              held->keys[4 * i + 3]};
        karstd_tree_node *node =
            karst_tile_check(key) == KARST_OK ? karstd_tree_reach(&view->tree, key) : NULL;
        if (view->tree.lacks_memory)
            return karstd_no_memory("the held tiles", problem);
        if (!node || node->shown || node->children)
            return karst_fail(problem, KARST_ERR_BAD_REQUEST,
                              "held tile %zu overlaps another, or is outside the world", i + 1);
        if (view->tree.leaves > limit || view->tree.root_count > 8 * KARST_ANCHORS_MAX)
            return karst_fail(problem, KARST_ERR_TOO_LARGE,
                              "the held tiles are over the limit (view_tiles)");
        karstd_tree_show(&view->tree, node, held->hashes[i], held->sizes[i]);
        node->skirts = held->skirts.data[i];
    }
    view->tree.is_all_reshaped = count > 0;
    const karst_region world = {{-KARST_WORLD_EDGE, -KARST_WORLD_EDGE, -KARST_WORLD_EDGE},
                                {KARST_WORLD_EDGE, KARST_WORLD_EDGE, KARST_WORLD_EDGE}};
    /* A mirror's digest is the server's, which says nothing of predictions. */
    view->is_unchecked =
        count > 0 &&
        (view->world->mirror || held->digest != view->shown_head.digest ||
         held->terrain_id.len != KARST_HASH_SIZE ||
         memcmp(held->terrain_id.data, view->world->terrain->id, KARST_HASH_SIZE) != 0);
    if (view->is_unchecked)
        karstd_unseen_add_box(&view->later, (karstd_changed_box){world});
    return KARST_OK;
}

/* ---- Batches ---- */

/* Changes the tree, and leaves a tile in each fetch that is to be sent. */
static void apply(karstd_view *view, karstd_swap *swap)
{
    karstd_tree *tree = &view->tree;
    karstd_step step = swap->step;
    karstd_tree_node *node = step.kind == KARSTD_REFRESH ? NULL : karstd_tree_find(tree, step.key);
    if (node)
        (step.kind == KARSTD_SPLIT ? karstd_tree_split : karstd_tree_clear)(tree, node, step.key);
    for (karstd_fetch *fetch = swap->fetches; fetch < swap->fetches + swap->count; fetch++) {
        if (!fetch->tile)
            continue;
        const karstd_tile_head *head = &fetch->tile->head;
        karstd_tree_node *leaf = karstd_tree_find(tree, fetch->request.key);
        uint64_t hash = karstd_shown_hash(fetch->tile);
        if (!leaf || (step.kind == KARSTD_REFRESH && (!leaf->shown || leaf->hash == hash))) {
            karstd_fetch_drop(fetch);
            continue;
        }
        karstd_tree_show(tree, leaf, hash, hash ? head->plain_size : 0);
        if (head->state == KARST_TILE_SURFACE &&
            memcmp(head->id.ground, view->world->terrain->id, KARST_HASH_SIZE) != 0)
            view->needs_selection |= karst_lod_rules_note_edited(&view->rules, fetch->request.key);
    }
}

static void send_tiles(karstd_view *view, const karstd_swap *swap, karstd_view_sink *sink)
{
    for (const karstd_fetch *fetch = swap->fetches; fetch < swap->fetches + swap->count; fetch++) {
        karstd_tree_node *leaf =
            fetch->tile ? karstd_tree_find(&view->tree, fetch->request.key) : NULL;
        if (!leaf)
            continue;
        leaf->skirts = leaf->hash && view->rules.has_camera
                           ? karstd_tree_skirts(&view->tree, fetch->request.key)
                           : 0;
        sink->add_tile(sink,
                       &(karstd_view_tile){fetch->request.key, fetch->tile,
                                           view->shown_head.revision, leaf->skirts, !leaf->hash});
    }
}

static void describe_progress(const karstd_view *view, Karst__V1__Batch *batch)
{
    const karstd_step *next = karstd_view_next_step(view);
    batch->ready = !view->is_unchecked && !(next && next->underfoot);
    batch->waiting = (uint32_t)(view->steps.size / sizeof *next) + view->is_unchecked +
                     view->is_shedding + view->needs_selection + karstd_occlusion_is_busy(view);
    for (const karstd_link *link = view->swaps.next; link != &view->swaps; link = link->next) {
        const karstd_swap *swap = KARSTD_OWNER(link, karstd_swap, link);
        batch->ready &= !swap->step.underfoot;
        batch->waiting += swap->step.kind != KARSTD_REFRESH;
    }
}

/* `start` is the sink's size before the batch's tiles. Returns false if there is nothing to
 * tell. */
static bool end_batch(karstd_view *view, const karstd_unseen_edits *shown, size_t start,
                      karstd_view_sink *sink)
{
    const karstd_records *events = &shown->events;
    ProtobufCMessageUnknownField fields[KARSTD_EVENTS_MAX];
    karst_buffer skirts = {0};
    if (view->rules.has_camera)
        karstd_tree_update_skirts(&view->tree, &skirts);
    Karst__V1__Batch batch = {
        {&karst__v1__batch__descriptor, (unsigned)karstd_records_count(events), fields},
        view->shown_head.revision,
        view->shown_head.digest,
        view->tree.drops.size / sizeof(int32_t),
        (void *)view->tree.drops.bytes,
        skirts.size / sizeof(int32_t),
        (void *)skirts.bytes,
        .focus = view->focus,
        .detail = (float)view->rules.detail,
        .missed_edits = shown->missed,
        .missed_after = shown->missed_after};
    size_t bytes = sink->size - start + (batch.n_drops + batch.n_skirts) * ENTRY_BYTES / 4;
    for (unsigned i = 0; i < batch.base.n_unknown_fields; i++) {
        fields[i] =
            karstd_record_field(karstd_records_at(events, i), EDITS_TAG, view->host.protocol);
        view->tree.lacks_memory |= !fields[i].data;
        bytes += fields[i].len;
    }
    describe_progress(view, &batch);
    bool is_news = bytes > 0 || view->told_focus != view->focus ||
                   view->told_ready != batch.ready || view->told_complete != (batch.waiting == 0);
    batch.selections = view->selections;
    batch.selection_nanoseconds = view->selection_nanoseconds;
    batch.bytes = (uint32_t)bytes;
    batch.clamped = view->rules.was_clamped ? &view->rules.camera : NULL;
    if (is_news && !view->tree.lacks_memory)
        sink->end_batch(sink, &batch);
    view->unpaid += bytes;
    view->told_focus = view->focus;
    view->told_ready = batch.ready;
    view->told_complete = batch.waiting == 0;
    karst_buffer_free(&skirts);
    karst_buffer_free(&view->tree.drops);
    return is_news;
}

/* Moves the swaps that can be shown to `finished`, with a refresh last. Those outside a round are
 * limited to about `room` bytes. */
static void take_finished(karstd_view *view, bool ends_round, size_t room, karstd_link *finished)
{
    size_t bytes = 0;
    for (karstd_link *link = view->swaps.next, *next; link != &view->swaps; link = next) {
        const karstd_swap *swap = KARSTD_OWNER(link, karstd_swap, link);
        next = link->next;
        if (swap->state == KARSTD_IN_ROUND ? !ends_round
                                           : swap->state == KARSTD_DEFERRED || swap->missing > 0 ||
                                                 (bytes >= room && !swap->step.underfoot))
            continue;
        for (uint32_t i = 0; i < swap->count; i++)
            bytes += swap->fetches[i].tile ? swap->fetches[i].tile->size : 0;
        karstd_link_remove(link);
        (swap->step.kind == KARSTD_REFRESH ? karstd_list_append : karstd_list_prepend)(finished,
                                                                                       link);
    }
}

/* Returns false if there was nothing to do. */
static bool send_batch(karstd_view *view, karstd_view_sink *sink, size_t room)
{
    karstd_link finished;
    karstd_link_init(&finished);
    karstd_unseen_edits shown = {0};
    bool ends_round = karstd_round_is_finished(view);
    take_finished(view, ends_round, room, &finished);
    bool progressed = ends_round || !karstd_link_alone(&finished);
    if (ends_round) {
        shown = view->round;
        view->round = (karstd_unseen_edits){0};
        view->shown_head = view->round_head;
        view->in_round = view->is_unchecked = false;
    }
    size_t start = sink->size;
    for (karstd_link *link = finished.next; link != &finished; link = link->next)
        apply(view, KARSTD_OWNER(link, karstd_swap, link));
    for (karstd_link *link = finished.next; link != &finished; link = link->next)
        send_tiles(view, KARSTD_OWNER(link, karstd_swap, link), sink);
    for (karstd_link *link; (link = karstd_list_pop(&finished));) {
        karstd_step step = KARSTD_OWNER(link, karstd_swap, link)->step;
        karstd_swap_free(KARSTD_OWNER(link, karstd_swap, link));
        if (step.kind == KARSTD_SPLIT)
            karstd_view_select_under(view, step.key);
    }
    view->needs_selection |= karstd_view_is_over_budget(view) != view->is_shedding;
    progressed |= end_batch(view, &shown, start, sink);
    karstd_unseen_free(&shown);
    return progressed;
}

/* Takes up the move and the reporters that have waited. Returns whether there is more to do. */
static bool take_up_waiting(karstd_view *view)
{
    for (karstd_link *link; (link = karstd_list_pop(&view->later_reporters));)
        karstd_list_append(&view->reporters, link);
    return karstd_view_make_waiting_move(view) || !karstd_link_alone(&view->reporters);
}

/* Returns false if all must wait. */
static bool advance(karstd_view *view, karstd_view_sink *sink, size_t budget, uint64_t turn_end)
{
    /* These run even without credit, so that work for a place that the client has left is dropped,
     * and no revision is kept for long. */
    if ((!view->report && !karstd_view_select(view, turn_end)) ||
        !karstd_view_report(view, sink, turn_end) || !karstd_swaps_ask(view, turn_end))
        return true;
    if (view->unpaid >= view->window)
        return take_up_waiting(view);
    karstd_swaps_start(view);
    karstd_occlusion_start(view);
    if (!karstd_swaps_ask(view, turn_end))
        return true;
    int64_t room =
        karst_lesser((int64_t)(budget - sink->size), (int64_t)(view->window - view->unpaid));
    /* Held tiles that are yet to be checked must not be told as true of this revision. */
    bool has_sent = (!view->is_unchecked || karstd_round_is_finished(view)) &&
                    send_batch(view, sink, (size_t)room);
    return take_up_waiting(view) || has_sent;
}

void karstd_view_fill(karstd_view *view, karstd_view_sink *sink, size_t budget, uint64_t turn_end)
{
    while (view->failure.status == KARST_OK && !view->tree.lacks_memory && sink->size < budget &&
           advance(view, sink, budget, turn_end)) {
        if (uv_hrtime() >= turn_end) {
            view->host.wake(view->host.context);
            break;
        }
    }
    if (view->tree.lacks_memory)
        karstd_no_memory("the view", &view->failure);
}
