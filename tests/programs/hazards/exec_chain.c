/* Works, fails one exec, works again, then execs itself: ten images in one pid.
 * An interval timer or pending signal survives exec but its handler does not, so
 * the new image is killed; samples held in memory at the exec are lost. */
#include "stress.h"

NOINLINE void hot_spot(void) {
    spin(30000);
}

int main(int argc, char **argv) {
    int step = argc > 1 ? atoi(argv[1]) : 0;
    char next[16];
    char *args[] = {argv[0], next, NULL};

    snprintf(next, sizeof next, "%d", step + 1);
    hot_spot();
    CHECK(execv("./no_such_program", args) == -1 && errno == ENOENT);
    hot_spot();
    if (step == 9)
        return ok();
    if (step % 3 == 0)
        execv(argv[0], args);
    else if (step % 3 == 1)
        execlp(argv[0], argv[0], next, (char *)NULL);
    else
        fexecve(open(argv[0], O_RDONLY | O_CLOEXEC), args, environ);
    CHECK(!"exec returned");
}
