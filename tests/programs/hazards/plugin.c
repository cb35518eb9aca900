/* A plugin, built with different ENTRY names and FRAME sizes. The builds have
 * the same layout but different unwind rules, so a profiler that caches rules
 * or symbols by address gets them wrong once the address is reused. */
#include "stress.h"

#ifndef ENTRY
#define ENTRY hot_spot
#define FRAME 256
#endif

static int calls;

NOINLINE int ENTRY(int us) {
    char frame[FRAME];

    memset(frame, 0, sizeof frame);
    ESCAPE(frame);
    spin(us);
    return ++calls;
}
