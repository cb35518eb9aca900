// auger's own copies of the constant tables of another process's module.
#pragma once

#include "base/arena.h"
#include "record/remote/mappings.h"
#include "walk/native/eh_frame.h"

struct table_copy {
    void *pages;
    size_t size;
};

// Zeroed, it is empty.
struct module_tables {
    VECTOR(struct table_copy) copies;
    VECTOR(struct eh_frame_index_entry) index;
};

void module_tables_deinit(struct module_tables *tables);

// As `struct memory`'s view_tables. `fd` is the module's file, or -1.
const void *module_tables_view(struct module_tables *tables, pid_t tid,
                               const struct mappings *mappings, int fd, uint64_t address,
                               size_t size);

// For a static program, whose .eh_frame has no index and is known only to the section headers.
void module_tables_index_file(struct module_tables *tables, int fd, uint64_t load_bias,
                              struct eh_frame *unwind);
