/* A statically linked program. There is no dynamic loader to act on LD_PRELOAD,
 * so a preloaded profiler produces nothing, usually without saying so. */
#include "stress.h"

NOINLINE void hot_spot(void) {
    spin(600000);
}

int main(void) {
    hot_spot();
    return ok();
}
