/* Does its work in a daemon: two forks, a new session, another folder, no descriptors, no files
 * readable by others, and no privileges. */
#include "stress.h"
#include <sys/stat.h>

NOINLINE void hot_spot(void) {
    spin(400000);
}

int main(void) {
    int ends[2];
    char answer;
    CHECK(pipe(ends) == 0);
    pid_t child = fork();
    if (child == 0) {
        CHECK(setsid() > 0);
        if (fork() != 0)
            _exit(0);
        umask(0777);
        CHECK(chdir("/") == 0 && dup2(ends[1], 1) == 1);
        for (int fd = 2; fd < 256; fd++)
            close(fd);
        if (geteuid() == 0) {
            CHECK(chroot("/usr") == 0);
            CHECK(setuid(65534) == 0);
        }
        hot_spot();
        _exit(write(1, "x", 1) != 1);
    }
    close(ends[1]);
    expect_exit(child, 0);
    CHECK(read(ends[0], &answer, 1) == 1);
    CHECK(read(ends[0], &answer, 1) == 0);
    return ok();
}
