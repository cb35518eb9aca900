// Another process as the walker sees it. One of these serves one program image: after an exec the
// caller makes another. Modules and code objects are written to the stream as they are first met.
#pragma once

#include "record/remote/module_tables.h"
#include "record/remote/page_cache.h"
#include "record/remote/proc.h"
#include "stream/writer.h"
#include "walk/walk.h"

struct remote_module {
    uint64_t start;
    uint64_t inode;
    uint64_t fingerprint; // of its first bytes, which hold the build id
    uint64_t checked_walk;
    struct module_tables tables;
};

// The unwind rules of one of a JIT's objects. Its index and its bytes are one allocation.
struct generated_tables {
    struct address_range code;
    struct eh_frame tables;
};

struct remote_space {
    struct address_space space;
    struct memory memory;
    struct process_image image;
    struct stream_writer *stream;
    struct page_cache *pages;
    pid_t tid; // of the thread being read
    uint64_t walk;
    int64_t walk_ns;

    struct mappings mappings;
    uint64_t mappings_walk; // when they were last read
    int64_t mappings_ns;
    VECTOR(struct remote_module) modules; // by id, as the next
    struct code_module *code_modules;
    VECTOR(struct generated_tables) generated_tables;
    bool omits_source;
    int loading_fd; // the file of the last module, while it is being described
};

// The stream and the cache must outlast it.
struct remote_space *remote_space_create(const struct process_image *image,
                                         struct stream_writer *stream, struct page_cache *pages);
void remote_space_destroy(struct remote_space *remote);

// Before each reading of a thread: what was copied before is forgotten.
void remote_space_begin(struct remote_space *remote, pid_t tid, const page_list *expected);

// Nothing tells auger of a dlclose, so each walk is checked afterwards. If one of its modules is no
// longer where it was, this forgets all rules and returns false: walk again.
bool remote_space_confirm(struct remote_space *remote, const struct stack_frame *frames,
                          size_t count);

// Loads the interpreter before a thread is stopped for it, and for stacks that never show it.
void remote_space_find_python(struct remote_space *remote);
