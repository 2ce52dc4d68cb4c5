/* A product is a form in which a tile is asked for. Each has one descriptor, which sessions, HTTP
 * routes and the karst command all go by. docs/architecture.md tells how to add one. */
#ifndef KARST_RUNTIME_WORLDS_PRODUCTS_H
#define KARST_RUNTIME_WORLDS_PRODUCTS_H

#include "base/problem.h"
#include "core/karst_finish.h"
#include "core/karst_water.h"
#include "proto/codec.h"

enum {
    KARST_PRODUCT_GLB = 0x8000 /* Numbers from here on are not offered over the protocol. */
};

/* This says which tile to make. */
typedef struct karst_product_request {
    const karst_plan *plan;
    karst_tile_key key;
    uint32_t skirt_mask; /* It is 0 unless the product takes skirts. */
    /* Finding a tile's props can take long, so the caller does that first, if the product has any.
     */
    const karst_prop *props;
    size_t prop_count;
    uint32_t options;    /* These are bits of KARST_WITH_..., of those that the product takes. */
    karst_finish finish; /* It is zero unless the product takes skirts. */
} karst_product_request;

static inline bool karst_product_has_props(uint32_t options, karst_tile_key key)
{
    return options & KARST_WITH_PROPS && key.lod < KARST_PROP_LODS;
}

typedef struct karst_product {
    karst_tile_product number;
    const char *extension;  /* HTTP and `karst tile` know it by this. It may be NULL. */
    const char *media_type; /* NULL stands for application/octet-stream. */
    uint32_t options;       /* It takes these bits of KARST_WITH_.... */
    bool takes_skirts;      /* It is a mesh, which can be finished too. */
    bool is_small;          /* It is about the size of a packed tile, so more may be in flight. */
    /* It sets the state, the content and any sections of `plain`. The content may live in the
     * codec's scratch or in its buffer. */
    karst_status (*make)(karst_codec *codec, const karst_product_request *request,
                         karst_plain *plain);
} karst_product;

#define KARST_DECLARE_PRODUCT(name, ...) extern const karst_product karst_product_##name;
KARST_TILE_PRODUCTS(KARST_DECLARE_PRODUCT)
extern const karst_product karst_product_density_predicted, karst_product_glb;

/* These give NULL if there is no such product. An extension starts with its dot. */
const karst_product *karst_product_of(karst_tile_product number);
const karst_product *karst_product_of_extension(const char *extension);

/* It lists the products' extensions, and gives NULL past the last. */
const char *karst_product_extension(int32_t index);

/* It refuses the options that the product does not take. */
karst_status karst_product_check_options(const karst_product *product, uint32_t options,
                                         karst_problem *problem);

/* It reads the error that simplifying may make, in cells, into a karst_finish's `max_error`. A text
 * of NULL is 0. */
karst_status karst_parse_mesh_error(const char *what, const char *text, uint32_t *max_error,
                                    karst_problem *problem);

/* It packs the tile's water with the codec's scratch. The size is 0 if there is none, or the
 * request does not ask for it. */
karst_status karst_product_water(karst_codec *codec, const karst_product_request *request,
                                 uint8_t bytes[KARST_PACKED_WATER_MAX], size_t *size);

/* The result lives until the codec's scratch or buffer is next used. A number that no product has
 * gives KARST_ERR_UNSUPPORTED. */
karst_status karst_product_make(karst_codec *codec, karst_tile_product number,
                                const karst_product_request *request, karst_plain *plain);

#endif
