/* This read job lists a world's edit bricks as they are stored, page by page, for an export. They
 * come in the order of the tree, so that a page changes few indexes when it is imported. */
#ifndef KARST_RUNTIME_WORLDS_BRICK_PAGES_H
#define KARST_RUNTIME_WORLDS_BRICK_PAGES_H

#include "runtime/worlds/reads.h"

enum {
    KARSTD_PAGE_BRICKS = 256
};

/* Fails unless a brick can have that key. */
karst_status karstd_brick_key_read(const Karst__V1__Brick *brick, karst_brick_key *key,
                                   karst_problem *problem);

/* A worker calls this to append the reply. It returns false if there is no memory. */
typedef bool karstd_bricks_encoder(uint64_t tag, const Karst__V1__Bricks *page,
                                   karst_buffer *reply);

/* The page starts after the brick with that valid key, or with the first for NULL. */
karstd_read_job *karstd_brick_page_job_new(const karst_brick_key *after,
                                           karstd_bricks_encoder *encode, uint64_t tag);

/* Tells whether a key of any numbers is that of a brick in the world. */
bool karstd_brick_key_valid(karst_brick_key key);

#endif
