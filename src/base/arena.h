// Memory that never moves and is freed all at once. A zeroed arena is empty.
#pragma once

#include "base/safe/common.h"

struct arena {
    struct arena_chunk *newest;
    size_t bytes_left;
};

void arena_deinit(struct arena *arena);
// Zeroed, and aligned to 8 bytes.
void *arena_allocate(struct arena *arena, size_t size);
// Adds a NUL after the bytes.
char *arena_copy(struct arena *arena, const void *bytes, size_t size);
