#include "client-lib/godot/src/priority.h"

#ifdef __linux__
#include <linux/sched.h>
#include <sched.h>
#include <sys/resource.h>
#endif

/* A failure leaves the thread as it was, which is only slower. */
void gd_lower_priority(void)
{
#ifdef __linux__
    /* A batch thread that is woken does not push the one that woke it off its processor. */
    sched_setscheduler(0, SCHED_BATCH, &(struct sched_param){0});
    setpriority(PRIO_PROCESS, 0, getpriority(PRIO_PROCESS, 0) + 8);
#endif
}
