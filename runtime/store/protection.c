#include "runtime/store/protection.h"

#include <stdlib.h>

#include "base/bytes.h"
#include "base/process.h"
#include "base/regions.h"
#include "proto/values.h"
#include "runtime/store/lineage.h"

enum {
    BOXES_MAX = 1024
};

const Karst__V1__Protection *karstd_protection_list(const karstd_protection *protection)
{
    static const Karst__V1__Protection empty = KARST__V1__PROTECTION__INIT;
    return protection ? protection->list : &empty;
}

void karstd_protection_hold(karstd_protection **holder, karstd_protection *protection)
{
    karstd_protection *old = *holder;
    if (old == protection)
        return;
    if (protection)
        atomic_fetch_add_explicit(&protection->references, 1, memory_order_relaxed);
    *holder = protection;
    if (!old || atomic_fetch_sub_explicit(&old->references, 1, memory_order_acq_rel) > 1)
        return;
    karst_message_free(old->list);
    free(old);
}

/* ---- Checking edits ---- */

/* Returns the name of the first box that meets these voxels, or NULL. */
static const char *box_meeting(const karstd_protection *protection, const karst_region *voxels)
{
    for (size_t i = 0; protection && i < protection->list->n_boxes; i++) {
        karst_region region = karst_region_of_message(protection->list->boxes[i]->region);
        if (karst_regions_overlap(voxels, &region))
            return protection->list->boxes[i]->name;
    }
    return NULL;
}

karst_status karstd_protection_check_region(const karstd_protection *protection,
                                            const karst_region *voxels, karst_problem *problem)
{
    const char *name = box_meeting(protection, voxels);
    return name ? karst_fail(problem, KARST_ERR_FORBIDDEN,
                             "the edit would change the protected box '%s'", name)
                : KARST_OK;
}

karst_status karstd_protection_check(const karstd_protection *protection,
                                     const karst_edit_request *edit, karst_problem *problem)
{
    for (uint32_t i = 0; protection && i < karst_edit_count(edit); i++) {
        karst_region reach = karst_stroke_reach(&karst_edit_strokes(edit)[i]);
        const char *name = box_meeting(protection, &reach);
        if (name)
            return karst_fail(problem, KARST_ERR_FORBIDDEN,
                              "stroke %u: it comes within %d voxels of the protected box '%s'",
                              i + 1, KARST_STROKE_REACH, name);
    }
    return KARST_OK;
}

/* ---- Rows ---- */

static uint64_t sum_of(const void *bytes, size_t size)
{
    uint8_t hash[KARST_HASH_SIZE];
    karst_hash(bytes, size, hash);
    return karst_load64(hash) | 1;
}

karst_status karstd_store_read_protection(karstd_db *db, uint64_t world, karstd_protection **holder,
                                          karst_problem *problem)
{
    const karstd_value *row = KARSTD_SELECT(
        db,
        "SELECT protection, boxes FROM heads LEFT JOIN protections USING (world) WHERE world = $1",
        karstd_number(world));
    uint64_t sum = row && row[1].kind != KARSTD_IS_NULL ? sum_of(row[1].bytes, row[1].size) : 0;
    bool is_sound = row && row[0].number == sum;
    Karst__V1__Protection *list =
        is_sound && sum ? karst__v1__protection__unpack(NULL, row[1].size, row[1].bytes) : NULL;
    karstd_protection *read = list ? karstd_alloc(sizeof *read) : NULL;
    if (read)
        *read = (karstd_protection){1, sum, list};
    karst_status status = karstd_db_end(db, problem);
    if (status == KARST_OK && !is_sound)
        status = karstd_store_missing(db, world, "a world's protected boxes are missing or altered",
                                      problem);
    else if (status == KARST_OK && sum && !read)
        status = karstd_no_memory("the protected boxes", problem);
    karstd_protection_hold(status == KARST_OK ? holder : &read, NULL);
    if (status == KARST_OK)
        *holder = read;
    return status;
}

static karst_status write_list(karstd_db *db, uint64_t world, const Karst__V1__Protection *list,
                               karst_problem *problem)
{
    uint8_t *bytes = malloc(karst__v1__protection__get_packed_size(list) + 1);
    if (!bytes)
        return karstd_no_memory("the protected boxes", problem);
    size_t size = karst__v1__protection__pack(list, bytes);
    karst_status status = KARSTD_EXECUTE(db, problem, "DELETE FROM protections WHERE world = $1",
                                         karstd_number(world));
    if (status == KARST_OK && size > 0)
        status = KARSTD_EXECUTE(db, problem, "INSERT INTO protections VALUES ($1, $2)",
                                karstd_number(world), karstd_bytes(bytes, size));
    if (status == KARST_OK)
        status =
            KARSTD_EXECUTE(db, problem, "UPDATE heads SET protection = $1 WHERE world = $2",
                           karstd_number(size > 0 ? sum_of(bytes, size) : 0), karstd_number(world));
    free(bytes);
    return status;
}

karst_status karstd_store_copy_protection(karstd_db *db, uint64_t source, uint64_t world,
                                          karst_problem *problem)
{
    karstd_protection *protection = NULL;
    karst_status status = karstd_store_read_protection(db, source, &protection, problem);
    if (protection)
        status = write_list(db, world, protection->list, problem);
    karstd_protection_hold(&protection, NULL);
    return status;
}

/* ---- Changing ---- */

static karst_status check_box(const Karst__V1__ProtectedBox *box, karst_problem *problem)
{
    if (karst_check_name("box", box->name, problem) != KARST_OK)
        return problem->status;
    /* Fields that this server does not know might narrow a box, and could be of any size. */
    if (box->base.n_unknown_fields || (box->region && box->region->base.n_unknown_fields))
        return karst_fail(problem, KARST_ERR_UNSUPPORTED,
                          "the box '%s' has a field that this server does not know", box->name);
    karst_region region = karst_region_of_message(box->region);
    for (int axis = 0; axis < 3; axis++) {
        if (region.low[axis] > region.high[axis])
            return karst_fail(problem, KARST_ERR_BAD_REQUEST, "the box '%s' is empty", box->name);
    }
    return KARST_OK;
}

/* Takes the box of that name, if there is one, out of the list. Returns its place in the order. */
static size_t take_out(Karst__V1__Protection *list, const char *name)
{
    size_t place = 0;
    for (size_t end = list->n_boxes; place < end;) {
        size_t middle = place + (end - place) / 2;
        if (strcmp(list->boxes[middle]->name, name) < 0)
            place = middle + 1;
        else
            end = middle;
    }
    if (place < list->n_boxes && strcmp(list->boxes[place]->name, name) == 0)
        memmove((void *)&list->boxes[place], (void *)&list->boxes[place + 1],
                (--list->n_boxes - place) * sizeof(Karst__V1__ProtectedBox *));
    return place;
}

/* The list has room for BOXES_MAX, and borrows its boxes. */
static karst_status apply(const Karst__V1__Protect *change, Karst__V1__Protection *list,
                          karst_problem *problem)
{
    for (size_t i = 0; i < change->n_remove; i++) {
        if (karst_check_name("box", change->remove[i], problem) != KARST_OK)
            return problem->status;
        take_out(list, change->remove[i]);
    }
    for (size_t i = 0; i < change->n_put; i++) {
        if (check_box(change->put[i], problem) != KARST_OK)
            return problem->status;
        size_t place = take_out(list, change->put[i]->name);
        if (list->n_boxes == BOXES_MAX)
            return karst_fail(problem, KARST_ERR_TOO_LARGE,
                              "a world has at most %d protected boxes", BOXES_MAX);
        memmove((void *)&list->boxes[place + 1], (void *)&list->boxes[place],
                (list->n_boxes++ - place) * sizeof(Karst__V1__ProtectedBox *));
        list->boxes[place] = change->put[i];
    }
    return KARST_OK;
}

karst_status karstd_store_change_protection(karstd_db *db, uint64_t world,
                                            const Karst__V1__Protect *change,
                                            karst_problem *problem)
{
    karstd_protection *stored = NULL;
    if (karstd_db_check_room(db, problem) != KARST_OK ||
        karstd_store_read_protection(db, world, &stored, problem) != KARST_OK)
        return problem->status;
    Karst__V1__ProtectedBox *boxes[BOXES_MAX];
    Karst__V1__Protection list = KARST__V1__PROTECTION__INIT;
    list.boxes = boxes;
    for (; stored && list.n_boxes < stored->list->n_boxes && list.n_boxes < BOXES_MAX;
         list.n_boxes++)
        boxes[list.n_boxes] = stored->list->boxes[list.n_boxes];
    karst_status status = apply(change, &list, problem);
    if (status == KARST_OK)
        status = write_list(db, world, &list, problem);
    karstd_protection_hold(&stored, NULL);
    return status;
}
