/* An import makes a world from its edit bricks and the end of its history, which arrive in parts.
 * Each part is one short transaction on the writer's thread, under a number that no world has yet.
 * The import's temporary world is recorded as a fork of that number, so however the import is cut
 * off, deleting that world frees its rows. All of an import's state is in those rows. */
#ifndef KARST_RUNTIME_WORLDS_IMPORT_H
#define KARST_RUNTIME_WORLDS_IMPORT_H

#include "runtime/worlds/catalog.h"

/* Checks and stores a part, whole or not at all. Any message is safe. */
karst_status karstd_import_add(const karstd_catalog *catalog, const Karst__V1__AddToImport *part,
                               karst_problem *problem);

/* Checks that the bricks give the last edit's digest, within the caller's transaction. It gives the
 * import's lineage and head, and makes the row's id that of its number. */
karst_status karstd_import_check(const karstd_catalog *catalog, const char *temporary,
                                 karstd_world_row *row, karstd_lineage *lineage, karstd_head *head,
                                 karst_problem *problem);

#endif
