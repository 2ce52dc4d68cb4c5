/* Detaching works out the patch that takes the loose pieces out of an edit's draft, at every LOD,
 * and that describes each of them. */
#ifndef KARST_RUNTIME_WORLDS_DETACH_H
#define KARST_RUNTIME_WORLDS_DETACH_H

#include "runtime/worlds/patch.h"

typedef struct karstd_detaching karstd_detaching;

karstd_detaching *karstd_detaching_new(void);

/* Both take NULL. */
void karstd_detaching_free(karstd_detaching *self);
size_t karstd_detaching_bytes(const karstd_detaching *self);

/* Works while the slice lasts, and tells whether the patch is complete. It stays empty if nothing
 * comes loose. */
bool karstd_detaching_run(karstd_detaching *self, karstd_slice *slice, karst_buffer *patch);

#endif
