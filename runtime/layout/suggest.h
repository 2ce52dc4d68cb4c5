/* Finds the name that a mistyped one was probably meant to be.
 *
 *     karst_suggestion nearest = karst_suggest_for(typed);
 *     for (...)
 *         karst_suggest_offer(&nearest, names[i]);
 *     karst_fail(problem, status, "unknown key '%s'%s", typed, nearest.hint);
 */
#ifndef KARST_RUNTIME_LAYOUT_SUGGEST_H
#define KARST_RUNTIME_LAYOUT_SUGGEST_H

typedef struct karst_suggestion {
    const char *typed; /* This is borrowed, as `name` is. */
    const char *name;  /* This is the nearest so far, or NULL while none could be a typo. */
    int distance;
    char hint[96]; /* This ends a message. It is "; did you mean 'NAME'?", or empty. */
} karst_suggestion;

karst_suggestion karst_suggest_for(const char *typed);

/* Case is ignored, and '-', '_' and ' ' are alike. Of equally near names the first one stays. */
void karst_suggest_offer(karst_suggestion *suggestion, const char *name);

#endif
