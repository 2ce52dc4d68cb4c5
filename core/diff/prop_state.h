/* Props are generated, so all that is kept of one is what edits have done to it: whether it was
 * removed, and how far it has followed the ground along its line. That *state* lies in the bricks
 * of KARST_PROP_LAYER, at the lattice point where the prop's generated edge, its *home*, starts. */
#ifndef KARST_DIFF_PROP_STATE_H
#define KARST_DIFF_PROP_STATE_H

#include "core/field/props.h"

typedef struct karst_prop_state {
    bool is_removed;
    int32_t shift; /* It counts edges from its home, up to KARST_PROP_DRIFT either way. */
} karst_prop_state;

/* This is a generated prop, whether or not it still stands. */
typedef struct karst_found_prop {
    karst_prop prop; /* It is as it was generated. */
    const karst_prop_line *line;
    int32_t home[3];
    bool starts_solid;
    karst_prop_state state;
} karst_found_prop;

typedef struct karst_prop_search {
    const karst_plan *plan; /* It sees the edits, if there are any. */
    karst_scratch *scratch;
    karst_region region; /* It is at most a tile wide. */
    /* If this is set, the region lies in that tile, and is sampled once for all its lines. */
    const karst_tile_key *tile;
    /* Unless it is NULL, this can spare the sampling of a line, whose edges start in `edges`. */
    bool (*wants)(void *context, const karst_region *edges, int axis);
    void (*visit)(void *context, const karst_found_prop *found);
    void *context;
} karst_prop_search;

/* It visits the props whose edge, once shifted, starts in the region. It leaves the scratch as it
 * was, and so must `visit`. */
void karst_search_props(const karst_prop_search *search);

/* It gives the edges from `low` to `high` edges away from the prop's home. */
karst_region karst_prop_edges(const karst_found_prop *found, int32_t low, int32_t high);

/* It tells whether the edited ground would bear the prop at that shift, and if so puts `*prop`
 * there. */
bool karst_prop_stands(const karst_plan *plan, karst_scratch *scratch,
                       const karst_found_prop *found, int32_t shift, karst_prop *prop);

/* It changes the prop's state in a store. */
void karst_prop_state_put(const karst_brick_store *store, karst_scratch *scratch,
                          const karst_found_prop *found, karst_prop_state state);

/* It gives the homes whose state a brick has. */
karst_region karst_prop_homes(karst_brick_key key);

#endif
