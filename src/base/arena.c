#include "base/arena.h"

#include "base/memory.h"

#include <stdlib.h>
#include <string.h>

// Most arenas stay small, such as that for the names found in one binary.
enum { FIRST_CHUNK_BYTES = 4 * 1024, CHUNK_BYTES = 64 * 1024 };

struct arena_chunk {
    struct arena_chunk *older;
    char bytes[];
};

void arena_deinit(struct arena *arena) {
    while (arena->newest) {
        struct arena_chunk *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
    arena->bytes_left = 0;
}

void *arena_allocate(struct arena *arena, size_t size) {
    size = align_up(MAX(size, 1), 8);
    if (size > arena->bytes_left) {
        arena->bytes_left = MAX(size, arena->newest ? CHUNK_BYTES : FIRST_CHUNK_BYTES);
        struct arena_chunk *chunk = allocate_array(1, sizeof *chunk + arena->bytes_left);
        chunk->older = arena->newest;
        arena->newest = chunk;
    }
    arena->bytes_left -= size;
    return arena->newest->bytes + arena->bytes_left;
}

char *arena_copy(struct arena *arena, const void *bytes, size_t size) {
    char *copy = arena_allocate(arena, size + 1);
    if (size)
        memcpy(copy, bytes, size);
    return copy;
}
