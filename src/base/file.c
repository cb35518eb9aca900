#include "base/file.h"

#include "base/memory.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>

enum { READ_STEP_BYTES = 64 * 1024 };

bool read_to_end(int fd, struct text *contents) {
    for (;;) {
        ssize_t got = read(fd, text_reserve(contents, READ_STEP_BYTES), READ_STEP_BYTES);
        if (got > 0)
            text_truncate(contents, contents->length + got);
        else if (got == 0 || errno != EINTR)
            return got == 0;
    }
}

bool read_file(const char *path, struct text *contents) {
    SCOPED_FD int fd = open(path, O_RDONLY | O_CLOEXEC);
    return fd >= 0 && read_to_end(fd, contents);
}

bool read_at(int fd, uint64_t offset, void *out, size_t size) {
    return pread(fd, out, size, (off_t)offset) == (ssize_t)size;
}

bool write_fully(int fd, const void *bytes, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t written = write(fd, (const char *)bytes + done, size - done);
        if (written < 0 && errno != EINTR)
            return false;
        done += MAX(written, 0);
    }
    return true;
}

struct error *replace_file(const char *path, const void *bytes, size_t size) {
    SCOPED_FREE char *temporary = string_format("%s.%d.tmp", path, getpid());
    int fd = open(temporary, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    bool written = fd >= 0 && write_fully(fd, bytes, size);
    bool closed = fd >= 0 && close(fd) == 0;
    if (written && closed && rename(temporary, path) == 0)
        return NULL;
    struct error *error =
        error_create("cannot write %s (%s): check the folder's permissions and free space", path,
                     strerror(errno));
    unlink(temporary);
    return error;
}

bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool is_same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

char *path_join(const char *folder, const char *name) {
    return string_format("%s%s%s", folder, string_ends_with(folder, "/") ? "" : "/", name);
}
