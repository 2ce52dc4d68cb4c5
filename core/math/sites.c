#include "core/math/sites.h"

enum {
    ROLL_PRESENT,
    ROLL_X,
    ROLL_Y,
    ROLL_TRUNK,
    ROLL_AXIS,
    ROLL_LOOP
};

enum {
    JITTER = 35 /* A site strays from its cell's middle by up to this many percent of the side. */
};

KARST_INLINE uint64_t block_salt(const karst_site_grid *grid, int32_t x, int32_t y)
{
    return karst_salt_pair(~grid->salt, x, y);
}

/* It tells which of a block's cells holds the trunk, as x + 2y. */
KARST_INLINE int32_t trunk_of(const karst_site_grid *grid, int32_t x, int32_t y)
{
    return x == 0 && y == 0 ? 0 : karst_roll(block_salt(grid, x, y), ROLL_TRUNK, 0, 3);
}

KARST_INLINE karst_site make_site(const karst_site_grid *grid, int32_t x, int32_t y)
{
    karst_site site = {.id = karst_salt_pair(grid->salt, x, y),
                       .cell = {x, y},
                       .root = grid->linked && x == 0 && y == 0};
    int32_t side = grid->spacing * KARST_UNIT;
    int32_t jitter = site.root ? 0 : side / 100 * JITTER;
    site.place.x = (int64_t)x * side + karst_roll(site.id, ROLL_X, -jitter, jitter);
    site.place.y = (int64_t)y * side + karst_roll(site.id, ROLL_Y, -jitter, jitter);
    return site;
}

/* It tells whether a cell has a site, if that is not a trunk. */
KARST_INLINE bool is_present(const karst_site_grid *grid, uint64_t id)
{
    return karst_happens(id, ROLL_PRESENT,
                         grid->linked ? (4 * grid->density - 65536 + 2) / 3 : grid->density);
}

KARST_INLINE bool find_site(const karst_site_grid *grid, int32_t x, int32_t y, karst_site *site)
{
    *site = make_site(grid, x, y);
    return is_present(grid, site->id) ||
           (grid->linked && trunk_of(grid, x >> 1, y >> 1) == (x & 1) + 2 * (y & 1));
}

bool karst_site_at(const karst_site_grid *grid, int32_t x, int32_t y, karst_site *site)
{
    return find_site(grid, x, y, site);
}

typedef struct walk {
    karst_site_grid grid;
    const karst_site_visitor *visitor;
    karst_region near; /* This is the region widened by the reach, at all heights. */
    /* The site of a cell under `low` or over `high` lies on that side of it. So `low` may be the
     * greater. */
    karst_interval cells[2];
} walk;

typedef struct site_cell {
    int32_t x, y;
} site_cell;

KARST_INLINE bool is_near(const walk *over, karst_point a, karst_point b)
{
    return karst_region_near(&over->near, a, b, 0);
}

/* It is true if a link between any two cells of the box from `a` to `b` may be near. Asking this
 * first saves most of the hashing. */
KARST_INLINE bool may_be_near(const walk *over, site_cell a, site_cell b)
{
    const karst_interval xs = over->cells[0], ys = over->cells[1];
    /* One test of all four signs is easier for a processor to predict than four tests. */
    return ((xs.high - karst_min(a.x, b.x)) | (karst_max(a.x, b.x) - xs.low) |
            (ys.high - karst_min(a.y, b.y)) | (karst_max(a.y, b.y) - ys.low)) >= 0;
}

KARST_INLINE site_cell cell_of_block(int32_t x, int32_t y, int32_t which)
{
    return (site_cell){2 * x + (which & 1), 2 * y + (which >> 1)};
}

static void offer_link(const walk *over, site_cell start, site_cell end, bool loop)
{
    karst_site_link link = {0, make_site(&over->grid, start.x, start.y),
                            make_site(&over->grid, end.x, end.y), loop};
    if (!is_near(over, link.from.place, link.to.place))
        return;
    link.id = karst_salt(link.from.id, link.to.id);
    over->visitor->link(over->visitor->context, &link);
}

/* Every pair of neighbouring blocks has one that is further from the origin, and it decides. */
static void visit_block_links(const walk *over, int32_t x, int32_t y)
{
    const karst_site_grid *grid = &over->grid;
    int32_t inward[2] = {(x < 0) - (x > 0), (y < 0) - (y > 0)};
    if (!may_be_near(over, cell_of_block(x - (x > 0), y - (y > 0), 0),
                     cell_of_block(x + (x < 0), y + (y < 0), 3)))
        return;
    uint64_t salt = block_salt(grid, x, y);
    int32_t which = trunk_of(grid, x, y);
    site_cell trunk = cell_of_block(x, y, which);
    int32_t parent_axis = x != 0 && y != 0 ? karst_roll(salt, ROLL_AXIS, 0, 1) : x == 0;
    bool has_loop = karst_happens(salt, ROLL_LOOP, grid->loops);
    for (int32_t axis = 0; axis < 2; axis++) {
        bool loop = axis != parent_axis;
        if (inward[axis] == 0 || (loop && !has_loop))
            continue;
        int32_t next_x = x + (axis ? 0 : inward[0]), next_y = y + (axis ? inward[1] : 0);
        site_cell next = cell_of_block(next_x, next_y, trunk_of(grid, next_x, next_y));
        if (may_be_near(over, trunk, next))
            offer_link(over, trunk, next, loop);
    }
    if (!may_be_near(over, cell_of_block(x, y, 0), cell_of_block(x, y, 3)))
        return;
    for (int32_t i = 0; i < 4; i++) {
        site_cell own = cell_of_block(x, y, i);
        if (i != which && may_be_near(over, own, trunk) &&
            is_present(grid, karst_salt_pair(grid->salt, own.x, own.y)))
            offer_link(over, own, trunk, false);
    }
}

void karst_visit_sites(const karst_site_grid *grid, const karst_region *region, int32_t reach,
                       const karst_site_visitor *visitor)
{
    walk over = {*grid, visitor, {{0, 0, INT32_MIN}, {0, 0, INT32_MAX}}};
    int32_t stray = grid->spacing * JITTER / 100 + 2;
    for (int axis = 0; axis < 2; axis++) {
        over.near.low[axis] = region->low[axis] - reach / KARST_UNIT - 1;
        over.near.high[axis] = region->high[axis] + reach / KARST_UNIT + 1;
        over.cells[axis] =
            (karst_interval){karst_floor_divide(over.near.low[axis] - stray - 1, grid->spacing) + 1,
                             karst_floor_divide(over.near.high[axis] + stray, grid->spacing)};
    }
    const karst_interval xs = over.cells[0], ys = over.cells[1];
    for (int32_t y = ys.low; visitor->site && y <= ys.high; y++) {
        for (int32_t x = xs.low; x <= xs.high; x++) {
            karst_site site;
            if (find_site(&over.grid, x, y, &site) && is_near(&over, site.place, site.place))
                visitor->site(visitor->context, &site);
        }
    }
    if (!grid->linked || !visitor->link)
        return;
    for (int32_t y = (ys.low >> 1) - 1; y <= (ys.high >> 1) + 1; y++)
        for (int32_t x = (xs.low >> 1) - 1; x <= (xs.high >> 1) + 1; x++)
            visit_block_links(&over, x, y);
}
