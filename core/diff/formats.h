/* Edits and snapshots travel as byte strings. docs/formats.md gives their bytes. */
#ifndef KARST_DIFF_FORMATS_H
#define KARST_DIFF_FORMATS_H

#include "core/diff/brick.h"

enum {
    KARST_EDIT_VERSION = 2,    /* An edit whose strokes all follow rules 1 has version 1. */
    KARST_SNAPSHOT_VERSION = 2 /* Version 1 lacks the terrain's sum, and is still read. */
};

typedef struct karst_edit_head {
    uint64_t version, revision, digest;
    uint32_t stroke_count;
} karst_edit_head;

karst_status karst_edit_head_read(karst_reader *in, karst_edit_head *head);

karst_stroke2 karst_stroke_read(karst_reader *in);

/* These write and read the members that rules 2 added: a mask, and those that are not 0. */
void karst_later_members_write(karst_writer *out, const karst_stroke2 *stroke);
void karst_later_members_read(karst_reader *in, karst_stroke2 *stroke);

/* A key outside the world is a fault. */
karst_zone_key karst_zone_key_read(karst_reader *in);

#endif
