/* Starts itself through vfork+exec, posix_spawn and system(), none of which run
 * atfork handlers. Profilers lose the children, or damage the parent's state
 * from a vfork child, which shares its memory. */
#include "stress.h"
#include <spawn.h>

static char *child_argv[] = {"./spawn_mix", "child", NULL};

NOINLINE void hot_spot(void) {
    spin(20000);
}

static NOINLINE pid_t vfork_exec(const char *path) {
    pid_t pid = vfork();

    if (pid == 0) {
        execv(path, child_argv);
        _exit(127);
    }
    return pid;
}

int main(int argc, char **argv) {
    (void)argv;
    if (argc > 1) {
        hot_spot();
        return 5;
    }
    for (int i = 0; i < 8; i++) {
        pid_t pid;
        expect_exit(vfork_exec(child_argv[0]), 5);
        expect_exit(vfork_exec("./no_such_program"), 127);
        CHECK(posix_spawn(&pid, child_argv[0], NULL, NULL, child_argv, environ) == 0);
        expect_exit(pid, 5);
        int status = system("./spawn_mix child");
        CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 5);
        hot_spot();
    }
    return ok();
}
