/* This file is A* over the floors of cells. Walking is what costs, so a move is only tried once its
 * estimate is the best of all, and one into a cell that has been reached is not tried at all. */
#include "core/query/way.h"

enum {
    CELL_SHIFT = 9,
    CELL = 1 << CELL_SHIFT,
    DIRECTIONS = 8,
    TO_GOAL = DIRECTIONS, /* This move is open to nodes near the goal. */
    GOAL_REACH = 3 * KARST_UNIT,
    MOVE_STRIDES = 8,
    SAME_FLOOR = 3 * KARST_UNIT / 2 /* Stances of a cell that differ by more are two nodes. */
};

static const int8_t HEADINGS[DIRECTIONS][2] = {{1, 0},  {1, 1},   {0, 1},  {-1, 1},
                                               {-1, 0}, {-1, -1}, {0, -1}, {1, -1}};

static int32_t distance_between(const karst_stance *a, const karst_stance *b)
{
    return (int32_t)karst_length(karst_minus(karst_stance_point(a), karst_stance_point(b)));
}

/* ---- Nodes ---- */

static int32_t cell_of(int32_t place)
{
    return (place + CELL / 2) >> CELL_SHIFT;
}

static bool share_cell(const karst_stance *a, const karst_stance *b)
{
    return cell_of(a->x) == cell_of(b->x) && cell_of(a->y) == cell_of(b->y);
}

static int32_t *bucket_of(karst_way_search *search, const karst_stance *stance)
{
    return &search->buckets[(cell_of(stance->x) & 127) + 128 * (cell_of(stance->y) & 127)];
}

static bool is_reached(karst_way_search *search, const karst_stance *stance)
{
    for (int32_t i = *bucket_of(search, stance); i >= 0; i = search->nodes[i].next) {
        const karst_stance *known = &search->nodes[i].stance;
        if (share_cell(known, stance) && karst_abs(known->floor - stance->floor) <= SAME_FLOOR)
            return true;
    }
    return false;
}

/* Its floor is a guess, but for the goal's. */
static karst_stance target_of(const karst_way_search *search, const karst_stance *from, int move)
{
    if (move == TO_GOAL)
        return search->goal;
    return (karst_stance){(cell_of(from->x) + HEADINGS[move][0]) * CELL,
                          (cell_of(from->y) + HEADINGS[move][1]) * CELL, from->floor};
}

static int32_t least_left(const karst_way_search *search, const karst_stance *stance)
{
    return search->way_out
               ? karst_max(search->way_out - distance_between(stance, &search->start), 0)
               : distance_between(stance, &search->goal);
}

/* It gives the node's most promising move and its estimate, or -1. Moves that have become useless
 * are struck off. */
static int best_move(karst_way_search *search, karst_way_node *node, uint32_t *estimate)
{
    int best = -1;
    *estimate = 0;
    if (node->untried >> TO_GOAL & 1)
        return TO_GOAL;
    for (uint32_t rest = node->untried; rest; rest &= rest - 1) {
        int move = karst_lowest_bit(rest);
        karst_stance target = target_of(search, &node->stance, move);
        if (is_reached(search, &target)) {
            node->untried &= (uint16_t) ~(1 << move);
            continue;
        }
        int32_t left = least_left(search, &target);
        uint32_t total = (uint32_t)(node->cost + distance_between(&node->stance, &target) +
                                    (search->is_greedy ? left * 3 / 2 : left));
        if (best < 0 || total < *estimate) {
            best = move;
            *estimate = total;
        }
    }
    return best;
}

/* ---- The heap ---- */

static void open_node(karst_way_search *search, int32_t index)
{
    uint32_t estimate;
    if (best_move(search, &search->nodes[index], &estimate) < 0)
        return;
    uint64_t entry = (uint64_t)estimate << 32 | (uint32_t)index;
    int32_t at = search->open_count++;
    for (; at > 0 && search->open[(at - 1) / 2] > entry; at = (at - 1) / 2)
        search->open[at] = search->open[(at - 1) / 2];
    search->open[at] = entry;
}

static uint64_t take_best(karst_way_search *search)
{
    uint64_t *open = search->open, best = open[0], last = open[--search->open_count];
    int32_t at = 0;
    for (int32_t child = 1; child < search->open_count; at = child, child = 2 * at + 1) {
        child += child + 1 < search->open_count && open[child + 1] < open[child];
        if (open[child] >= last)
            break;
        open[at] = open[child];
    }
    open[at] = last;
    return best;
}

static void add_node(karst_way_search *search, karst_way_node node)
{
    bool is_near = !search->way_out && karst_abs(node.stance.x - search->goal.x) <= GOAL_REACH &&
                   karst_abs(node.stance.y - search->goal.y) <= GOAL_REACH;
    int32_t *bucket = bucket_of(search, &node.stance);
    node.untried = (uint16_t)((1 << (DIRECTIONS + is_near)) - 1);
    node.next = *bucket;
    *bucket = search->count;
    search->nodes[search->count] = node;
    open_node(search, search->count++);
}

/* ---- Moves ---- */

static int heading_to(const karst_stance *from, const karst_stance *to)
{
    static const int8_t by_signs[3][3] = {{5, 6, 7}, {4, -1, 0}, {3, 2, 1}};
    return by_signs[1 + (to->y > from->y) - (to->y < from->y)]
                   [1 + (to->x > from->x) - (to->x < from->x)];
}

/* It walks toward the target, and gives the number of strides up to the last in the target's cell,
 * or all if none is. A stride that is barred is tried half a right angle to each side, so the
 * walker slides along a wall, and into a doorway that is off the cell's middle. */
static int32_t walk_toward(karst_walker *walker, karst_stance at, const karst_stance *target,
                           karst_stance strides[MOVE_STRIDES])
{
    static const int turns[] = {0, 1, DIRECTIONS - 1};
    int32_t count = 0, useful = 0;
    while (count < MOVE_STRIDES && heading_to(&at, target) >= 0) {
        int heading = heading_to(&at, target);
        int64_t left = karst_abs(target->x - at.x) + karst_abs(target->y - at.y);
        bool has_moved = false;
        for (int i = 0; i < 3 && !has_moved; i++) {
            const int8_t *way = HEADINGS[(heading + turns[i]) % DIRECTIONS];
            int32_t x = at.x + way[0] * KARST_WAY_GRID, y = at.y + way[1] * KARST_WAY_GRID;
            /* Sliding beside the target would only circle it. */
            has_moved = (i == 0 || left > KARST_WAY_GRID) && karst_stride(walker, &at, x, y, &at);
        }
        if (!has_moved)
            break;
        strides[count++] = at;
        useful = share_cell(&at, target) ? count : useful;
    }
    return useful ? useful : count;
}

static bool is_goal(const karst_way_search *search, const karst_stance *stance)
{
    if (search->way_out)
        return !stance->unsteady && least_left(search, stance) == 0;
    return stance->x == search->goal.x && stance->y == search->goal.y &&
           karst_abs(stance->floor - search->goal.floor) < KARST_UNIT / 2;
}

static karst_path_outcome try_move(karst_way_search *search, karst_walker *walker, int32_t parent,
                                   int move)
{
    const karst_way_node *from = &search->nodes[parent];
    karst_stance target = target_of(search, &from->stance, move), strides[MOVE_STRIDES];
    int32_t count = walk_toward(walker, from->stance, &target, strides);
    if (count == 0)
        return KARST_WAY_GOES_ON;
    karst_way_node node = {strides[count - 1], from->length, from->cost, parent,
                           .move = (uint8_t)move};
    bool has_arrived = is_goal(search, &node.stance);
    if (!has_arrived && is_reached(search, &node.stance))
        return KARST_WAY_GOES_ON;
    int32_t length = distance_between(&from->stance, &node.stance);
    bool is_wet = false;
    for (int32_t i = 0; search->avoids_water && i < count; i++)
        is_wet |= karst_is_wading(walker, &strides[i]);
    node.length += length;
    node.cost += is_wet ? KARST_WET_COST * length : length;
    if (node.length + least_left(search, &node.stance) > search->length_max) {
        search->was_cut_short = true;
        return KARST_WAY_GOES_ON;
    }
    search->arrival = search->count;
    add_node(search, node);
    return has_arrived ? KARST_PATH_FOUND : KARST_WAY_GOES_ON;
}

/* ---- Searching ---- */

void karst_search_clear(karst_way_search *search)
{
    memset(search->buckets, 0xff, sizeof search->buckets);
    search->count = 0;
}

void karst_search_start(karst_way_search *search)
{
    search->first = search->arrival = search->count;
    search->open_count = 0;
    search->was_cut_short = false;
    if (search->count < KARST_WAY_NODES && !is_reached(search, &search->start))
        add_node(search, (karst_way_node){search->start, .parent = -1});
}

karst_path_outcome karst_search_step(karst_way_search *search, karst_walker *walker)
{
    if (search->count == KARST_WAY_NODES || walker->effort > KARST_WAY_EFFORT_MAX)
        return KARST_PATH_GAVE_UP;
    if (search->open_count == 0)
        return KARST_PATH_NO_WAY;
    uint64_t entry = take_best(search);
    int32_t index = (int32_t)(uint32_t)entry;
    karst_way_node *node = &search->nodes[index];
    if (node->parent < 0 && is_goal(search, &node->stance))
        return KARST_PATH_FOUND;
    uint32_t estimate;
    int move = best_move(search, node, &estimate);
    karst_path_outcome outcome = KARST_WAY_GOES_ON;
    /* If the move that it was queued for has been struck off, it waits for its next one's turn. */
    if (move >= 0 && estimate <= entry >> 32) {
        node->untried &= (uint16_t) ~(1 << move);
        outcome = try_move(search, walker, index, move);
    }
    open_node(search, index);
    return outcome;
}

void karst_search_undo(karst_way_search *search)
{
    while (search->count > search->first) {
        const karst_way_node *node = &search->nodes[--search->count];
        *bucket_of(search, &node->stance) = node->next;
    }
}

karst_path_outcome karst_search_retrace(karst_way_search *search, karst_walker *walker,
                                        karst_trail *trail)
{
    const karst_way_node *node = &search->nodes[search->arrival];
    /* Two places are kept for the ends that are off the grid. */
    if (trail->count + MOVE_STRIDES + 2 > KARST_TRAIL_MAX)
        return KARST_PATH_GAVE_UP;
    if (node->parent < 0) {
        trail->stances[trail->count++] = node->stance;
        return KARST_PATH_FOUND;
    }
    const karst_stance *from = &search->nodes[node->parent].stance;
    karst_stance target = target_of(search, from, node->move), strides[MOVE_STRIDES];
    for (int32_t count = walk_toward(walker, *from, &target, strides); count > 0;)
        trail->stances[trail->count++] = strides[--count];
    search->arrival = node->parent;
    return KARST_WAY_GOES_ON;
}
