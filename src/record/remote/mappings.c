#include "record/remote/mappings.h"

#include "record/remote/proc.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

static char *skip_word(char *next) {
    next += strspn(next, " ");
    return next + strcspn(next, " ");
}

// START-END PERMISSIONS OFFSET DEVICE INODE PATH
static struct mapping parse_line(char *line) {
    static const char deleted_mark[] = " (deleted)";
    struct mapping mapping = {.start = strtoull(line, &line, 16)};
    mapping.end = strtoull(line + (*line == '-'), &line, 16);
    char *next = skip_word(line);
    mapping.is_executable = memchr(line, 'x', next - line);
    mapping.offset = strtoull(next, &next, 16);
    mapping.inode = strtoull(skip_word(next), &next, 10);
    next += strspn(next, " ");
    mapping.path = next;
    mapping.was_deleted = string_ends_with(next, deleted_mark);
    if (mapping.was_deleted)
        next[strlen(next) - strlen(deleted_mark)] = '\0';
    return mapping;
}

void mappings_read(struct mappings *mappings, pid_t tid) {
    mappings->list.count = 0;
    if (!proc_read(tid, "maps", &mappings->text) || !mappings->text.length)
        return;
    char *rest = mappings->text.bytes;
    for (char *line; (line = strsep(&rest, "\n")) && *line;)
        vector_push(&mappings->list, parse_line(line));
}

void mappings_deinit(struct mappings *mappings) {
    vector_deinit(&mappings->list);
    text_deinit(&mappings->text);
}

static int compare_with_address(const void *address, const void *item) {
    const struct mapping *mapping = item;
    uint64_t wanted = *(const uint64_t *)address;
    return wanted < mapping->start ? -1 : wanted >= mapping->end;
}

const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address) {
    if (!mappings->list.count)
        return NULL;
    return bsearch(&address, mappings->list.items, mappings->list.count, sizeof(struct mapping),
                   compare_with_address);
}

const struct mapping *mappings_file_start(const struct mappings *mappings,
                                          const struct mapping *part) {
    for (size_t i = part - mappings->list.items + 1; i-- > 0;) {
        const struct mapping *below = &mappings->list.items[i];
        if (below->inode == part->inode && below->offset == 0)
            return below;
    }
    return NULL;
}

static int open_regular_file(const char *path, uint64_t wanted_inode) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        (wanted_inode && status.st_ino != wanted_inode))
        return -1;
    return open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
}

int mapping_open(const struct mapping *mapping, pid_t tid) {
    SCOPED_FREE char *direct = // which only root may follow
        string_format("/proc/%d/map_files/%" PRIx64 "-%" PRIx64, tid, mapping->start, mapping->end);
    SCOPED_FREE char *program = string_format("/proc/%d/exe", tid);
    SCOPED_FREE char *rooted = string_format("/proc/%d/root%s", tid, mapping->path);
    int fd = open_regular_file(direct, 0);
    if (fd < 0)
        fd = open_regular_file(program, mapping->inode);
    // Not by inode: an overlay file system may show one number here and another there.
    if (fd < 0 && !mapping->was_deleted)
        fd = open_regular_file(rooted, 0);
    if (fd < 0 && !mapping->was_deleted) // as after chroot, where the path is already auger's
        fd = open_regular_file(mapping->path, mapping->inode);
    return fd;
}
