/* A pacer tells long work when to pause. */
#ifndef KARST_RUNTIME_WORLDS_PACER_H
#define KARST_RUNTIME_WORLDS_PACER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Work asks `pauses` after each step, with the bytes that its result has or is about to have. It
 * asks `may_hold` before a large allocation, and pauses if that is false. */
typedef struct karst_pacer {
    bool (*pauses)(void *context, size_t bytes);
    void *context;
    bool (*may_hold)(void *context, size_t bytes); /* Only paths and maps need it. */
} karst_pacer;

typedef struct karst_sized_pacer {
    karst_pacer pacer;
    size_t bytes;
} karst_sized_pacer;

/* This is a karst_stop_check for the core, whose context is a karst_sized_pacer. */
static inline int32_t karst_pacer_pauses(void *context)
{
    const karst_sized_pacer *on = context;
    return on->pacer.pauses(on->pacer.context, on->bytes);
}

#endif
