#include "runtime/layout/suggest.h"

#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum {
    LONGEST_NAME = 63,
    SHORTEST_STEM = 3
};

static int fold(char letter)
{
    if (letter == '-' || letter == ' ')
        return '_';
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static int least(int a, int b)
{
    return a < b ? a : b;
}

/* Insertions, deletions, changes and swaps of two neighbours count one each. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length)
{
    int cost[LONGEST_NAME + 1][LONGEST_NAME + 1] = {{0}};
    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                cost[i][j] = i + j;
                continue;
            }
            int best = cost[i - 1][j - 1] + (fold(a[i - 1]) != fold(b[j - 1]));
            best = least(best, least(cost[i - 1][j], cost[i][j - 1]) + 1);
            if (i > 1 && j > 1 && fold(a[i - 1]) == fold(b[j - 2]) &&
                fold(a[i - 2]) == fold(b[j - 1]))
                best = least(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

/* People reach for the first word of a pair where the second is wanted. Most are a flag and its key
 * in JSON. */
static bool is_other_word(const char *typed, const char *name)
{
    static const char *const pairs[][2] = {
        {"cube", "box"},     {"ball", "sphere"}, {"center", "at"},       {"centre", "at"},
        {"position", "at"},  {"at", "center"},   {"position", "center"}, {"center", "position"},
        {"at", "position"},  {"size", "box"},    {"box", "size"},        {"end", "to"},
        {"to", "end"},       {"lerp", "mix"},    {"if", "mix"},          {"erode", "erosion"},
        {"height", "ground"}};
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++) {
        if (strcmp(typed + strspn(typed, "-"), pairs[i][0]) == 0 &&
            strcmp(name + strspn(name, "-"), pairs[i][1]) == 0)
            return true;
    }
    return false;
}

karst_suggestion karst_suggest_for(const char *typed)
{
    return (karst_suggestion){.typed = typed, .distance = INT_MAX};
}

void karst_suggest_offer(karst_suggestion *suggestion, const char *name)
{
    const char *typed = suggestion->typed;
    if (strlen(typed) > LONGEST_NAME || strlen(name) > LONGEST_NAME)
        return;
    int typed_length = (int)strlen(typed);
    int name_length = (int)strlen(name);
    int shorter = least(typed_length, name_length);
    int distance =
        is_other_word(typed, name) ? 0 : edit_distance(typed, typed_length, name, name_length);
    bool slip = distance <= (shorter + 2) / 3 && distance < name_length;
    bool same_stem = shorter >= SHORTEST_STEM && edit_distance(typed, shorter, name, shorter) == 0;
    if ((!slip && !same_stem) || distance >= suggestion->distance)
        return;
    suggestion->name = name;
    suggestion->distance = distance;
    (void)snprintf(suggestion->hint, sizeof suggestion->hint, "; did you mean '%s'?", name);
}
