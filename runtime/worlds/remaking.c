#include "runtime/worlds/remaking.h"

#include <inttypes.h>
#include <stdio.h>

#include "base/process.h"
#include "runtime/jobs/accounts.h"
#include "runtime/worlds/write_queue.h"

enum {
    PAGE_EDITS = 64,
    /* No further edit is sent past either of these, which leaves `edit_queue` to the players. */
    EDITS_IN_FLIGHT = 64,
    STROKES_IN_FLIGHT = 256,
    CHECKED_STROKES = 4096 /* The first pass gives the loop back after this many. */
};

typedef struct sent_edit {
    karstd_change *change;
    uint32_t stroke_count;
} sent_edit;

typedef struct karstd_remaking {
    karstd_worlds *worlds;
    karstd_change *whole; /* The owner holds this. It gathers the outcome, and has the payer. */
    karstd_change *step;  /* The writer has this, unless it is NULL. */
    char name[KARST_WORLD_NAME_MAX + 1];
    bool is_temporary;

    karstd_old_edits old;
    karstd_world *draft, *fork; /* Each is retained, or NULL. The first is the temporary world. */
    /* A first pass only reads, so that a missing material is found before any baking. */
    bool only_checks;
    karstd_records page; /* These edits follow the revision `taken`. */
    uint64_t taken, made;
    sent_edit sent[EDITS_IN_FLIGHT]; /* It has those after `made`, by revision modulo its size. */
    uint32_t strokes_in_flight;
} karstd_remaking;

/* ---- Ending ---- */

static void stop_work(karstd_remaking *self)
{
    if (self->step)
        karstd_worlds_abandon(self->worlds, self->step);
    self->step = NULL;
    for (size_t i = 0; i < EDITS_IN_FLIGHT; i++) {
        if (self->sent[i].change)
            karstd_worlds_abandon(self->worlds, self->sent[i].change);
        self->sent[i].change = NULL;
    }
}

static void free_remaking(karstd_remaking *self)
{
    if (self->draft)
        self->draft->remaking = NULL;
    karstd_world_release(self->draft);
    karstd_world_release(self->fork);
    karstd_records_free(&self->page);
    karstd_change_free(self->whole);
    free(self);
}

static void answer(karstd_remaking *self)
{
    karstd_change *whole = self->whole;
    whole->outcome.world = self->fork;
    whole->done(whole->owner, &whole->outcome);
    free_remaking(self);
}

static void on_draft_deleted(void *owner, const karstd_outcome *outcome)
{
    (void)outcome;
    answer(owner);
}

/* The answer waits for the deletion, so that the client never sees the temporary world after it. */
static void conclude(karstd_remaking *self)
{
    stop_work(self);
    if (!self->draft)
        answer(self);
    else
        self->step = karstd_worlds_discard_then(self->worlds, self->draft, on_draft_deleted, self);
}

static void fail_at(karstd_remaking *self, uint64_t revision, const karst_problem *cause)
{
    karst_fail(&self->whole->outcome.problem, cause->status,
               "edit %" PRIu64 " cannot be made again: %s", revision, cause->message);
    conclude(self);
}

static void on_forked(void *owner, const karstd_outcome *outcome)
{
    karstd_remaking *self = owner;
    karstd_outcome *own = &self->whole->outcome;
    self->step = NULL;
    self->fork = outcome->world ? karstd_world_retain(outcome->world) : NULL;
    own->problem = outcome->problem;
    own->created = outcome->created;
    own->edits = self->draft ? KARST__V1__FORKED_EDITS__FORKED_EDITS_REMADE
                             : KARST__V1__FORKED_EDITS__FORKED_EDITS_SHARED;
    conclude(self);
}

void karstd_remaking_abandon(karstd_change *change)
{
    karstd_remaking *self = change->remaking;
    stop_work(self);
    if (self->draft)
        karstd_worlds_discard(self->worlds, self->draft);
    if (change->outcome.created && self->is_temporary)
        karstd_worlds_discard(self->worlds, self->fork);
    free_remaking(self);
}

/* ---- Making the edits again ---- */

static void go_on(karstd_remaking *self);

/* One world's edits end in their order. */
static void on_edited(void *owner, const karstd_outcome *outcome)
{
    karstd_remaking *self = owner;
    sent_edit *sent = &self->sent[++self->made % EDITS_IN_FLIGHT];
    sent->change = NULL;
    self->strokes_in_flight -= sent->stroke_count;
    if (outcome->problem.status != KARST_OK)
        fail_at(self, self->made, &outcome->problem);
    else
        go_on(self);
}

static void on_read(void *owner, const karstd_outcome *outcome)
{
    karstd_remaking *self = owner;
    self->step = NULL;
    if (outcome->problem.status != KARST_OK) {
        fail_at(self, self->taken + 1, &outcome->problem);
        return;
    }
    for (size_t i = 0; i < karstd_records_count(&outcome->records); i++)
        karstd_records_add(&self->page,
                           karstd_record_retain(karstd_records_at(&outcome->records, i)));
    go_on(self);
}

/* The expected revision keeps another node's edit of the temporary world out of the fork. */
static karst_status send_edit(karstd_remaking *self, karst_edit_request *edit,
                              karst_problem *problem)
{
    sent_edit *sent = &self->sent[(self->taken + 1) % EDITS_IN_FLIGHT];
    edit->has_expected = true;
    edit->expected_revision = self->taken;
    sent->stroke_count = karst_edit_count(edit);
    sent->change = karstd_worlds_edit(self->worlds, self->draft, edit, self->whole->payer,
                                      on_edited, self, problem);
    self->strokes_in_flight += sent->change ? sent->stroke_count : 0;
    return sent->change ? KARST_OK : problem->status;
}

/* It adds the edit's strokes to `*strokes`. */
static karst_status take_edit(karstd_remaking *self, size_t *strokes, karst_problem *problem)
{
    karst_edit_request edit = {0};
    karst_status status = karstd_old_edit_translate(&self->old, karstd_records_at(&self->page, 0),
                                                    self->draft->terrain->plan, &edit, problem);
    *strokes += karst_edit_count(&edit);
    if (status == KARST_OK && !self->only_checks)
        status = send_edit(self, &edit, problem);
    karst_edit_free(&edit);
    if (status != KARST_OK)
        return status;
    karstd_records_drop_first(&self->page, 1);
    self->taken++;
    self->made += self->only_checks;
    return KARST_OK;
}

static void go_on(karstd_remaking *self)
{
    uint64_t last = self->old.last_revision;
    size_t strokes = 0;
    while (karstd_records_count(&self->page) > 0 && self->taken - self->made < EDITS_IN_FLIGHT &&
           self->strokes_in_flight < STROKES_IN_FLIGHT) {
        karst_problem problem;
        if (take_edit(self, &strokes, &problem) != KARST_OK) {
            fail_at(self, self->taken + 1, &problem);
            return;
        }
        if (self->only_checks && strokes >= CHECKED_STROKES) /* The rest is read again. */
            karstd_records_drop_first(&self->page, karstd_records_count(&self->page));
    }
    if (self->only_checks && self->taken == last) {
        self->only_checks = false;
        self->taken = self->made = 0;
    }
    if (self->made == last) {
        karstd_world_def def = {.name = self->name,
                                .temporary = self->is_temporary,
                                .source = self->draft->name,
                                .has_revision = true,
                                .revision = last};
        self->step = karstd_worlds_create(self->worlds, &def, on_forked, self);
    } else if (!self->step && self->taken < last && karstd_records_count(&self->page) == 0) {
        uint64_t end = last - self->taken < PAGE_EDITS ? last : self->taken + PAGE_EDITS;
        self->step = karstd_worlds_read_edits(self->worlds, self->old.world, self->taken + 1, end,
                                              on_read, self);
    }
}

/* ---- Starting ---- */

static void on_created(void *owner, const karstd_outcome *outcome)
{
    karstd_remaking *self = owner;
    if (!outcome->old_edits || !outcome->world) {
        on_forked(self, outcome);
        return;
    }
    self->step = NULL;
    self->old = *outcome->old_edits;
    self->draft = karstd_world_retain(outcome->world);
    self->draft->remaking = self;
    self->only_checks = karstd_old_edits_may_not_fit(&self->old, self->draft->terrain->plan);
    go_on(self);
}

karstd_change *karstd_remaking_start(karstd_worlds *worlds, const karstd_world_def *def,
                                     karstd_account *payer, karstd_change_done *done, void *owner)
{
    karstd_remaking *self = karstd_alloc(sizeof *self);
    self->worlds = worlds;
    self->whole = karstd_alloc(sizeof *self->whole);
    *self->whole = (karstd_change){.kind = KARSTD_REMAKE,
                                   .payer = karstd_account_retain(payer),
                                   .remaking = self,
                                   .done = done,
                                   .owner = owner};
    /* A name that does not fit is refused by the first step. */
    (void)snprintf(self->name, sizeof self->name, "%s", def->name);
    self->is_temporary = def->temporary;
    self->step = karstd_worlds_create(worlds, def, on_created, self);
    return self->whole;
}
