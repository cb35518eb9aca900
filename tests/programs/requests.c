// Reads and writes files in the working folder, in requests of known sizes.
#include <fcntl.h>
#include <time.h>
#include <unistd.h>

#define PHASE __attribute__((noinline)) static void

static char buffer[1 << 20];

static clock_t phase_end(void) {
    return clock() + CLOCKS_PER_SEC / 5;
}

PHASE write_rows(int fd) {
    for (clock_t end = phase_end(); clock() < end;)
        for (off_t row = 0; row < 100; row++)
            pwrite(fd, buffer, 8000, 8000 * row);
}

PHASE read_bytes(int fd) {
    for (clock_t end = phase_end(); clock() < end; lseek(fd, 0, SEEK_SET))
        for (int i = 0; i < 5000; i++)
            read(fd, buffer, 1);
}

PHASE read_blocks(int fd) {
    for (clock_t end = phase_end(); clock() < end;)
        pread(fd, buffer, sizeof buffer, 0);
}

// Its result is no size.
PHASE seek(int fd) {
    for (clock_t end = phase_end(); clock() < end;)
        for (int i = 0; i < 5000; i++)
            lseek(fd, i, SEEK_SET);
}

// Each file gets the same descriptor.
static int reopen(int fd, const char *name) {
    close(fd);
    return open(name, O_RDWR | O_CREAT, 0600);
}

int main(void) {
    int fd = reopen(-1, "rows\t.bin");
    write_rows(fd);
    read_bytes(fd);
    fd = reopen(fd, "other.bin");
    write(fd, buffer, sizeof buffer);
    read_blocks(fd);
    seek(reopen(fd, "sought.bin"));
}
