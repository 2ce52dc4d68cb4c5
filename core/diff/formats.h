/* Edits and snapshots as byte strings. docs/formats.md gives their bytes. */
#ifndef KARST_DIFF_FORMATS_H
#define KARST_DIFF_FORMATS_H

#include "core/diff/brick.h"

enum {
    KARST_EDIT_VERSION = 1,
    KARST_SNAPSHOT_VERSION = 2, /* Version 1 lacks the terrain's sum, and is still read. */
    KARST_STROKE_BYTES_MAX = 9 * 5 + 6 * 10 + 33
};

void karst_stroke_write(karst_writer *out, const karst_stroke *stroke);
karst_stroke karst_stroke_read(karst_reader *in);

void karst_zone_key_write(karst_writer *out, karst_zone_key zone);
karst_zone_key karst_zone_key_read(karst_reader *in); /* One outside the world is a fault. */

/* An edit is this, its strokes, and then for each zone that it changed the key and karst_put_sum of
 * its sum. */
void karst_edit_begin(karst_writer *out, uint64_t revision, uint64_t digest, uint32_t count);

/* A snapshot is this, and then zones. A `whole` one says that no other zone has an edit. */
void karst_snapshot_begin(karst_writer *out, uint32_t version, const karst_plan *plan,
                          uint64_t revision, bool whole);
void karst_snapshot_add(karst_writer *out, karst_scratch *scratch, karst_zone_key zone,
                        const karst_edit_brick *const bricks[KARST_ZONE_BRICKS]);

#endif
