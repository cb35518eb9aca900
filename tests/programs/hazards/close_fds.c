/* Closes every descriptor above 2, opens 64 files of its own and checks that
 * they get the lowest numbers and stay intact. Profilers lose their event or
 * output descriptor, or go on using a number that is now the program's file. */
#include "stress.h"
#include <sys/stat.h>
#include <sys/syscall.h>

enum { FIRST = 3, END = FIRST + 64 };

NOINLINE void hot_spot(int us) {
    spin(us);
}

int main(void) {
    hot_spot(50000);
    for (int fd = FIRST; fd < 1024; fd++)
        close(fd);
    syscall(SYS_close_range, FIRST, ~0u, 0); /* absent before Linux 5.9 */

    for (int fd = FIRST; fd < END; fd++) {
        CHECK(memfd_create("data", 0) == fd);
        CHECK(write(fd, &fd, sizeof fd) == sizeof fd);
        CHECK(lseek(fd, 0, SEEK_SET) == 0);
    }
    hot_spot(550000);
    for (int fd = FIRST; fd < END; fd++) {
        struct stat st;
        int value;
        CHECK(fstat(fd, &st) == 0 && st.st_size == sizeof value);
        CHECK(read(fd, &value, sizeof value) == sizeof value && value == fd);
    }
    return ok();
}
