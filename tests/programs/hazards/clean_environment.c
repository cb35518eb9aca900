/* Starts itself in every way with an environment of its own making, which each new program must
 * find exactly as given. Profilers lose those programs, or leave their variables behind. */
#include "stress.h"
#include <spawn.h>

NOINLINE void hot_spot(void) {
    spin(80000);
}

static void check_environment(const char *preload) {
    CHECK(environ[0] && strcmp(environ[0], "ONLY=this") == 0);
    CHECK(preload ? environ[1] && strcmp(environ[1], preload) == 0 && !environ[2] : !environ[1]);
}

int main(int argc, char **argv) {
    char preload[] = "LD_PRELOAD=libm.so.6";
    char *bare[] = {"ONLY=this", NULL}, *preloading[] = {"ONLY=this", preload, NULL};
    const char *stage = argc > 1 ? argv[1] : "first";
    if (strcmp(stage, "first") == 0)
        execle(argv[0], argv[0], "bare", (char *)NULL, bare);
    hot_spot();
    if (strcmp(stage, "it's a shell") == 0)
        return getenv("LD_PRELOAD") ? 1 : 4;
    check_environment(strcmp(stage, "preloading") == 0 ? preload : NULL);
    if (strcmp(stage, "bare") != 0)
        return 3;

    pid_t pid;
    CHECK(posix_spawn(&pid, argv[0], NULL, NULL, (char *[]){argv[0], "preloading", NULL},
                      preloading) == 0);
    expect_exit(pid, 3);
    if ((pid = fork()) == 0)
        execv(argv[0], (char *[]){argv[0], "forked", NULL});
    expect_exit(pid, 3);
    const char *command = "./clean_environment \"it's a shell\"";
    CHECK(system(command) == 4 << 8);
    CHECK(pclose(popen(command, "r")) == 4 << 8);
    return ok();
}
