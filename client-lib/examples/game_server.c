/* This headless game server spawns players, lets each dig a shaft, and credits what they mined.
 * Its own queries run here, on a replica; karstd keeps the edits and tells what each one yielded.
 *
 *     cc game_server.c $(pkg-config --cflags --libs karst) && ./a.out [HOST:PORT [WORLD]]
 */
#include <karst_feed.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    PLAYERS = 4,
    SWINGS = 12,
    TICK_MS = 16,
    LOSSES_MAX = 6
};

typedef struct player {
    uint64_t swing; /* This is the tag of an edit that is under way, or 0. */
    int swings;
    unsigned mined[256];
} player;

typedef struct game {
    karst_feed *feed;
    karst_scratch *scratch;
    karst_point feet[PLAYERS];
    player players[PLAYERS];
    bool loaded, spawned;
    int losses;
} game;

static karst_answer ask(const game *state, karst_query query)
{
    karst_answer answer = {0};
    karst_query_run(karst_replica_plan(karst_feed_replica(state->feed)), state->scratch, &query, 1,
                    &answer);
    return answer;
}

static void spawn(game *state)
{
    for (int i = 0; i < PLAYERS; i++)
        state->feet[i] =
            ask(state, (karst_query){.kind = KARST_QUERY_SPAWN, .position = state->feet[i]})
                .position;
    state->spawned = true;
}

/* The replica shows a dig at once, so the player falls into it on the next tick. */
static void swing(game *state, int who)
{
    karst_point *feet = &state->feet[who];
    *feet = ask(state,
                (karst_query){.kind = KARST_QUERY_RAY, .position = *feet, .direction = {0, 0, -1}})
                .position;
    karst_stroke2 dig = {
        .op = KARST_DIG, .shape = KARST_SPHERE, .center = *feet, .radius = 3 * KARST_UNIT};
    if (karst_feed_edit2(state->feed, &dig, sizeof dig, 1, &state->players[who].swing, NULL) ==
        KARST_OK)
        state->players[who].swings++;
}

/* Only the server's yield is paid: another game server may have dug the same ore first. */
static void credit(player *who, const karst_feed_event *event)
{
    for (uint32_t i = 0; event->record && i < event->record->yield_count; i++)
        who->mined[event->record->yields[i].material & 255] += event->record->yields[i].removed;
    who->swing = 0;
}

static void hear(game *state, const karst_feed_event *event)
{
    if (event->type == KARST_FEED_OPENED || event->type == KARST_FEED_DRIFT ||
        event->type == KARST_FEED_LOADED)
        state->loaded = event->type == KARST_FEED_LOADED && event->missing == 0;
    if (event->type == KARST_FEED_REFUSED || event->type == KARST_FEED_LOST)
        (void)fprintf(stderr, "%s\n", event->message);
    state->losses += event->type == KARST_FEED_LOST;
    for (int i = 0; i < PLAYERS; i++) {
        if (event->tag && event->tag == state->players[i].swing)
            credit(&state->players[i], event);
    }
}

/* This returns whether anyone has more to do. */
static bool tick(game *state)
{
    karst_feed_focus(state->feed, state->feet, PLAYERS);
    for (const karst_feed_event *event = karst_feed_wait(state->feed, TICK_MS); event;
         event = karst_feed_poll(state->feed))
        hear(state, event);
    if (state->loaded && !state->spawned)
        spawn(state);
    bool busy = false;
    for (int i = 0; i < PLAYERS; i++) {
        const player *who = &state->players[i];
        if (state->loaded && !who->swing && who->swings < SWINGS)
            swing(state, i);
        busy |= who->swing || who->swings < SWINGS;
    }
    return busy;
}

static bool play(game *state)
{
    for (int i = 0; i < PLAYERS; i++)
        state->feet[i] =
            (karst_point){(int64_t)(48 + 20 * i) * KARST_UNIT, (int64_t)40 * KARST_UNIT, 0};
    while (tick(state)) {
        if (state->losses == LOSSES_MAX)
            return false;
    }
    const karst_plan *plan = karst_replica_plan(karst_feed_replica(state->feed));
    for (int i = 0; i < PLAYERS; i++) {
        for (uint32_t id = 1; karst_plan_material(plan, id); id++) {
            if (state->players[i].mined[id])
                printf("player %d mined %u %s\n", i + 1, state->players[i].mined[id],
                       karst_plan_material(plan, id)->name);
        }
    }
    return true;
}

int main(int argc, char **argv)
{
    karst_client_def client = {.size = sizeof client, .address = argc > 1 ? argv[1] : NULL};
    karst_feed_def def = {.size = sizeof def,
                          .client = &client,
                          .world = argc > 2 ? argv[2] : "demo",
                          .actor = "game server"};
    void *memory = malloc(karst_scratch_size());
    game state = {.scratch = karst_scratch_init(memory, karst_scratch_size(), karst_isa_best())};
    bool played = state.scratch && karst_feed_new(&def, &state.feed) == KARST_OK && play(&state);
    karst_feed_free(state.feed);
    free(memory);
    return played ? 0 : 1;
}
