// Memory straight from the kernel. Safe in a signal handler: no lock, no allocator, no exit.
#pragma once

#include "base/safe/common.h"
#include "base/safe/syscall_x86_64.h"

#include <sys/mman.h>

// The address that mmap or mremap returned, or NULL if it failed.
static inline void *mapping_or_null(long result) {
    return result < 0 && result > -PAGE_BYTES ? NULL : (void *)result;
}

// Zeroed, and not resident until touched. NULL on failure.
static inline void *map_pages(size_t size) {
    return mapping_or_null(raw_syscall(SYS_mmap, NULL, size, PROT_READ | PROT_WRITE,
                                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
}

static inline void unmap_pages(void *pages, size_t size) {
    if (pages)
        raw_syscall(SYS_munmap, pages, size);
}

static inline uint64_t page_start(uint64_t address) {
    return address & ~(uint64_t)(PAGE_BYTES - 1);
}
