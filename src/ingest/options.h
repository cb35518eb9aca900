// Where ingest finds the binaries whose addresses it names, and how fast it may open them.
#pragma once

#include "base/file.h"

struct ingest_options {
    const char *const *debug_folders;
    size_t debug_folder_count;
    const struct held_file *held_files; // modules that `record` opened while the program ran
    size_t held_file_count;
    const char *live_folder; // where the streams of which raw/ has copies still grow; or NULL
    // For another profiler's file: the program, or a library of the same name, if it is not where
    // it was; or NULL.
    const char *binary;
    struct binary_cache *binaries; // opened ahead, and closed by ingest_streams(); or NULL
};

// How work that is done beside a running program keeps out of its way.
struct ingest_pace {
    bool (*may_go_on)(void *context); // asked before each binary
    void *context;
    uint64_t most_unpacked_bytes; // of one binary's DWARF
};
