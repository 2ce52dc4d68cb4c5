#include "runtime/worlds/cursor.h"

#include "base/bytes.h"

static karstd_edit_node *fetch(karstd_cursor *cursor, karstd_place place, uint64_t sum)
{
    if (sum == 0 || cursor->status != KARST_OK)
        return NULL;
    karstd_edit_node_id id = {cursor->world, sum, place};
    karstd_edit_node *node = karstd_edit_cache_find(cursor->cache, &id);
    if (!node && cursor->store)
        node = karstd_tree_store_read(cursor->store, cursor->cache, &id, cursor->problem);
    if (!node)
        cursor->status = cursor->store ? cursor->problem->status : KARST_ERR_UNAVAILABLE;
    return node;
}

static uint64_t child_sum(const karstd_edit_node *index, uint32_t slot)
{
    const karstd_child *children = (const void *)index->content;
    size_t count = index->size / sizeof *children, at = karstd_child_search(children, count, slot);
    return at < count && children[at].slot == slot ? children[at].sum : 0;
}

/* Climbs to the first index that is at hand, and descends from there. */
uint64_t karstd_cursor_sum(karstd_cursor *cursor, karstd_place place)
{
    karstd_place path[KARSTD_ROOT_LEVEL + 1];
    uint32_t slots[KARSTD_ROOT_LEVEL + 1];
    uint64_t sum = cursor->digest;
    int level = place.level;
    for (path[level] = place; sum && level < KARSTD_ROOT_LEVEL; level++) {
        path[level + 1] = karstd_place_above(path[level], &slots[level]);
        const karstd_edit_node *above = cursor->indexes[level + 1];
        if (above && memcmp(&above->id.place, &path[level + 1], sizeof place) == 0) {
            sum = child_sum(above, slots[level]);
            break;
        }
    }
    for (; sum && level > place.level; level--) {
        karstd_edit_node *index = fetch(cursor, path[level], sum);
        if (cursor->indexes[level])
            karstd_edit_cache_release(cursor->cache, &cursor->indexes[level], 1);
        cursor->indexes[level] = index;
        sum = index ? child_sum(index, slots[level - 1]) : 0;
    }
    return sum;
}

karstd_edit_node *karstd_cursor_hold(karstd_cursor *cursor, karstd_place place)
{
    return fetch(cursor, place, karstd_cursor_sum(cursor, place));
}

static void use_block(karstd_cursor *cursor, karst_brick_key key)
{
    karst_zone_key block = karstd_block_start(karst_zone_of(key));
    if (cursor->has_last_block && memcmp(&block, &cursor->last_block, sizeof block) == 0)
        return;
    cursor->last_block = block;
    cursor->has_last_block = true;
    cursor->lacks_blocks |= !karstd_blocks_use(cursor->blocks, block, cursor->serial);
}

const karstd_edit_node *karstd_cursor_brick(karstd_cursor *cursor, karst_brick_key key)
{
    if (cursor->blocks)
        use_block(cursor, key);
    karstd_edit_node *node = karstd_cursor_hold(cursor, karstd_place_of_brick(key));
    if (!node)
        return NULL;
    karstd_edit_node **slot = &cursor->bricks[cursor->bricks_found % KARSTD_CURSOR_BRICKS];
    if (cursor->bricks_found++ >= KARSTD_CURSOR_BRICKS)
        karstd_edit_cache_release(cursor->cache, slot, 1);
    *slot = node;
    return node;
}

static const karst_edit_brick *find_brick(void *context, karst_brick_key key)
{
    return karstd_edit_node_brick(karstd_cursor_brick(context, key));
}

void karstd_cursor_open(karstd_cursor *cursor, karstd_edit_cache *cache, karstd_tree_store *store,
                        uint64_t world, uint64_t digest, karst_problem *problem)
{
    *cursor = (karstd_cursor){
        {sizeof cursor->diff, cursor, find_brick}, cache, store, world, digest, .problem = problem};
}

karst_status karstd_cursor_close(karstd_cursor *cursor)
{
    if (cursor->digest)
        karstd_edit_cache_release(cursor->cache, cursor->indexes, KARSTD_ROOT_LEVEL + 1);
    if (cursor->bricks_found)
        karstd_edit_cache_release(cursor->cache, cursor->bricks, KARSTD_CURSOR_BRICKS);
    return cursor->status;
}

_Static_assert(KARST_PROP_DRIFT <= 8,
               "props must depend on no brick that their tile does not read");

static bool is_edited(karstd_cursor *cursor, karst_zone_key zone)
{
    uint32_t unused;
    karstd_place place =
        karstd_place_above(karstd_place_of_brick(karst_brick_in(zone, 0)), &unused);
    return karstd_cursor_sum(cursor, place) != 0;
}

/* Adds up the sums of a zone's bricks that lie from `first` to `last`. */
static uint64_t sum_within(karstd_cursor *cursor, karst_zone_key zone, karst_brick_key first,
                           karst_brick_key last)
{
    if (!is_edited(cursor, zone))
        return 0;
    uint64_t sum = 0;
    for (int32_t slot = 0; slot < KARST_ZONE_BRICKS; slot++) {
        karst_brick_key key = karst_brick_in(zone, slot);
        if (key.x >= first.x && key.y >= first.y && key.z >= first.z && key.x <= last.x &&
            key.y <= last.y && key.z <= last.z)
            sum += karstd_cursor_sum(cursor, karstd_place_of_brick(key));
    }
    return sum;
}

/* A tile's props depend on the ground of LOD 0, whatever its own LOD, and on their state. */
static uint64_t sum_for_props(karstd_cursor *cursor, karst_tile_key tile)
{
    if (cursor->blocks && !karstd_blocks_use_tile(cursor->blocks, tile, 0, cursor->serial))
        cursor->lacks_blocks = true;
    karst_brick_key first, last;
    karstd_bricks_of_tile(tile, 0, &first, &last);
    karst_zone_key low = karst_zone_of(first), high = karst_zone_of(last);
    uint64_t sum = 0;
    for (int32_t lod = 0; cursor->digest && lod <= KARST_PROP_LAYER; lod += KARST_PROP_LAYER)
        for (int32_t z = low.z; z <= high.z; z++)
            for (int32_t y = low.y; y <= high.y; y++)
                for (int32_t x = low.x; x <= high.x; x++)
                    sum += sum_within(cursor, (karst_zone_key){lod, x, y, z}, first, last);
    return sum;
}

/* Stores the sums of those of a tile's 27 bricks that lie in one zone, and returns their union. */
static uint64_t store_sums(karstd_cursor *cursor, karst_zone_key zone, karst_brick_key first,
                           uint8_t *sums)
{
    if (!is_edited(cursor, zone))
        return 0;
    karst_brick_key low = karst_brick_in(zone, 0),
                    high = karst_brick_in(zone, KARST_ZONE_BRICKS - 1);
    uint64_t any = 0;
    for (int32_t z = first.z; z < first.z + 3; z++)
        for (int32_t y = first.y; y < first.y + 3; y++)
            for (int32_t x = first.x; x < first.x + 3; x++, sums += 8) {
                if (x < low.x || y < low.y || z < low.z || x > high.x || y > high.y || z > high.z)
                    continue;
                uint64_t sum = karstd_cursor_sum(
                    cursor, karstd_place_of_brick((karst_brick_key){first.lod, x, y, z}));
                karst_store64(sums, sum);
                any |= sum;
            }
    return any;
}

/* Sums are not made to resist forgery, so the key also names the world: no world can spoil
 * another's tiles. */
void karstd_cursor_identify(karstd_cursor *cursor, karst_tile_key tile, bool with_props,
                            uint8_t ground[KARST_HASH_SIZE])
{
    enum {
        BRICKS = 27
    };
    uint8_t text[8 * (BRICKS + 2) + KARST_HASH_SIZE] = {0};
    uint64_t props = with_props ? sum_for_props(cursor, tile) : 0, any = props;
    if (cursor->blocks && !karstd_blocks_use_tile(cursor->blocks, tile, tile.lod, cursor->serial))
        cursor->lacks_blocks = true;
    /* It goes zone by zone, since most have no edit, and the cursor holds only one zone's index. */
    karst_brick_key first, last;
    karstd_bricks_of_tile(tile, tile.lod, &first, &last);
    karst_zone_key low = karst_zone_of(first), high = karst_zone_of(last);
    for (int32_t z = low.z; cursor->digest && z <= high.z; z++)
        for (int32_t y = low.y; y <= high.y; y++)
            for (int32_t x = low.x; x <= high.x; x++)
                any |= store_sums(cursor, (karst_zone_key){tile.lod, x, y, z}, first, text);
    if (!any)
        return;
    karst_store64(text + (ptrdiff_t)8 * BRICKS, cursor->world);
    karst_store64(text + (ptrdiff_t)8 * (BRICKS + 1), props);
    memcpy(text + sizeof text - KARST_HASH_SIZE, ground, KARST_HASH_SIZE);
    karst_hash(text, sizeof text, ground);
}
