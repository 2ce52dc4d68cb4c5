/* This header has an edit as it is asked for, and edits as JSON. The server and the karst command
 * share both. */
#ifndef KARST_PROTO_EDITS_EDIT_H
#define KARST_PROTO_EDITS_EDIT_H

#include "base/problem.h"
#include "core/karst_edit.h"
#include "proto/edits/filter.h"

enum {
    KARST_LIMIT_BOXES_MAX = 32,
    /* No patch has more, so that its edit fits in a request of the usual size, for an import. */
    KARST_PATCH_BYTES = 384 << 10
};

/* These say where a token may edit. Zeroed ones allow everything. */
typedef struct karst_place_limits {
    int32_t size; /* Unless it is 0, an edit must fit in a cube of this many voxels. */
    bool has_boxes;
    uint32_t box_count;
    karst_region boxes[KARST_LIMIT_BOXES_MAX];
} karst_place_limits;

/* These say what the maker of an edit may not do. They are heeded only once the edit has proved to
 * be no retry, since one that was accepted under other limits or rules must still get its first
 * reply. */
typedef struct karst_edit_restraints {
    karst_problem refusal; /* Unless its status is KARST_OK, the strokes are not allowed. */
    bool may_not_add[KARST_MATERIAL_MAX + 1], may_not_remove[KARST_MATERIAL_MAX + 1];
    bool heeds_protection; /* The world's protected boxes apply. */
    bool undoes_only_own;
    karst_place_limits places; /* A patch is judged by these, once it is known. */
} karst_edit_restraints;

/* A zeroed one is empty, and unrestrained. The owner calls karst_edit_free. */
typedef struct karst_edit_request {
    char id[KARST_LABEL_MAX + 1], actor[KARST_LABEL_MAX + 1]; /* Either may be empty. */
    uint64_t expected_revision, time_ms;
    bool has_expected, dry_run, detach;
    uint32_t rules;       /* Each stroke has these too. */
    karst_buffer strokes; /* It holds an array of karst_stroke2. */
    karst_edit_restraints restraints;
    Karst__V1__EditFilter *undo; /* It is NULL, or from karst_filter_copy. */
    bool has_patch;              /* An import brings the patch, which may be empty. */
    karst_buffer patch;
} karst_edit_request;

static inline bool karst_edit_makes_patch(const karst_edit_request *edit)
{
    return edit->undo || edit->detach;
}

void karst_edit_free(karst_edit_request *edit);

/* It copies an undo's filter and a patch into the edit. Either may be NULL. */
karst_status karst_edit_add_undo(const Karst__V1__EditFilter *undo,
                                 const ProtobufCBinaryData *patch, karst_edit_request *edit,
                                 karst_problem *problem);

static inline uint32_t karst_edit_count(const karst_edit_request *edit)
{
    return (uint32_t)(edit->strokes.size / sizeof(karst_stroke2));
}

static inline const karst_stroke2 *karst_edit_strokes(const karst_edit_request *edit)
{
    return (const void *)edit->strokes.bytes;
}

/* It puts the edit and its strokes under these rules. */
void karst_edit_set_rules(karst_edit_request *edit, uint32_t rules);

/* It appends the strokes of a message. Of too many it takes just enough to fail karst_edit_check.
 */
karst_status karst_edit_add_strokes(Karst__V1__Stroke *const *strokes, size_t count, uint32_t rules,
                                    karst_edit_request *edit, karst_problem *problem);

enum {
    /* A stroke writes distances around its shape, which can shift a surface that lies near. Nothing
     * at LOD 0 changes further out than this many voxels, as karst_tiles_reached promises. */
    KARST_STROKE_REACH = 8
};

/* These give the voxels that a valid stroke, or all of a checked edit's, can change at LOD 0. */
karst_region karst_stroke_reach(const karst_stroke2 *stroke);
karst_region karst_edit_reach(const karst_edit_request *edit);

/* It checks and copies an id or an actor. NULL is empty. */
karst_status karst_edit_label(const char *what, const char *text, char label[KARST_LABEL_MAX + 1],
                              karst_problem *problem);

/* It checks every stroke, and the sum of their karst_stroke_volume, which it leaves in
 * `*volume`. */
karst_status karst_edit_check(const karst_edit_request *edit, const karst_plan *plan,
                              uint64_t volume_limit, uint64_t *volume, karst_problem *problem);

/* It gives the record's revision, digest, chain, rules, changed box and volumes. */
json_t *karst_json_edited(const karst_edit_record *record, bool dry_run, bool repeated,
                          karst_legend legend);

/* It gives the same with its id, actor, time and strokes. */
json_t *karst_json_record(const karst_edit_record *record, karst_legend legend);

#endif
