/* This file lists the methods of KarstConnection, and has the small ones. */
#include "client-lib/godot/src/connection.h"

#include "client-lib/godot/src/classes.h"
#include "proto/access/token.h"

static void release(void *self)
{
    gd_connection *connection = self;
    gd_free_streams(connection);
    karst_reconnector_free(&connection->requests);
    karst_local_close(connection->local);
    connection->requests = (karst_reconnector){0};
    connection->local = NULL;
}

/* A save is unlocked at once, whoever still holds the object. */
static gd_value close_connection(void *self, const gd_value *const *arguments)
{
    (void)arguments;
    release(self);
    return (gd_value){0};
}

static gd_value cancel(void *self, const gd_value *const *arguments)
{
    (void)arguments;
    ((gd_connection *)self)->is_cancelled = true;
    return (gd_value){0};
}

static gd_value set_origin(void *self, const gd_value *const *arguments)
{
    gd_read_vector(arguments[0], ((gd_connection *)self)->units.origin);
    return (gd_value){0};
}

static gd_value set_token(void *self, const gd_value *const *arguments)
{
    gd_connection *connection = self;
    char token[KARST_TOKEN_MAX + 1];
    if (!gd_read_text(arguments[0], token, sizeof token))
        return gd_failure(KARST_ERR_TOO_LARGE, "the token is too long");
    karst_status status = KARST_OK;
    if (connection->is_hybrid && connection->local) {
        status = karst_local_set_token(connection->local, token);
    } else if (connection->view) {
        status = karst_reconnector_set_token(&connection->requests, token);
        status = status ? status : karst_stream_set_token(connection->view, token);
        status = status ? status : karst_stream_set_token(connection->anchors, token);
    }
    return status == KARST_OK ? (gd_value){0} : gd_failure(status, "");
}

/* It tells why a hybrid is without its server, and gives null if it is not. */
static gd_value check_upstream(void *self, const gd_value *const *arguments)
{
    (void)arguments;
    gd_connection *connection = self;
    karst_local_error error;
    karst_status status = connection->is_hybrid && connection->local
                              ? karst_local_upstream_status(connection->local, &error)
                              : KARST_OK;
    return status == KARST_OK ? (gd_value){0} : gd_failure(status, error.message);
}

const gd_class gd_connection_class = {
    "KarstConnection", sizeof(gd_connection), release,
    (const gd_method[]){{"open", gd_open, {GD_TYPE(DICTIONARY)}},
                        {"cancel", cancel},
                        {"close", close_connection},
                        {"set_origin", set_origin, {GD_TYPE(VECTOR3I)}},
                        {"set_token", set_token, {GD_TYPE(STRING)}},
                        {"check_upstream", check_upstream},
                        {"restart_streams", gd_restart_streams, {GD_TYPE(FLOAT), GD_TYPE(BOOL)}},
                        {"look", gd_look, {GD_TYPE(DICTIONARY)}},
                        {"anchor", gd_anchor, {GD_TYPE(ARRAY), GD_TYPE(FLOAT)}},
                        {"poll_view", gd_poll_view},
                        {"poll_anchors", gd_poll_anchors},
                        {"send", gd_send, {GD_TYPE(DICTIONARY)}},
                        {"poll_reply", gd_poll_reply},
                        {NULL}}};
