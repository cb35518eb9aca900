#include "formats/input/sqlite_source.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

bool is_sqlite_head(const struct file_head *head) {
    return head->size >= sizeof SQLITE_MAGIC && string_equals(head->bytes, SQLITE_MAGIC);
}

struct error *source_as_descriptor(struct source *source, int *fd) {
    struct stat status;
    if (source->path && !source->is_encoded && stat(source->path, &status) == 0 &&
        S_ISREG(status.st_mode)) {
        *fd = open(source->path, O_RDONLY | O_CLOEXEC);
    } else {
        TRY(source_fill_all(source));
        SCOPED_FD int copy = memfd_create("database", MFD_CLOEXEC);
        if (copy >= 0 && write_fully(copy, source_window(source), source_window_size(source)))
            *fd = take_fd(&copy);
    }
    if (*fd < 0)
        return error_create("cannot read %s (%s): save it as a plain file, and name that",
                            source->name, strerror(errno));
    return NULL;
}
