/* These are the client's uploads and downloads of assets. */
#ifndef KARST_CLIENT_ASSETS_H
#define KARST_CLIENT_ASSETS_H

#include "client-lib/client.h"
#include "proto/asset_chunks.h"

/* A transfer is a call that sends one wire request after the other, until its asset is across. */
typedef struct karst_transfer {
    karst_assembly assembly; /* An upload uses only its asset. */
    char world[KARST_WORLD_NAME_MAX + 1];
    uint32_t requests;
} karst_transfer;

/* This takes a transfer's reply. Unless that is the last, the call gets its next frame. A failure
 * becomes the call's outcome. */
void karst_transfer_take(karst_call *call, const Karst__V1__Reply *reply);

/* This takes over the asset of the client's last event, which has ended a download. The caller
 * frees its bytes. */
karst_asset karst_client_take_asset(karst_client *client);

#endif
