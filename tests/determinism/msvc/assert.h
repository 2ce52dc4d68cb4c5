#define assert(claim) ((void)0)
