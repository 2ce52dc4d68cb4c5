#include "server/http/tileset.h"

#include <math.h>

#include "base/regions.h"
#include "proto/convention.h"
#include "proto/json/write.h"

typedef struct tileset {
    const karstd_subtree *subtree;
    const karstd_tileset_def *def;
} tileset;

static double metres(double voxels)
{
    return voxels * karst_conventions[KARST_AXES_GLTF].units_per_voxel;
}

/* A LOD drops features of under a cell, and its mesh cuts corners by about as much.
 *
 * Above the LODs the error is that of drawing no ground, which does not grow with a cube's size. If
 * it did, clients would load cubes at all distances. It still has to fall from parent to child. */
static double error_at(const tileset *set, int32_t level)
{
    double cells = (level > 0) + (double)set->def->max_error / KARST_UNIT;
    if (level > KARST_LOD_MAX)
        return metres(ldexp(cells, KARST_LOD_MAX + 1)) + (level - KARST_LOD_MAX - 1);
    return metres(ldexp(cells, level));
}

static json_t *tile_of(const karst_region *bounds, double error)
{
    double center[3], half[3];
    for (int axis = 0; axis < 3; axis++) {
        half[axis] = metres(((double)bounds->high[axis] - bounds->low[axis] + 1) / 2);
        center[axis] = metres(bounds->low[axis]) + half[axis];
    }
    return json_pack("{s{s[fff fii ifi iif]} sf}", "boundingVolume", "box", center[0], center[1],
                     center[2], half[0], 0, 0, 0, half[1], 0, 0, 0, half[2], "geometricError",
                     error);
}

static json_t *with_content(const tileset *set, json_t *tile, karst_tile_key key, bool is_link)
{
    return karst_json_with(
        tile, "content",
        json_pack("{so}", "uri",
                  json_sprintf("%s%d/%d/%d/%d.%s%s", set->subtree->is_top ? "" : "../../../",
                               key.lod, key.x, key.y, key.z, is_link ? "json" : "glb",
                               is_link ? set->def->subtree_query : set->def->mesh_query)));
}

static json_t *with_child(json_t *tile, json_t *child)
{
    return karst_json_with(tile, "children", json_pack("[o]", child));
}

static json_t *tile_of_node(const tileset *set, int32_t index);

static json_t *with_children(const tileset *set, json_t *tile, int32_t parent)
{
    json_t *children = json_array();
    for (int32_t i = parent + 1; i < set->subtree->count; i++) {
        const karstd_subtree_node *node = &set->subtree->nodes[i];
        if (node->parent == parent && karstd_subtree_lists(node))
            children = karst_json_append(children, tile_of_node(set, i));
    }
    return karst_json_with(tile, "children", children);
}

static json_t *tile_of_node(const tileset *set, int32_t index)
{
    const karstd_subtree_node *node = &set->subtree->nodes[index];
    double error = error_at(set, node->key.lod);
    if (node->is_link) {
        json_t *link = with_content(set, tile_of(&node->bounds, error), node->key, true);
        /* A client loads a link as soon as it sees it, and CesiumJS never refines a tile with a
         * link that leads to no mesh. A tile without content in between prevents both. */
        return node->has_mesh ? link : with_child(tile_of(&node->bounds, error), link);
    }
    bool is_exact = node->state == KARST_TILE_SOLID && !node->has_children;
    json_t *tile = tile_of(&node->bounds, is_exact ? 0 : error);
    if (node->has_mesh)
        tile = with_content(set, tile, node->key, false);
    if (node->has_children)
        return with_children(set, tile, index);
    /* Ground that no finer level has must be replaced all the same, by nothing. */
    return node->goes_on && !is_exact ? with_child(tile, tile_of(&node->bounds, 0)) : tile;
}

/* It turns x, y and z into east, north and up at a place on the WGS 84 ellipsoid. */
static json_t *transform_of(const karstd_tileset_def *def)
{
    const double equator = 6378137, flattening = 1 / 298.257223563, degree = acos(-1) / 180;
    const double squashing = (1 - flattening) * (1 - flattening);
    double sin_lon = sin(def->longitude * degree), cos_lon = cos(def->longitude * degree);
    double sin_lat = sin(def->latitude * degree), cos_lat = cos(def->latitude * degree);
    double radius = equator / sqrt(cos_lat * cos_lat + squashing * sin_lat * sin_lat);
    double out = (radius + def->height) * cos_lat;
    return json_pack("[ffii fffi fffi fffi]", -sin_lon, cos_lon, 0, 0, -sin_lat * cos_lon,
                     -sin_lat * sin_lon, cos_lat, 0, cos_lat * cos_lon, cos_lat * sin_lon, sin_lat,
                     0, out * cos_lon, out * sin_lon, (radius * squashing + def->height) * sin_lat,
                     1);
}

json_t *karstd_json_tileset(const karstd_subtree *subtree, const karstd_tileset_def *def)
{
    const tileset set = {subtree, def};
    karst_region bounds = karst_no_region();
    bool lists_any = false;
    for (int32_t i = 0; i < subtree->count; i++) {
        bounds = karst_regions_union(bounds, &subtree->nodes[i].bounds);
        lists_any |= karstd_subtree_lists(&subtree->nodes[i]);
    }
    /* Leaving out a whole tileset is as wrong as that is large. */
    int32_t level = subtree->nodes[0].key.lod;
    double error = metres(ldexp(KARST_TILE_CELLS, level + (subtree->is_top ? 2 : 0)));
    json_t *root;
    if (!lists_any) {
        bounds = karst_regions_intersection(karst_region_of_tile(subtree->nodes[0].key),
                                            &subtree->region);
        root = tile_of(&bounds, 0);
    } else if (subtree->is_top) {
        root = with_children(&set, tile_of(&bounds, error), -1);
    } else {
        root = tile_of_node(&set, 0);
    }
    root = karst_json_with(root, "refine", json_string("REPLACE"));
    if (subtree->is_top && def->has_origin)
        root = karst_json_with(root, "transform", transform_of(def));
    return json_pack("{s{ss} sf so}", "asset", "version", "1.1", "geometricError", error, "root",
                     root);
}
