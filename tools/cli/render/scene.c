/* This file chooses the tiles of a picture, fetches them and draws them. */
#include <stdlib.h>
#include <string.h>

#include "tools/cli/render/frame.h"
#include "tools/cli/report.h"

enum {
    TILES_MAX = 1 << 20,
    PROP_REACH = 44, /* The usual props reach no more voxels than this out of their tile. */
    CELL_SAMPLES = 8 /* A cell that would look wider than this is split. */
};

typedef struct scene {
    const render_frame *frame;
    cli_source *source;
    int32_t lod;
    karst_buffer keys; /* It holds karst_tile_key, sorted once they are all in. */
    karst_tile_product product;
    float margin; /* Tiles that are this many voxels out of the picture count too. */
} scene;

static uint32_t count_of(const scene *all)
{
    return (uint32_t)(all->keys.size / sizeof(karst_tile_key));
}

static bool is_fine_enough(const scene *all, int32_t lod, vec middle)
{
    const render_camera *camera = &all->frame->camera;
    float distance = sqrtf(vec_dot(middle, middle)) - (float)(KARST_TILE_CELLS << lod) / 2;
    float width = (float)(1 << lod) * camera->scale;
    if (all->lod >= 0 || lod == 0)
        return lod <= all->lod || lod == 0;
    return camera->parallel ? width <= CELL_SAMPLES / 2.0F : width <= CELL_SAMPLES * distance;
}

// NOLINTNEXTLINE(misc-no-recursion): once for each LOD.
static karst_status choose(scene *all, const render_camera *camera, karst_tile_key key)
{
    double side = KARST_TILE_CELLS << key.lod;
    vec middle =
        render_from_eye(camera, (key.x + 0.5) * side, (key.y + 0.5) * side, (key.z + 0.5) * side);
    if (karst_tile_check(key) != KARST_OK ||
        !render_may_see(camera, middle, (float)side + 2 * all->margin))
        return KARST_OK;
    if (count_of(all) == TILES_MAX)
        return karst_fail(
            &all->source->call->problem, KARST_ERR_TOO_LARGE,
            "the picture needs over %d tiles; choose a higher --lod, or less --distance or --span",
            TILES_MAX);
    if (is_fine_enough(all, key.lod, middle))
        return karst_buffer_append(&all->keys, &key, sizeof key) ? KARST_OK
                                                                 : cli_no_memory(all->source->call);
    karst_status status = KARST_OK;
    for (int i = 0; i < 8 && status == KARST_OK; i++)
        status = choose(all, camera,
                        (karst_tile_key){key.lod - 1, 2 * key.x + (i & 1), 2 * key.y + (i >> 1 & 1),
                                         2 * key.z + (i >> 2)});
    return status;
}

static int compare_keys(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(karst_tile_key));
}

static karst_status choose_all(scene *all, const render_camera *camera)
{
    enum {
        AROUND = 3, /* This many tiles of the coarsest LOD each way hold any distance and span. */
        WIDTH = 2 * AROUND + 1
    };
    int32_t home[3];
    for (int axis = 0; axis < 3; axis++)
        home[axis] =
            (int32_t)floor(camera->eye[axis] / (KARST_TILE_CELLS << KARST_LOD_MAX)) - AROUND;
    all->keys.size = 0;
    karst_status status = KARST_OK;
    for (int32_t i = 0; i < WIDTH * WIDTH * WIDTH && status == KARST_OK; i++)
        status = choose(all, camera,
                        (karst_tile_key){KARST_LOD_MAX, home[0] + i % WIDTH,
                                         home[1] + i / WIDTH % WIDTH, home[2] + i / WIDTH / WIDTH});
    if (all->keys.size > 0)
        qsort(all->keys.bytes, count_of(all), sizeof(karst_tile_key), compare_keys);
    return status;
}

static uint32_t skirts_of(const scene *all, karst_tile_key key)
{
    uint32_t mask = 0;
    for (int face = 0; face < KARST_FACES && !all->frame->camera.parallel; face++) {
        karst_tile_key next = key;
        *(int32_t *[]){&next.x, &next.y, &next.z}[face / 2] += face % 2 ? 1 : -1;
        if (!bsearch(&next, all->keys.bytes, count_of(all), sizeof next, compare_keys))
            mask |= 1U << face;
    }
    return mask;
}

static karst_tile_key key_at(const void *context, uint32_t index)
{
    return ((const karst_tile_key *)(const void *)((const scene *)context)->keys.bytes)[index];
}

static karst_status draw_tile(void *context, const cli_fetched *tile)
{
    const scene *all = context;
    const karst_colors *colors = &all->source->palette;
    karst_finished_mesh mesh;
    if (all->product == KARST_PRODUCT_DENSITY)
        render_cut_density(all->frame, tile->key, tile->content.bytes);
    else if (all->product == KARST_PRODUCT_MATERIALS)
        render_cut_materials(all->frame, tile->key, tile->content.bytes, colors);
    else if (cli_source_mesh(all->source, tile, skirts_of(all, tile->key), &mesh) == KARST_OK)
        render_mesh(all->frame, tile->key, &mesh, colors);
    for (uint32_t i = 0; i < tile->prop_count; i++)
        render_prop(all->frame, &tile->props[i]);
    return all->source->call->problem.status;
}

static karst_status draw_all(scene *all, karst_tile_product product)
{
    all->product = product;
    cli_walk walk = {product,
                     count_of(all),
                     "Rendering",
                     all,
                     key_at,
                     draw_tile,
                     product == KARST_PRODUCT_BUNDLE ? KARST_WITH_PROPS : 0};
    if ((product == KARST_PRODUCT_BUNDLE || product == KARST_PRODUCT_PACKED) &&
        cli_value(all->source->call, &cli_lean_flag))
        walk.options |= KARST_WITH_LEAN;
    return walk.count ? cli_source_walk(all->source, &walk) : KARST_OK;
}

karst_status render_scene(const render_frame *frame, cli_source *source, int32_t lod,
                          bool with_props, uint32_t *tiles)
{
    scene all = {frame, source, lod, .margin = with_props ? PROP_REACH : 0};
    karst_status status = choose_all(&all, &frame->camera);
    *tiles = count_of(&all);
    if (status == KARST_OK)
        status = draw_all(&all, with_props ? KARST_PRODUCT_BUNDLE : KARST_PRODUCT_PACKED);
    /* A server of release 0.1.0 has no tiles with props. */
    if (status == KARST_ERR_UNSUPPORTED && with_props) {
        source->call->problem = (karst_problem){0};
        status = draw_all(&all, KARST_PRODUCT_PACKED);
    }
    if (status == KARST_OK)
        status = render_water(frame, source, (const void *)all.keys.bytes, count_of(&all));
    all.margin = 0;
    render_camera plane = frame->camera;
    plane.far = plane.near;
    if (status == KARST_OK && plane.parallel && choose_all(&all, &plane) == KARST_OK &&
        draw_all(&all, KARST_PRODUCT_DENSITY) == KARST_OK)
        draw_all(&all, KARST_PRODUCT_MATERIALS);
    karst_buffer_free(&all.keys);
    return source->call->problem.status;
}
