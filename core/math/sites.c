#include "core/math/sites.h"

enum {
    ROLL_PRESENT,
    ROLL_X,
    ROLL_Y,
    ROLL_TRUNK,
    ROLL_AXIS,
    ROLL_LOOP
};

static uint64_t block_salt(const karst_site_grid *grid, int32_t x, int32_t y)
{
    return karst_salt_pair(~grid->salt, x, y);
}

/* It tells which of a block's cells holds the trunk, as x + 2y. */
static int32_t trunk_of(const karst_site_grid *grid, int32_t x, int32_t y)
{
    return x == 0 && y == 0 ? 0 : karst_roll(block_salt(grid, x, y), ROLL_TRUNK, 0, 3);
}

KARST_INLINE karst_site make_site(const karst_site_grid *grid, int32_t x, int32_t y)
{
    karst_site site = {.id = karst_salt_pair(grid->salt, x, y),
                       .cell = {x, y},
                       .root = grid->linked && x == 0 && y == 0};
    int32_t side = grid->spacing * KARST_UNIT;
    int32_t jitter = site.root ? 0 : side / 100 * 35;
    site.place.x = (int64_t)x * side + karst_roll(site.id, ROLL_X, -jitter, jitter);
    site.place.y = (int64_t)y * side + karst_roll(site.id, ROLL_Y, -jitter, jitter);
    return site;
}

static karst_site trunk_site(const karst_site_grid *grid, int32_t x, int32_t y)
{
    int32_t trunk = trunk_of(grid, x, y);
    return make_site(grid, 2 * x + trunk % 2, 2 * y + trunk / 2);
}

KARST_INLINE bool find_site(const karst_site_grid *grid, int32_t x, int32_t y, karst_site *site)
{
    *site = make_site(grid, x, y);
    if (!grid->linked)
        return karst_happens(site->id, ROLL_PRESENT, grid->density);
    return karst_happens(site->id, ROLL_PRESENT, (4 * grid->density - 65536 + 2) / 3) ||
           trunk_of(grid, x >> 1, y >> 1) == (x & 1) + 2 * (y & 1);
}

bool karst_site_at(const karst_site_grid *grid, int32_t x, int32_t y, karst_site *site)
{
    return find_site(grid, x, y, site);
}

typedef struct walk {
    const karst_site_grid *grid;
    const karst_site_visitor *visitor;
    karst_region near; /* This is the region widened by the reach, at all heights. */
} walk;

static bool is_near(const walk *over, karst_point a, karst_point b)
{
    return karst_region_near(&over->near, a, b, 0);
}

static void offer_link(const walk *over, const karst_site *from, const karst_site *to, bool loop)
{
    if (is_near(over, from->place, to->place))
        over->visitor->link(over->visitor->context,
                            &(karst_site_link){karst_salt(from->id, to->id), *from, *to, loop});
}

/* Every pair of neighbouring blocks has one that is further from the origin, and it decides. */
static void visit_trunk_links(const walk *over, const karst_site *trunk, int32_t x, int32_t y)
{
    uint64_t salt = block_salt(over->grid, x, y);
    int32_t parent_axis = x != 0 && y != 0 ? karst_roll(salt, ROLL_AXIS, 0, 1) : x == 0;
    int32_t inward[2] = {(x < 0) - (x > 0), (y < 0) - (y > 0)};
    for (int32_t axis = 0; axis < 2; axis++) {
        bool loop = axis != parent_axis;
        if (inward[axis] == 0 || (loop && !karst_happens(salt, ROLL_LOOP, over->grid->loops)))
            continue;
        karst_site next =
            trunk_site(over->grid, x + (axis ? 0 : inward[0]), y + (axis ? inward[1] : 0));
        offer_link(over, trunk, &next, loop);
    }
}

static void visit_block_links(const walk *over, int32_t x, int32_t y, bool inner)
{
    karst_site trunk = trunk_site(over->grid, x, y);
    visit_trunk_links(over, &trunk, x, y);
    for (int32_t i = 0; inner && i < 4; i++) {
        karst_site site;
        if (karst_site_at(over->grid, 2 * x + i % 2, 2 * y + i / 2, &site) && site.id != trunk.id)
            offer_link(over, &site, &trunk, false);
    }
}

void karst_visit_sites(const karst_site_grid *grid, const karst_region *region, int32_t reach,
                       const karst_site_visitor *visitor)
{
    walk over = {grid, visitor, {{0, 0, INT32_MIN}, {0, 0, INT32_MAX}}};
    int32_t low[2];
    int32_t high[2];
    for (int axis = 0; axis < 2; axis++) {
        over.near.low[axis] = region->low[axis] - reach / KARST_UNIT - 1;
        over.near.high[axis] = region->high[axis] + reach / KARST_UNIT + 1;
        low[axis] = karst_floor_divide(over.near.low[axis] + grid->spacing / 2 - 1, grid->spacing);
        high[axis] =
            karst_floor_divide(over.near.high[axis] + grid->spacing / 2 + 1, grid->spacing);
    }
    for (int32_t y = low[1]; visitor->site && y <= high[1]; y++) {
        for (int32_t x = low[0]; x <= high[0]; x++) {
            karst_site site;
            if (find_site(grid, x, y, &site) && is_near(&over, site.place, site.place))
                visitor->site(visitor->context, &site);
        }
    }
    if (!grid->linked || !visitor->link)
        return;
    for (int32_t y = (low[1] >> 1) - 1; y <= (high[1] >> 1) + 1; y++) {
        for (int32_t x = (low[0] >> 1) - 1; x <= (high[0] >> 1) + 1; x++) {
            bool in_x = x >= low[0] >> 1 && x <= high[0] >> 1;
            bool in_y = y >= low[1] >> 1 && y <= high[1] >> 1;
            if (in_x || in_y)
                visit_block_links(&over, x, y, in_x && in_y);
        }
    }
}
