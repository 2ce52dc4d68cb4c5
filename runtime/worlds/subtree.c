#include "runtime/worlds/subtree.h"

#include <string.h>

#include "base/regions.h"
#include "core/karst_water.h"

enum {
    ROW_POINTS = KARST_TILE_CELLS + 1, /* A tile has this many lattice points along each axis. */
    /* Up to this level a tile has at most 72 finer ones, so each of them can be proven. */
    PROVABLE_LEVEL = 2
};

#define WHOLE_ROW ((UINT64_C(1) << ROW_POINTS) - 1)

/* ---- Places ---- */

static int32_t index_of(karst_tile_key key, int axis)
{
    return (const int32_t[]){key.x, key.y, key.z}[axis];
}

/* The descendants that many levels down are numbered with x fastest. */
static karst_tile_key descendant_of(karst_tile_key key, int32_t depth, int32_t number)
{
    int32_t side = 1 << depth;
    return (karst_tile_key){key.lod - depth, key.x * side + number % side,
                            key.y * side + number / side % side,
                            key.z * side + number / side / side};
}

static bool shares_face(karst_tile_key key, int32_t ancestor_level, int face)
{
    int32_t last = (1 << (ancestor_level - key.lod)) - 1;
    return (index_of(key, face / 2) & last) == (face % 2 ? last : 0);
}

int32_t karstd_top_level(const karst_region *region)
{
    int32_t level = 0;
    for (int axis = 0; axis < 3; axis++)
        while ((int64_t)4 * KARST_TILE_CELLS << level <=
               (int64_t)region->high[axis] - region->low[axis] + 1)
            level++;
    return level;
}

bool karstd_region_has_tile(const karst_region *region, karst_tile_key key)
{
    bool all = key.lod >= 0 && key.lod <= karstd_top_level(region);
    for (int axis = 0; all && axis < 3; axis++)
        all = index_of(key, axis) >= region->low[axis] >> (5 + key.lod) &&
              index_of(key, axis) <= region->high[axis] >> (5 + key.lod);
    return all;
}

static int32_t coarsest_lod(const karstd_subtree *subtree)
{
    return (int32_t)karst_lesser(karstd_top_level(&subtree->region), KARST_LOD_MAX);
}

/* ---- Proofs about finer levels ---- */

/* `bricks` are keys at the place's LOD. An index that is small beside them counts whole, so that
 * the search stays short however many edits lie around. */
static bool has_edit_under(karstd_cursor *cursor, karstd_place place, const karst_region *bricks)
{
    karstd_place next = place;
    next.at[0]++;
    karst_brick_key first = karstd_brick_of_place(place);
    int32_t side = karstd_brick_of_place(next).x - first.x;
    karst_region own = {{first.x, first.y, first.z},
                        {first.x + side - 1, first.y + side - 1, first.z + side - 1}};
    if (!karst_regions_overlap(&own, bricks))
        return false;
    if (place.level == 0 || side <= (bricks->high[0] - bricks->low[0]) / 2)
        return karstd_cursor_sum(cursor, place) != 0;
    karstd_edit_node *index = karstd_cursor_hold(cursor, place);
    if (!index)
        return false;
    const karstd_child *children = (const void *)index->content;
    bool found = false;
    for (size_t i = 0; !found && i < index->size / sizeof *children; i++)
        found =
            has_edit_under(cursor, karstd_place_below(place, (uint32_t)children[i].slot), bricks);
    karstd_edit_cache_release(cursor->cache, &index, 1);
    return found;
}

/* Returns air or solid if all finer levels of the tile are proven to be that, however many. */
static karst_tile_state prove_finer(karstd_revision *revision, karst_tile_key key)
{
    karst_region cube = karst_region_of_tile(key);
    int32_t max_lod = (int32_t)karst_lesser(key.lod - 1, KARST_LOD_MAX);
    karst_tile_state state = karst_region_prove(
        revision->terrain.plan, karst_codec_scratch(revision->worker->codec), &cube, max_lod);
    for (int32_t lod = 0; state != KARST_TILE_UNKNOWN && lod <= max_lod; lod++) {
        karst_brick_key first, last;
        karstd_bricks_of_tile(key, lod, &first, &last);
        if (has_edit_under(&revision->cursor,
                           karstd_place_below((karstd_place){KARSTD_ROOT_LEVEL}, (uint32_t)lod),
                           &(karst_region){{first.x, first.y, first.z}, {last.x, last.y, last.z}}))
            return KARST_TILE_UNKNOWN;
    }
    return state;
}

/* Tries the next of a link's few finer tiles, and returns true after the last that matters. */
static bool prove_next(karstd_subtree *subtree, karstd_subtree_node *node,
                       const karstd_revision *revision)
{
    const karst_plan *plan = revision->terrain.plan;
    karst_scratch *scratch = karst_codec_scratch(revision->worker->codec);
    int32_t number = subtree->proofs_done++ - 1;
    karst_tile_key key =
        number < 8 ? descendant_of(node->key, 1, number) : descendant_of(node->key, 2, number - 8);
    if (karstd_region_has_tile(&subtree->region, key) &&
        (karst_tile_prove(plan, scratch, key) != node->state ||
         (node->state == KARST_TILE_AIR && karst_tile_may_have_water(plan, scratch, key))))
        return true;
    node->goes_on = number + 1 < (node->key.lod == 1 ? 8 : 72);
    return !node->goes_on;
}

/* ---- What one tile holds ---- */

/* Takes a row of lattice points along x, with a bit for each that is air. */
static void note_row(karstd_tile_faces *faces, int32_t y, int32_t z, uint64_t air)
{
    for (int end = 0; end < 2; end++) {
        faces->air[KARST_FACE_X_LOW + end][z] |= (air >> end * KARST_TILE_CELLS & 1) << y;
        if (y == end * KARST_TILE_CELLS)
            faces->air[KARST_FACE_Y_LOW + end][z] = air;
        if (z == end * KARST_TILE_CELLS)
            faces->air[KARST_FACE_Z_LOW + end][y] = air;
    }
}

/* Returns the cells that touch a solid point. The surface and the skirts lie within those. */
static karst_region scan_brick(const int16_t *brick, karstd_tile_faces *faces)
{
    karst_region cells = karst_no_region();
    uint64_t solid_columns = 0;
    for (int32_t z = 0; z < ROW_POINTS; z++) {
        for (int32_t y = 0; y < ROW_POINTS; y++) {
            const int16_t *row =
                &brick[((z + 1) * KARST_BRICK_SIDE + y + 1) * KARST_BRICK_SIDE + 1];
            uint64_t air = 0;
            for (int x = 0; x < ROW_POINTS; x++)
                air |= (uint64_t)(row[x] >= 0) << x;
            note_row(faces, y, z, air);
            solid_columns |= ~air;
            if (air != WHOLE_ROW)
                cells = karst_regions_union(
                    cells, &(karst_region){{INT32_MAX, y - 1, z - 1}, {INT32_MIN, y, z}});
        }
    }
    for (int32_t x = 0; x < ROW_POINTS; x++) {
        if (solid_columns >> x & 1) {
            cells.low[0] = (int32_t)karst_lesser(cells.low[0], x - 1);
            cells.high[0] = x;
        }
    }
    const int32_t last = KARST_TILE_CELLS - 1;
    return karst_regions_intersection(cells, &(karst_region){{0}, {last, last, last}});
}

static void add_cells(karstd_subtree_node *node, karst_region cells)
{
    karst_region cube = karst_region_of_tile(node->key);
    for (int axis = 0; axis < 3; axis++) {
        cells.low[axis] = cube.low[axis] + cells.low[axis] * (1 << node->key.lod);
        cells.high[axis] = cube.low[axis] + (cells.high[axis] + 1) * (1 << node->key.lod) - 1;
    }
    node->bounds = karst_regions_union(node->bounds, &cells);
    node->has_mesh = true;
}

/* Samples the tile unless it is proven, since about half of the others turn out empty too. */
static karst_status find_ground(karstd_subtree *subtree, karstd_subtree_node *node,
                                const karstd_revision *revision)
{
    const karst_plan *plan = revision->terrain.plan;
    karst_codec *codec = revision->worker->codec;
    karstd_tile_faces *faces = &subtree->faces[node->key.lod];
    node->state = karst_tile_prove(plan, karst_codec_scratch(codec), node->key);
    memset(faces, node->state == KARST_TILE_AIR ? 0xff : 0, sizeof *faces);
    if (node->state != KARST_TILE_UNKNOWN)
        return KARST_OK;
    int16_t *brick = (void *)karst_buffer_reserve(karst_codec_buffer(codec), KARST_BRICK_BYTES);
    karst_status status =
        brick ? karst_tile_density(plan, karst_codec_scratch(codec), node->key, 0, brick)
              : KARST_ERR_NO_MEMORY;
    if (status != KARST_OK)
        return status;
    node->state = karst_brick_state(brick);
    karst_region cells = scan_brick(brick, faces);
    if (node->state == KARST_TILE_SURFACE)
        add_cells(node, cells);
    return KARST_OK;
}

static karst_status find_water(karstd_subtree_node *node, const karstd_revision *revision)
{
    const karst_plan *plan = revision->terrain.plan;
    karst_scratch *scratch = karst_codec_scratch(revision->worker->codec);
    if (node->state == KARST_TILE_SOLID || !karst_tile_may_have_water(plan, scratch, node->key))
        return KARST_OK;
    karst_water_surface water;
    karst_status status = karst_tile_water(plan, scratch, node->key, 0, &water);
    for (int32_t corner = 0; status == KARST_OK && corner < 4 * KARST_TILE_CELLS * KARST_TILE_CELLS;
         corner++) {
        int32_t x = corner / 4 % KARST_TILE_CELLS, y = corner / 4 / KARST_TILE_CELLS;
        int32_t z = water.levels[(y + corner / 2 % 2) * KARST_WATER_SIDE + x + corner % 2] >> 8;
        if (water.rows[y] >> x & 1)
            add_cells(node, (karst_region){{x, y, z}, {x, y, z}});
    }
    return status;
}

/* A neighbour of a coarser LOD has the same points on their common face as this tile's ancestor. */
static bool may_face_coarser_air(const karstd_subtree *subtree, karst_tile_key key, int face)
{
    const int along = face / 2 == 0, across = face / 2 == 2 ? 1 : 2;
    for (int32_t lod = key.lod + 1; lod <= coarsest_lod(subtree) && shares_face(key, lod, face);
         lod++) {
        int32_t shift = lod - key.lod, last = (1 << shift) - 1;
        int32_t u = (index_of(key, along) & last) * KARST_TILE_CELLS;
        int32_t v = (index_of(key, across) & last) * KARST_TILE_CELLS;
        uint64_t points = (UINT64_C(2) << ((u + KARST_TILE_CELLS + last) >> shift)) -
                          (UINT64_C(1) << (u >> shift));
        for (int32_t row = v >> shift; row <= (v + KARST_TILE_CELLS + last) >> shift; row++)
            if (subtree->faces[lod].air[face][row] & points)
                return true;
    }
    return false;
}

/* A solid tile has only skirts. They show where the region ends, and where a neighbour of another
 * LOD has air on their common face. Finer neighbours are seen to once its children are known. */
static bool needs_skirts(const karstd_subtree *subtree, karst_tile_key key)
{
    karst_region around = karst_region_widened(karst_region_of_tile(key), 1);
    bool any = !karst_region_contains(&subtree->region, &around);
    for (int face = 0; !any && face < KARST_FACES; face++)
        any = may_face_coarser_air(subtree, key, face);
    return any;
}

static void add_skirts(karstd_subtree_node *node)
{
    const int32_t last = KARST_TILE_CELLS - 1;
    if (node->state == KARST_TILE_SOLID && node->key.lod <= KARST_LOD_MAX)
        add_cells(node, (karst_region){{0}, {last, last, last}});
}

static bool sticks_out(const karstd_subtree *subtree, const karstd_subtree_node *node)
{
    karst_region cube = karst_region_of_tile(node->key);
    return node->state == KARST_TILE_SOLID && !karst_region_contains(&subtree->region, &cube);
}

static karst_status examine(karstd_subtree *subtree, karstd_subtree_node *node,
                            karstd_revision *revision)
{
    karst_tile_key key = node->key;
    if (key.lod > KARST_LOD_MAX) {
        node->state = prove_finer(revision, key);
        node->goes_on = node->state == KARST_TILE_UNKNOWN || sticks_out(subtree, node);
        return KARST_OK;
    }
    karst_status status = find_ground(subtree, node, revision);
    if (status != KARST_OK || (status = find_water(node, revision)) != KARST_OK)
        return status;
    node->goes_on = key.lod > 0 && (node->has_mesh || sticks_out(subtree, node) ||
                                    prove_finer(revision, key) != node->state);
    if (node->state == KARST_TILE_SOLID && needs_skirts(subtree, key))
        add_skirts(node);
    return KARST_OK;
}

/* ---- The tree ---- */

static int32_t last_level(const karstd_subtree *subtree)
{
    int32_t root = subtree->root.lod;
    if (subtree->is_top)
        return karstd_top_level(&subtree->region);
    return root > 0 ? (root - 1) / KARSTD_SUBTREE_LEVELS * KARSTD_SUBTREE_LEVELS : 0;
}

/* The nodes are laid out depth first, so the last tile at each LOD is an ancestor of the next. */
static void add_nodes(karstd_subtree *subtree, karst_tile_key key, int32_t parent)
{
    if (!karstd_region_has_tile(&subtree->region, key))
        return;
    int32_t index = subtree->count++;
    subtree->nodes[index] = (karstd_subtree_node){key, parent, .bounds = karst_no_region()};
    for (int32_t child = 0; key.lod > last_level(subtree) && child < 8; child++)
        add_nodes(subtree, descendant_of(key, 1, child), index);
}

static void begin(karstd_subtree *subtree)
{
    if (!subtree->is_top) {
        add_nodes(subtree, subtree->root, -1);
        return;
    }
    const int32_t *low = subtree->region.low, *high = subtree->region.high;
    int32_t level = last_level(subtree), shift = 5 + level;
    for (int32_t z = low[2] >> shift; z <= high[2] >> shift; z++)
        for (int32_t y = low[1] >> shift; y <= high[1] >> shift; y++)
            for (int32_t x = low[0] >> shift; x <= high[0] >> shift; x++)
                add_nodes(subtree, (karst_tile_key){level, x, y, z}, -1);
}

/* Returns the LOD of the next ancestor of the root whose faces are needed, or 0 if there is none.
 */
static int32_t next_ancestor(const karstd_subtree *subtree)
{
    int32_t lod = subtree->root.lod + 1 + subtree->ancestors_done;
    for (int face = 0; !subtree->is_top && lod <= coarsest_lod(subtree) && face < KARST_FACES;
         face++)
        if (shares_face(subtree->root, lod, face))
            return lod;
    return 0;
}

static karst_status take_step(karstd_subtree *subtree, karstd_revision *revision)
{
    int32_t lod = next_ancestor(subtree);
    if (lod) {
        subtree->ancestors_done++;
        return find_ground(subtree,
                           &(karstd_subtree_node){karst_tile_ancestor(subtree->root, lod),
                                                  .bounds = karst_no_region()},
                           revision);
    }
    karstd_subtree_node *node = &subtree->nodes[subtree->nodes_done];
    bool is_last = node->key.lod == last_level(subtree);
    karst_status status = KARST_OK;
    if (subtree->proofs_done > 0) {
        if (!prove_next(subtree, node, revision))
            return KARST_OK;
    } else if (node->parent < 0 || subtree->nodes[node->parent].goes_on) {
        status = examine(subtree, node, revision);
        bool is_plain =
            node->state == KARST_TILE_SOLID ? !sticks_out(subtree, node) : !node->has_mesh;
        subtree->proofs_done =
            is_last && node->goes_on && is_plain && node->key.lod <= PROVABLE_LEVEL;
        if (subtree->proofs_done)
            return status;
    }
    node->is_link = is_last && node->goes_on;
    subtree->proofs_done = 0;
    subtree->nodes_done++;
    return status;
}

/* Water by columns may fall out of its tile, and each finer tile's falls at most half as far. */
static karst_region bounds_of_finer(const karst_plan *plan, karst_tile_key key)
{
    karst_region cube = karst_region_of_tile(key);
    int64_t drop = (int64_t)KARST_WATER_DROP * KARST_TILE_CELLS
                   << karst_lesser(key.lod - 1, KARST_LOD_MAX);
    int32_t last = karst_plan_strate_at(plan, (int64_t)cube.low[2] * KARST_UNIT - 1);
    for (int32_t strate = karst_plan_strate_at(plan, ((int64_t)cube.high[2] + 1) * KARST_UNIT);
         strate <= last; strate++) {
        if (karst_plan_has_water_by_columns(plan, strate)) {
            cube.low[2] = (int32_t)(cube.low[2] - drop);
            break;
        }
    }
    return cube;
}

/* A root keeps its skirts, since the subtree that links to it has promised a mesh. */
static void gather_bounds(karstd_subtree *subtree, const karst_plan *plan)
{
    for (int32_t i = subtree->count - 1; i >= 0; i--) {
        karstd_subtree_node *node = &subtree->nodes[i];
        if (node->is_link) {
            karst_region finer = bounds_of_finer(plan, node->key);
            node->bounds = karst_regions_union(node->bounds, &finer);
        }
        if (node->is_link || node->has_children || (node->parent < 0 && node->goes_on))
            add_skirts(node);
        if (node->parent < 0 || !karstd_subtree_lists(node))
            continue;
        karstd_subtree_node *parent = &subtree->nodes[node->parent];
        parent->has_children = true;
        parent->bounds = karst_regions_union(parent->bounds, &node->bounds);
    }
}

karst_status karstd_subtree_list(karstd_subtree *subtree, karstd_revision *revision,
                                 karst_pacer pacer)
{
    if (subtree->count == 0)
        begin(subtree);
    while (subtree->nodes_done < subtree->count) {
        karst_status status = take_step(subtree, revision);
        if (status != KARST_OK || pacer.pauses(pacer.context, 0))
            return status;
    }
    gather_bounds(subtree, revision->terrain.plan);
    subtree->is_done = true;
    return KARST_OK;
}
