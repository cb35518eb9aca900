// Sleeps 0.2 s in the region "first", 0.1 s in "second" and event 7, and 0.2 s while paused.
#include "../hazards/stress.h"

#include <auger.h>

NOINLINE void wait_paused(void) {
    usleep(200000);
    KEEP_FRAME();
}

int main(void) {
    auger_region_begin("first");
    usleep(200000);
    auger_region_end();
    auger_event_begin(7);
    auger_region_begin("second");
    usleep(100000);
    auger_region_end();
    auger_event_end();
    auger_pause();
    wait_paused();
    return ok();
}
