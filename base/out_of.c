/* This function has a file to itself, so that the linker leaves it out of a program that defines
 * its own. karstd does, to log the cause; within a game nothing may be printed. */
#include <stdlib.h>

#include "base/process.h"

void karstd_out_of(const char *resource)
{
    (void)resource;
    abort();
}
