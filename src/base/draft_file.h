// A new file that takes its name only when it is whole. Zeroed but for an `fd` of -1, it is closed.
#pragma once

#include <stdbool.h>

struct draft_file {
    int fd;
    char *path; // unique among all hosts that share the folder
    bool has_name;
};

// Both set errno when they fail. `path` is that of the finished file.
bool draft_file_open(struct draft_file *draft, const char *path);
bool draft_file_publish(struct draft_file *draft, const char *path);
void draft_file_deinit(struct draft_file *draft);
