#include "base/memory.h"

#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void *checked(void *allocation) {
    if (!allocation) {
        fputs("auger: out of memory: free some, or raise the limit (ulimit -v)\n", stderr);
        exit(1);
    }
    return allocation;
}

// A large array is filled soon, and page faults would cost as much as the filling.
static void *in_huge_pages(void *allocation, size_t size) {
    enum { LARGE_BYTES = 4 << 20 };
    if (size >= LARGE_BYTES) {
        // All of malloc's mapping, since realloc() cannot move one that has been split.
        char *start = (char *)allocation - (uintptr_t)allocation % getpagesize();
        madvise(start, (char *)allocation + malloc_usable_size(allocation) - start, MADV_HUGEPAGE);
    }
    return allocation;
}

void *allocate_array(size_t count, size_t item_size) {
    return in_huge_pages(checked(calloc(MAX(count, 1), item_size)), count * item_size);
}

void *reallocate_array(void *items, size_t count, size_t item_size) {
    return in_huge_pages(checked(reallocarray(items, MAX(count, 1), item_size)), count * item_size);
}

// Left to itself, glibc raises these as large arrays are freed, and then keeps their memory.
enum { OWN_MAPPING_BYTES = 1 << 20, KEPT_FREE_BYTES = 4 << 20 };

void heap_keep_little(void) {
    mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_BYTES);
    mallopt(M_TRIM_THRESHOLD, KEPT_FREE_BYTES);
}

void *heap_extend(size_t size) {
    enum { THREAD_HEAP_BYTES = 64 << 20, USUAL_MOST_MAPPINGS = 65536 };
    mallopt(M_TRIM_THRESHOLD, THREAD_HEAP_BYTES);
    mallopt(M_MMAP_MAX, 0);
    void *block = malloc(size);
    mallopt(M_MMAP_MAX, USUAL_MOST_MAPPINGS);
    return block ? in_huge_pages(block, size) : NULL;
}

void heap_release(void *block, size_t touched_bytes) {
    // The part before the first huge page is never freed, since small pages would then be used.
    static UNUSED void *volatile edge;
    if (!block)
        return;
    size_t edge_bytes = HUGE_PAGE_BYTES - (uintptr_t)block % HUGE_PAGE_BYTES;
    explicit_bzero((char *)block + edge_bytes, touched_bytes);
    edge = realloc(block, edge_bytes);
}

char *string_copy(const char *text) {
    return checked(strdup(text));
}

char *string_copy_bytes(const char *text, size_t length) {
    char *copy = allocate_array(length + 1, 1);
    if (length)
        memcpy(copy, text, length);
    return copy;
}

char *string_vformat(const char *format, va_list arguments) {
    char *text;
    return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *string_format(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    char *text = string_vformat(format, arguments);
    va_end(arguments);
    return text;
}
