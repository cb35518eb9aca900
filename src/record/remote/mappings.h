// Another process's mappings, as /proc/PID/maps lists them.
#pragma once

#include "base/text.h"
#include "base/vector.h"

#include <sys/types.h>

struct mapping {
    uint64_t start;
    uint64_t end;
    uint64_t offset;
    uint64_t inode;   // 0 if it is of no file
    const char *path; // "" if it has none
    bool is_executable;
    bool was_deleted;
};

// Zeroed, it is empty.
struct mappings {
    VECTOR(struct mapping) list;
    struct text text;
};

void mappings_read(struct mappings *mappings, pid_t tid);
void mappings_deinit(struct mappings *mappings);

// Each gives NULL if there is none.
const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address);
// The next mapping below `part` of the start of the same file.
const struct mapping *mappings_file_start(const struct mappings *mappings,
                                          const struct mapping *part);

// Opens the very file that is mapped, though it be in a container or deleted; -1 if it cannot.
int mapping_open(const struct mapping *mapping, pid_t tid);
