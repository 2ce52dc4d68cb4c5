/* SQLite needs room in its write-ahead log even to delete. So the data folder has a file of noise,
 * the *reserve*, which is removed when a deletion fails, and written again once the deleted rows
 * have been freed. Meanwhile nothing else is stored, since that would use up the room. */
#ifndef KARST_RUNTIME_STORE_RESERVE_H
#define KARST_RUNTIME_STORE_RESERVE_H

#include "runtime/store/db.h"

/* Makes the reserve as large as the database, from 256 KiB to 8 MiB, or as large as there is room
 * for. Other writes may then go on. */
void karstd_reserve_fill(karstd_db *db, const char *folder);

/* Returns false if there was none to spend, or if no write has failed for lack of room. */
bool karstd_reserve_spend(karstd_db *db, const char *folder);

#endif
