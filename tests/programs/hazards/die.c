/* Works, then dies without running exit handlers: by _exit(7), abort, SIGKILL or
 * stack overflow, as the argument says, printing nothing. Profilers that write
 * at exit lose everything, and those that catch the signal change the status. */
#include "stress.h"

NOINLINE void hot_spot(void) {
    spin(600000);
}

static NOINLINE void overflow(int depth) {
    char frame[1024];

    ESCAPE(frame);
    spin(10); /* slowly, so that samples arrive with the stack nearly full */
    if (depth < 1000000)
        overflow(depth + 1);
    KEEP_FRAME();
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    lower_limit(RLIMIT_CORE, 0);
    lower_limit(RLIMIT_STACK, 1 << 20);
    hot_spot();
    if (strcmp(argv[1], "exit") == 0)
        _exit(7);
    if (strcmp(argv[1], "abort") == 0)
        abort();
    if (strcmp(argv[1], "sigkill") == 0)
        raise(SIGKILL);
    if (strcmp(argv[1], "overflow") == 0)
        overflow(0);
    CHECK(!"still alive");
}
