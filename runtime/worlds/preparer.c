#include "runtime/worlds/preparer.h"

static void on_loaded(karstd_asset_wait *wait, const karst_problem *problem)
{
    karstd_change *change = KARSTD_OWNER(wait, karstd_change, asset_wait);
    karstd_preparer *self = change->preparer;
    karstd_link_remove(&change->link);
    change->lacks_terrain = problem->status == KARST_OK;
    if (problem->status == KARST_ERR_LIMIT && change->done && self->make_room(self->worlds)) {
        karstd_write_queue_send_back(self->queue,
                                     change); /* It comes back once those worlds are gone. */
        return;
    }
    if (problem->status != KARST_OK)
        change->outcome.problem = *problem;
    /* A creation may only have named an asset that was never uploaded. */
    if (problem->status == KARST_ERR_NO_ASSET && change->kind != KARSTD_CREATE)
        karstd_count(self->metrics, KARSTD_STORE_ERRORS, 1);
    self->on_step(self->worlds, change);
}

void karstd_preparer_step(karstd_preparer *self, karstd_change *change)
{
    if (change->terrain->is_built) {
        change->lacks_terrain = false;
        karstd_write_queue_send_back(self->queue, change);
        return;
    }
    change->preparer = self;
    change->asset_wait.done = on_loaded;
    karstd_list_append(&self->waiting, &change->link);
    karstd_asset *asset = karstd_asset_set_lacking(change->terrain->assets);
    if (asset)
        karstd_asset_load(self->loader, asset, &change->asset_wait);
    else
        karstd_terrain_load(self->loader, change->terrain, &change->asset_wait);
}

bool karstd_preparer_withdraw(karstd_preparer *self, karstd_change *change)
{
    if (!change->asset_wait.want.job)
        return false;
    karstd_link_remove(&change->link);
    karstd_asset_loader_withdraw(self->loader, &change->asset_wait.want);
    return true;
}

void karstd_preparer_stop(karstd_preparer *self)
{
    KARSTD_EACH (karstd_change, change, &self->waiting, link) {
        karstd_preparer_withdraw(self, change);
        karstd_change_free(change);
    }
}
