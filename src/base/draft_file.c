#include "base/draft_file.h"

#include "base/file.h"
#include "base/memory.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/random.h>

void draft_file_deinit(struct draft_file *draft) {
    if (draft->fd >= 0)
        close(draft->fd);
    if (draft->has_name)
        unlink(draft->path);
    free(draft->path);
}

// Where the file system allows it the draft has no name, so that an interruption leaves nothing.
bool draft_file_open(struct draft_file *draft, const char *path) {
    int folder_length = (int)(path_base_name(path) - path);
    uint64_t unique = getpid();
    getrandom(&unique, sizeof unique, GRND_NONBLOCK);
    draft->path = string_format("%.*s.auger-%016" PRIx64 ".tmp", folder_length, path, unique);
    SCOPED_FREE char *folder = string_format("%.*s.", folder_length, path);
    if (access("/proc/self/fd", X_OK) == 0)
        draft->fd = open(folder, O_RDWR | O_TMPFILE | O_CLOEXEC, 0666);
    if (draft->fd < 0) {
        draft->fd = open(draft->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        draft->has_name = draft->fd >= 0;
    }
    return draft->fd >= 0;
}

bool draft_file_publish(struct draft_file *draft, const char *path) {
    SCOPED_FREE char *link = string_format("/proc/self/fd/%d", draft->fd);
    if (!draft->has_name && linkat(AT_FDCWD, link, AT_FDCWD, draft->path, AT_SYMLINK_FOLLOW) != 0)
        return false;
    draft->has_name = true;
    // NFS reports a full disk only on close.
    if (close(take_fd(&draft->fd)) != 0 || rename(draft->path, path) != 0)
        return false;
    draft->has_name = false;
    return true;
}
