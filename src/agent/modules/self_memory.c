// Runs in the signal handler: no lock, no allocation, no exit.
#include "agent/modules/self_memory.h"

#include "arch/pages.h"

#include <errno.h>

// rt_sigprocmask copies the set in before it looks at the request, here one that does not exist.
static bool page_is_readable(uint64_t page) {
    return page && raw_syscall(SYS_rt_sigprocmask, -1, page, NULL, sizeof(uint64_t)) == -EINVAL;
}

bool self_memory_test(void) {
    int local = 0;
    return page_is_readable(min_page_start((uintptr_t)&local)) && !page_is_readable(MIN_PAGE_BYTES);
}

static const void *view(struct memory *memory, uint64_t address, size_t size) {
    struct checked_pages *checked = ((struct self_memory *)memory)->checked;
    uint64_t last_page = min_page_start(address + MAX(size, 1) - 1);
    for (uint64_t page = min_page_start(address);; page += MIN_PAGE_BYTES) {
        uint64_t *entry = &checked->entries[page / MIN_PAGE_BYTES % ARRAY_COUNT(checked->entries)];
        if (*entry != page + checked->walk && !page_is_readable(page))
            return NULL;
        *entry = page + checked->walk;
        if (page == last_page)
            return (const void *)address;
    }
}

static const void *view_tables(struct memory *memory, uint64_t address, size_t size) {
    return size && view(memory, address + size - 1, 1) ? view(memory, address, 1) : NULL;
}

struct self_memory self_memory_begin(struct checked_pages *checked, uint64_t sp,
                                     uint64_t stack_start, uint64_t stack_end) {
    if (++checked->walk == MIN_PAGE_BYTES)
        *checked = (struct checked_pages){.walk = 1};
    struct self_memory own = {.memory = {.view = view, .view_tables = view_tables, .is_own = true},
                              .checked = checked};
    if (sp > stack_start && sp < stack_end) {
        own.memory.window_start = sp;
        own.memory.window_end = stack_end;
        own.memory.window_bytes = (const uint8_t *)sp;
    }
    return own;
}
