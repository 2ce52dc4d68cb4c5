/* Edits and snapshots travel as byte strings. docs/formats.md gives their bytes. */
#ifndef KARST_DIFF_FORMATS_H
#define KARST_DIFF_FORMATS_H

#include "core/diff/brick.h"

enum {
    KARST_EDIT_VERSION = 1,
    KARST_SNAPSHOT_VERSION = 2 /* Version 1 lacks the terrain's sum, and is still read. */
};

karst_stroke karst_stroke_read(karst_reader *in);

/* A key outside the world is a fault. */
karst_zone_key karst_zone_key_read(karst_reader *in);

#endif
