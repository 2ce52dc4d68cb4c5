/* This file chooses the steps that a view needs, and their order. */
#include "base/process.h"
#include "runtime/views/view.h"

#define DETAIL_STEP 0.85
#define DETAIL_LEAST 0.01
/* So merges come after what is on screen, and before most that is not. */
#define MERGE_WEIGHT 0.002F

enum {
    MESH_BYTES_PER_BYTE = 12,
    UNTIMED_TILES = 512, /* The clock is read after looking at this many, or clearing them. */
    PLANTING_TILES = 64  /* Adding an anchor's roots takes about as long as looking at these. */
};

static bool goes_before(const karstd_step *a, const karstd_step *b)
{
    return a->underfoot != b->underfoot ? a->underfoot : a->weight > b->weight;
}

static void push_step(karstd_view *view, karstd_step step)
{
    size_t at = view->steps.size / sizeof step;
    if (!karstd_tree_note(&view->tree, &view->steps, &step, sizeof step))
        return;
    karstd_step *heap = (void *)view->steps.bytes;
    for (; at > 0 && goes_before(&step, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    heap[at] = step;
}

const karstd_step *karstd_view_next_step(const karstd_view *view)
{
    return view->steps.size ? (const void *)view->steps.bytes : NULL;
}

void karstd_view_pop_step(karstd_view *view)
{
    karstd_step *heap = (void *)view->steps.bytes;
    view->steps.size -= sizeof *heap;
    size_t count = view->steps.size / sizeof *heap, at = 0;
    for (size_t child = 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && goes_before(&heap[child + 1], &heap[child]);
        if (!goes_before(&heap[child], &heap[count]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = heap[count];
    if (count == 0)
        karst_buffer_free(&view->steps);
}

/* Returns the share that is used of the client's budget or of view_tiles, whichever is greater. */
static double load_of(const karstd_view *view)
{
    if (!view->rules.has_camera)
        return 0;
    double tiles = (double)view->tree.leaves / view->host.env->settings.view_tiles;
    uint64_t budget = view->rules.camera.budget_bytes;
    double bytes = budget ? (double)view->tree.size * MESH_BYTES_PER_BYTE / (double)budget : 0;
    return tiles > bytes ? tiles : bytes;
}

bool karstd_view_is_over_budget(const karstd_view *view)
{
    return load_of(view) > 1 && view->rules.detail > DETAIL_LEAST;
}

static void want(karstd_view *view, const karstd_tree_node *node, karstd_step step)
{
    if (view->is_shedding && step.kind != KARSTD_MERGE && !step.underfoot)
        return;
    for (karstd_link *link = view->swaps.next; node->busy && link != &view->swaps;
         link = link->next) {
        karstd_swap *swap = KARSTD_OWNER(link, karstd_swap, link);
        if (swap->step.kind == step.kind &&
            memcmp(&swap->step.key, &step.key, sizeof step.key) == 0 &&
            swap->step.underfoot >= step.underfoot) {
            swap->wanted = true;
            return;
        }
    }
    push_step(view, step);
}

static bool
shows_any(const karstd_tree_node *node) /* NOLINT(misc-no-recursion): as deep as the LODs. */
{
    for (int child = 0; node->children && child < 8; child++) {
        if (shows_any(&node->children[child]))
            return true;
    }
    return node->shown;
}

/* Has the walk go on with a split tile's children, but for those under which nothing is needed. */
static void enter(const karstd_view *view, karstd_walk *walk, const karstd_walk_place *at)
{
    const karstd_tree_node *children = at->node->children;
    uint8_t shown = 0, split = 0, full = 0;
    for (int child = 8; child-- > 0;) {
        shown = (uint8_t)(2 * shown + children[child].shown);
        split = (uint8_t)(2 * split + (children[child].children != NULL));
        full = (uint8_t)(2 * full + children[child].shows_children);
    }
    at->node->shows_children = shown == UINT8_MAX;
    karst_settled settled =
        karst_lod_rules_settled(&view->rules, at->key, shown, split, &at->nearby);
    uint8_t left = (uint8_t) ~((settled.stay & ~split) | (settled.split_once & full));
    /* Between two moves the tree has mostly left the processor's caches. */
    for (unsigned rest = left & split; rest; rest &= rest - 1)
        for (int child = 0; child < 8; child += 2)
            __builtin_prefetch(&children[__builtin_ctz(rest)].children[child].size);
    karstd_walk_enter(walk, *at, left, settled.stay);
}

/* Queues the step that a tile needs, or else has the walk go on with its children. */
static void visit(karstd_view *view, karstd_walk *walk, karstd_walk_place at)
{
    if (at.is_settled) {
        enter(view, walk, &at);
        return;
    }
    karstd_tree_node *node = at.node;
    karst_tile_key key = at.key;
    karst_verdict verdict =
        karst_lod_rules_judge(&view->rules, key, node->shown, node->children != NULL, &at.nearby);
    karstd_step step = {key, verdict.weight, KARSTD_FILL, verdict.underfoot};
    bool finer = verdict.wish == KARST_TOO_COARSE;
    if (verdict.wish == KARST_OCCLUDED && view->is_unsurveyed)
        return;
    if (verdict.wish == KARST_OUT_OF_REACH ? node->children || node->shown
                                           : !finer && node->children && !shows_any(node))
        karstd_tree_clear(&view->tree, node, key);
    if (verdict.wish == KARST_OUT_OF_REACH || (node->shown && !finer))
        return;
    /* A view that asks for far too much is not laid out whole before its detail is lowered. */
    bool is_bloated = view->rules.has_camera &&
                      view->tree.leaves > 2 * view->host.env->settings.view_tiles &&
                      !verdict.underfoot;
    if (finer && !node->shown && !node->children && !is_bloated)
        karstd_tree_split(&view->tree, node, key);
    if (finer && node->children) {
        enter(view, walk, &at);
        return;
    }
    if (node->shown)
        step.kind = KARSTD_SPLIT;
    else if (node->children)
        step = (karstd_step){key, MERGE_WEIGHT, KARSTD_MERGE};
    want(view, node, step);
}

void karstd_view_select_under(karstd_view *view, karst_tile_key key)
{
    karstd_tree_node *node = karstd_tree_find(&view->tree, key);
    karstd_walk walk = {0};
    for (int child = 0; node && node->children && child < 8; child++) {
        karst_tile_key under = karstd_child_key(key, child);
        /* A batch cannot drop what it adds, so that is left to the next selection. */
        if (karst_lod_rules_judge(&view->rules, under, true, false, &KARST_NEAR_ALL).wish ==
            KARST_OUT_OF_REACH) {
            view->needs_selection |= node->children[child].shown;
            continue;
        }
        visit(view, &walk, (karstd_walk_place){&node->children[child], under, KARST_NEAR_ALL});
        while (walk.depth > 0)
            visit(view, &walk, karstd_walk_next(&walk));
    }
}

/* ---- Selections ---- */

static void plant_roots(karstd_view *view, uint32_t anchor)
{
    karst_tile_key low, high, key;
    karst_lod_rules_roots(&view->rules, anchor, &low, &high);
    for (key = low; key.z <= high.z; key.z++)
        for (key.y = low.y; key.y <= high.y; key.y++)
            for (key.x = low.x; key.x <= high.x; key.x++)
                karstd_tree_reach(&view->tree, key);
}

/* While the view is over its budget, only merges go on. When none is left, the detail is lowered so
 * that there are more. Returns false if no selection is due. */
static bool start_selection(karstd_view *view)
{
    karstd_occlusion_take_news(view);
    bool must_shed = karstd_view_is_over_budget(view);
    bool is_settled = must_shed == view->is_shedding && !view->needs_selection;
    bool is_stuck = is_settled && must_shed && view->steps.size == 0 && view->swap_count == 0 &&
                    !view->is_unsurveyed;
    if (view->tree.lacks_memory || (is_settled && !is_stuck))
        return false;
    if (is_stuck)
        view->rules.detail *= DETAIL_STEP;
    view->is_shedding = must_shed;
    view->needs_selection = false;
    view->steps.size = 0;
    KARSTD_EACH (karstd_swap, swap, &view->swaps, link)
        swap->wanted = swap->step.kind == KARSTD_REFRESH;
    karstd_tree_prune(&view->tree);
    view->selection = (karstd_selection){.is_under_way = true};
    return true;
}

/* Does the next small piece of a selection. Returns about how many tiles it has dealt with, or 0 if
 * none was left. */
static uint32_t select_next(karstd_view *view)
{
    karstd_selection *selection = &view->selection;
    uint32_t leaves = view->tree.leaves;
    if (selection->walk.depth > 0) {
        visit(view, &selection->walk, karstd_walk_next(&selection->walk));
    } else if (selection->planted < (view->rules.has_camera ? 1 : view->rules.box_count)) {
        plant_roots(view, selection->planted++);
        return PLANTING_TILES;
    } else if (selection->next_root < view->tree.root_count) {
        visit(view, &selection->walk, karstd_walk_root(&view->tree.roots[selection->next_root++]));
    } else {
        return 0;
    }
    return 1 + (leaves > view->tree.leaves ? leaves - view->tree.leaves : 0);
}

/* Returns false if the turn ends first. */
static bool finish_selection(karstd_view *view, uint64_t turn_end)
{
    karstd_selection *selection = &view->selection;
    uint64_t start = uv_hrtime();
    for (uint32_t untimed = 0, tiles; (tiles = select_next(view)) > 0;) {
        untimed += tiles;
        if (untimed < UNTIMED_TILES)
            continue;
        untimed = 0;
        uint64_t now = uv_hrtime();
        if (now >= turn_end) {
            selection->nanoseconds += now - start;
            return false;
        }
    }
    KARSTD_EACH (karstd_swap, swap, &view->swaps, link) {
        if (!swap->wanted)
            karstd_swap_free(swap);
    }
    selection->is_under_way = false;
    view->selections++;
    start -= selection->nanoseconds; /* So the slices count as one. */
    view->selection_nanoseconds +=
        karstd_time_stage(&view->host.env->metrics, KARSTD_STAGE_SELECT, start) - start;
    return true;
}

bool karstd_view_select(karstd_view *view, uint64_t turn_end)
{
    while (view->selection.is_under_way || start_selection(view)) {
        if (!finish_selection(view, turn_end))
            return false;
    }
    return true;
}

/* ---- Moves ---- */

/* Gives back detail that the budget has room for again. */
static void relax(karstd_view *view)
{
    if (view->rules.detail < 1 && view->told_complete &&
        load_of(view) < DETAIL_STEP * DETAIL_STEP * DETAIL_STEP)
        view->rules.detail =
            view->rules.detail < DETAIL_STEP ? view->rules.detail / DETAIL_STEP : 1;
}

static void note_move(karstd_view *view, uint64_t focus, bool has_moved)
{
    if (has_moved) {
        relax(view);
        karstd_occlusion_note_move(view);
    }
    view->needs_selection |= has_moved;
    view->focus = focus;
}

karst_status karstd_view_move(karstd_view *view, uint64_t focus, const Karst__V1__Camera *camera,
                              const Karst__V1__Anchors *anchors, karst_problem *problem)
{
    bool has_moved = true, must_wait = view->selection.is_under_way || view->report || view->move;
    karstd_move move = view->move ? *view->move : (karstd_move){0};
    karst_lod_rules *rules = must_wait ? &move.rules : &view->rules;
    karst_status status =
        camera
            ? karst_lod_rules_aim(rules, camera, view->world->terrain->plan, &has_moved, problem)
            : karst_lod_rules_anchor(rules, anchors, view->host.env->settings.view_tiles, problem);
    if (status != KARST_OK)
        return status;
    if (!must_wait) {
        note_move(view, focus, has_moved);
        return KARST_OK;
    }
    if (!view->move)
        view->move = karstd_alloc(sizeof *view->move);
    *view->move = (karstd_move){focus, camera ? *camera : move.camera, move.rules};
    return KARST_OK;
}

bool karstd_view_make_waiting_move(karstd_view *view)
{
    if (!view->move)
        return false;
    karstd_move move = *view->move;
    free(view->move);
    view->move = NULL;
    if (move.rules.has_camera) {
        /* The view's own rules are aimed, since they know its detail and the holes that it sees. */
        karstd_view_move(view, move.focus, &move.camera, NULL, &view->failure);
        karst_lod_rules_free(&move.rules);
    } else {
        karst_lod_rules_free(&view->rules);
        view->rules = move.rules;
        note_move(view, move.focus, true);
    }
    return true;
}
