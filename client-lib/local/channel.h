/* A channel is the transport between one client, on any thread, and its session on the loop. */
#ifndef KARST_CLIENT_LOCAL_CHANNEL_H
#define KARST_CLIENT_LOCAL_CHANNEL_H

#include "client-lib/local/instance.h"

/* This returns the table through which libkarst opens and uses channels. */
const karst_local_methods *karst_channel_methods(void);

/* This gives the loop's next turn to the channels that clients have opened, written to, read from
 * or closed. Only the loop's thread may call this and the next function. */
void karst_channels_take_signals(karst_local *local);

/* This frees every session, and tells its client that the instance has closed. */
void karst_channels_close(karst_local *local);

#endif
