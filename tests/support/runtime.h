/* A runtime on a loop of its own, for tests that need no socket. */
#ifndef KARST_TESTS_SUPPORT_RUNTIME_H
#define KARST_TESTS_SUPPORT_RUNTIME_H

#include "runtime/runtime.h"
#include "runtime/store/folder.h"
#include "tests/support/edits.h"

typedef struct test_runtime {
    uv_loop_t loop;
    karstd_runtime runtime;
    karstd_workers bakers;
} test_runtime;

/* Returns the definition of a runtime in memory, with one worker and no demo world. */
karstd_runtime_def small_def(void);

void runtime_open(test_runtime *test, karstd_runtime_def def);
void runtime_close(test_runtime *test);

/* Returns why a runtime does not open, and fails the test if it does. */
karst_problem runtime_refusal(karstd_runtime_def def);

/* Runs the loop until a thread has handed something in. After a minute the test fails. */
void runtime_wait(test_runtime *test);

/* A karstd_change_done whose owner is an `awaited`. The outcome's record is not kept. */
typedef struct awaited {
    bool is_done;
    karstd_outcome outcome;
} awaited;
void on_awaited(void *owner, const karstd_outcome *outcome);
karstd_outcome await_change(test_runtime *test, awaited *change);

/* Creates a world of the preset "noise", which has a surface in nearly every tile. */
karstd_world *world_create(test_runtime *test, const char *name);
karstd_world *world_named(test_runtime *test, const char *name);

/* Submits one stroke without waiting. `id` may be empty. */
void edit_submit(test_runtime *test, karstd_world *world, karst_stroke2 stroke, const char *id,
                 awaited *change);

/* Digs a sphere of radius 10 at a place in whole voxels, and waits until that is committed. */
void dig(test_runtime *test, karstd_world *world, int x, int y, int z);

/* This is a request for a packed tile, which must stay in place until it is awaited. */
typedef struct awaited_tile {
    karstd_client client;
    karstd_tile_request request;
    karstd_tile *tile;
} awaited_tile;
void tile_submit(test_runtime *test, karstd_world *world, karst_tile_key key, bool pinned,
                 awaited_tile *asked);
karstd_tile *await_tile(test_runtime *test, awaited_tile *asked); /* The caller releases it. */

/* Keeps a worker busy until `worker_release`, so that a test can queue jobs behind it. */
typedef struct held_worker {
    karstd_job job;
    karstd_client client;
    karstd_want want;
    uv_sem_t is_held, may_go;
    bool is_freed;
} held_worker;
void worker_hold(test_runtime *test, held_worker *held);
/* Only queues the job, which posts `is_held` when it has a worker. */
void worker_queue_hold(test_runtime *test, held_worker *held);
void worker_release(test_runtime *test, held_worker *held);

/* Gives edits workers of their own, so that they go on while the others are held. */
void bake_apart(test_runtime *test);

/* Returns a packed tile, which the caller releases. */
karstd_tile *tile_fetch(test_runtime *test, karstd_world *world, karst_tile_key key);

/* Creates an empty folder, which is removed with all that it holds. */
karstd_path folder_create(void);
void folder_remove(const karstd_path *folder);

#endif
