/* This file chooses the steps that a view needs, and their order. */
#include "base/process.h"
#include "runtime/views/view.h"

#define DETAIL_STEP 0.85
#define DETAIL_LEAST 0.01
/* So merges come after what is on screen, and before most that is not. */
#define MERGE_WEIGHT 0.002F

enum {
    MESH_BYTES_PER_BYTE = 12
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

static void visit(karstd_view *view, karstd_tree_node *node, karst_tile_key key,
                  karst_near nearby) /* NOLINT(misc-no-recursion) */
{
    karst_verdict verdict =
        karst_lod_rules_judge(&view->rules, key, node->shown, node->children != NULL, &nearby);
    karstd_step step = {key, verdict.weight, KARSTD_FILL, verdict.underfoot};
    bool finer = verdict.wish == KARST_TOO_COARSE;
    if (verdict.wish == KARST_OUT_OF_REACH || (!finer && node->children && !shows_any(node)))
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
        for (int child = 0; child < 8; child++)
            visit(view, &node->children[child], karstd_child_key(key, child), nearby);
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
    for (int child = 0; node && node->children && child < 8; child++) {
        karst_tile_key under = karstd_child_key(key, child);
        /* A batch cannot drop what it adds, so that is left to the next selection. */
        if (karst_lod_rules_judge(&view->rules, under, true, false, &KARST_NEAR_ALL).wish !=
            KARST_OUT_OF_REACH)
            visit(view, &node->children[child], under, KARST_NEAR_ALL);
        else
            view->needs_selection |= node->children[child].shown;
    }
}

static void plant_roots(karstd_view *view)
{
    karstd_tree_prune(&view->tree);
    for (uint32_t i = 0; i < (view->rules.has_camera ? 1 : view->rules.box_count); i++) {
        karst_tile_key low, high, key;
        karst_lod_rules_roots(&view->rules, i, &low, &high);
        for (key = low; key.z <= high.z; key.z++)
            for (key.y = low.y; key.y <= high.y; key.y++)
                for (key.x = low.x; key.x <= high.x; key.x++)
                    karstd_tree_reach(&view->tree, key);
    }
}

static void select_all(karstd_view *view)
{
    uint64_t start = uv_hrtime();
    view->needs_selection = false;
    view->steps.size = 0;
    for (karstd_link *link = view->swaps.next; link != &view->swaps; link = link->next) {
        karstd_swap *swap = KARSTD_OWNER(link, karstd_swap, link);
        swap->wanted = swap->step.kind == KARSTD_REFRESH;
    }
    plant_roots(view);
    for (size_t i = 0; i < view->tree.root_count; i++)
        visit(view, &view->tree.roots[i].node, view->tree.roots[i].key, KARST_NEAR_ALL);
    for (karstd_link *link = view->swaps.next, *next; link != &view->swaps; link = next) {
        next = link->next;
        if (!KARSTD_OWNER(link, karstd_swap, link)->wanted)
            karstd_swap_free(KARSTD_OWNER(link, karstd_swap, link));
    }
    view->selections++;
    view->selection_nanoseconds +=
        karstd_time_stage(&view->host.env->metrics, KARSTD_STAGE_SELECT, start) - start;
}

/* While the view is over its budget, only merges go on. When none is left, the detail is lowered so
 * that there are more. */
bool karstd_view_select(karstd_view *view, uint64_t turn_end)
{
    for (int passes = 0; !view->tree.lacks_memory; passes++) {
        bool must_shed = karstd_view_is_over_budget(view);
        bool is_settled = must_shed == view->is_shedding && !view->needs_selection;
        bool is_stuck = is_settled && must_shed && view->steps.size == 0 && view->swap_count == 0;
        if (is_settled && !is_stuck)
            break;
        if (is_stuck)
            view->rules.detail *= DETAIL_STEP;
        view->needs_selection = true;
        if (passes > 0 && uv_hrtime() >= turn_end)
            return false;
        view->is_shedding = must_shed;
        select_all(view);
    }
    return true;
}

void karstd_view_relax(karstd_view *view)
{
    if (view->rules.detail < 1 && view->told_complete &&
        load_of(view) < DETAIL_STEP * DETAIL_STEP * DETAIL_STEP)
        view->rules.detail =
            view->rules.detail < DETAIL_STEP ? view->rules.detail / DETAIL_STEP : 1;
}

static bool report(const karstd_view *view, const karstd_tree_node *node, karst_tile_key key,
                   karst_near nearby, karst_buffer *tiles) /* NOLINT(misc-no-recursion) */
{
    static const Karst__V1__TileReason reasons[] = {
        [KARST_OUT_OF_REACH] = KARST__V1__TILE_REASON__REASON_UNSELECTED,
        [KARST_FINE] = KARST__V1__TILE_REASON__REASON_SHOWN,
        [KARST_HELD_BACK] = KARST__V1__TILE_REASON__REASON_BUDGET,
        [KARST_HIDDEN] = KARST__V1__TILE_REASON__REASON_HIDDEN,
        [KARST_TOO_COARSE] = KARST__V1__TILE_REASON__REASON_WAITING};
    karst_verdict verdict =
        karst_lod_rules_judge(&view->rules, key, node->shown, node->children != NULL, &nearby);
    for (int child = 0; node->children && child < 8; child++) {
        if (!report(view, &node->children[child], karstd_child_key(key, child), nearby, tiles))
            return false;
    }
    bool is_empty = !node->shown && verdict.wish != KARST_OUT_OF_REACH;
    int32_t entry[5] = {key.lod, key.x, key.y, key.z,
                        (int32_t)reasons[is_empty ? KARST_TOO_COARSE : verdict.wish]};
    return node->children || karst_buffer_append(tiles, entry, sizeof entry);
}

bool karstd_view_report(const karstd_view *view, karst_buffer *tiles)
{
    for (size_t i = 0; i < view->tree.root_count; i++) {
        if (!report(view, &view->tree.roots[i].node, view->tree.roots[i].key, KARST_NEAR_ALL,
                    tiles))
            return false;
    }
    return true;
}
