/* A KarstConnection is all that one KarstTerrain holds of Karst: an instance unless it uses a
 * server, a client for requests, a stream for the picture and one for collision.
 *
 * `open` blocks, and is for a loading thread, during which only `cancel` may be called. All other
 * methods return at once, and belong to the main thread. */
#ifndef KARST_GODOT_CONNECTION_H
#define KARST_GODOT_CONNECTION_H

#include <stdatomic.h>

#include "client-lib/godot/src/units.h"
#include "client-lib/karst_stream.h"
#include "client-lib/local/karst_local.h"
#include "client-lib/reconnector.h"
#include "proto/values.h"

enum {
    GD_PATH_SIZE = 4096
};

typedef struct gd_connection {
    karst_local *local;
    bool is_hybrid;
    atomic_bool is_cancelled;
    karst_reconnector requests;
    karst_request_id greeting;    /* Each new client first asks for the world, by this request. */
    karst_stream *view, *anchors; /* They are both NULL, or neither. */
    char world[KARST_WORLD_NAME_MAX + 1];
    gd_units units;
} gd_connection;

/* These are the methods, of opening.c, streams.c and requests.c.
 * Each gives a gd_failure if it fails. */
gd_value gd_open(void *self, const gd_value *const *arguments);
gd_value gd_restart_streams(void *self, const gd_value *const *arguments);
gd_value gd_look(void *self, const gd_value *const *arguments);
gd_value gd_anchor(void *self, const gd_value *const *arguments);
gd_value gd_poll_view(void *self, const gd_value *const *arguments);
gd_value gd_poll_anchors(void *self, const gd_value *const *arguments);
gd_value gd_send(void *self, const gd_value *const *arguments);
gd_value gd_poll_reply(void *self, const gd_value *const *arguments);

void gd_free_streams(gd_connection *connection);

/* It gives an edit with the members of KarstEdit, and the `chain` of its history. */
gd_value gd_record(const gd_units *units, const karst_edit_record *record);

#endif
