#include "agent/compat/tools/tools.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

const struct tool_table *agent_tools(void) {
    static const struct tool_table *_Atomic table;
    if (!table && auger_api_()->pause)
        table = dlsym(RTLD_DEFAULT, TOOL_TABLE_NAME);
    return table;
}

struct named_block {
    struct named_block *next;
    char *name;
    uint64_t contents[];
};

// It takes no lock, which a fork might leave held.
void *name_set_get(struct name_set *set, const char *name, size_t block_bytes,
                   void (*fill)(void *block, const char *name)) {
    uint64_t hash = 0;
    for (const char *at = name; *at; at++)
        hash = 33 * hash + (uint8_t)*at;
    struct named_block *_Atomic *bucket = &set->buckets[hash_u64(hash) % ARRAY_COUNT(set->buckets)];
    for (;;) {
        struct named_block *first = *bucket;
        for (struct named_block *block = first; block; block = block->next)
            if (strcmp(block->name, name) == 0)
                return block->contents;
        size_t name_bytes = strlen(name) + 1;
        struct named_block *made = calloc(1, sizeof *made + block_bytes + name_bytes);
        if (!made)
            return NULL;
        made->next = first;
        made->name = memcpy((char *)made->contents + block_bytes, name, name_bytes);
        fill(made->contents, made->name);
        if (atomic_compare_exchange_strong(bucket, &first, made))
            return made->contents;
        free(made);
    }
}
