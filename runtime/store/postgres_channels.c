#include "runtime/store/postgres_channels.h"

#include <stdlib.h>

#include "base/process.h"

typedef struct channel {
    uint64_t world;
    bool is_wanted;
    karstd_entry in_table;
    karstd_link link;
} channel;

void karstd_channels_init(karstd_channels *channels)
{
    karstd_must_succeed(uv_mutex_init(&channels->lock));
    karstd_table_init(&channels->by_world, sizeof(uint64_t));
    karstd_link_init(&channels->told);
    karstd_link_init(&channels->untold);
}

void karstd_channels_free(karstd_channels *channels)
{
    karstd_channels_forget(channels);
    for (karstd_link *link; (link = karstd_list_pop(&channels->untold));)
        free(KARSTD_OWNER(link, channel, link));
    karstd_table_free(&channels->by_world);
    uv_mutex_destroy(&channels->lock);
}

void karstd_channels_want(karstd_channels *channels, uint64_t world, bool is_wanted)
{
    uv_mutex_lock(&channels->lock);
    karstd_entry *found = karstd_table_find(&channels->by_world, &world);
    channel *one = found ? KARSTD_OWNER(found, channel, in_table) : karstd_alloc(sizeof *one);
    if (!found) {
        one->world = world;
        karstd_link_init(&one->link);
        karstd_table_add(&channels->by_world, &one->in_table, &one->world);
    }
    one->is_wanted = is_wanted;
    karstd_list_move_last(&channels->untold, &one->link);
    uv_mutex_unlock(&channels->lock);
}

void karstd_channels_forget(karstd_channels *channels)
{
    uv_mutex_lock(&channels->lock);
    for (karstd_link *link; (link = karstd_list_pop(&channels->told));)
        karstd_list_append(&channels->untold, link);
    uv_mutex_unlock(&channels->lock);
}

/* Copies the next channel that the connection is to be told of. Returns false if there is none. */
static bool take_untold(karstd_channels *channels, channel *copy)
{
    uv_mutex_lock(&channels->lock);
    karstd_link *link = karstd_list_pop(&channels->untold);
    channel *one = link ? KARSTD_OWNER(link, channel, link) : NULL;
    if (one)
        *copy = *one;
    if (one && one->is_wanted) {
        karstd_list_append(&channels->told, link);
    } else if (one) {
        karstd_table_remove(&channels->by_world, &one->in_table);
        free(one);
    }
    uv_mutex_unlock(&channels->lock);
    return link != NULL;
}

bool karstd_channels_update(karstd_channels *channels, karstd_postgres_link *link,
                            karstd_notify *notify, void *context)
{
    for (channel one; link->handle && take_untold(channels, &one);) {
        karstd_postgres_run(link, "SELECT karst_follow($1, $2)",
                            KARSTD_VALUES(karstd_number(one.world), karstd_number(one.is_wanted)));
        if (one.is_wanted)
            notify(context, (karstd_notification){one.world, UINT64_MAX});
    }
    return link->handle != NULL;
}
