/* These are vectors in doubles, for tests that check the core's integers by brute force. */
#ifndef KARST_TESTS_SUPPORT_TRIPLE_H
#define KARST_TESTS_SUPPORT_TRIPLE_H

typedef struct triple {
    double x, y, z;
} triple;

static inline triple step(triple from, triple way, double length)
{
    return (triple){from.x + way.x * length, from.y + way.y * length, from.z + way.z * length};
}

static inline triple minus(triple a, triple b)
{
    return step(a, b, -1);
}

static inline double dot(triple a, triple b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline triple cross(triple a, triple b)
{
    return (triple){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

#endif
