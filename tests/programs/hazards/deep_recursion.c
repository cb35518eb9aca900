/* Works at the bottom of a recursion 20,000 frames deep. Profilers cut the stack
 * short and lose main, or take longer to unwind than their sampling period and
 * starve the program. */
#include "stress.h"

enum { DEPTH = 20000 };

NOINLINE void hot_spot(void) {
    spin(60000);
}

static NOINLINE int descend(int depth) {
    if (depth == 0) {
        hot_spot();
        return 0;
    }
    int below = descend(depth - 1);
    KEEP_FRAME();
    return below + 1;
}

int main(void) {
    for (int i = 0; i < 10; i++)
        CHECK(descend(DEPTH) == DEPTH);
    return ok();
}
