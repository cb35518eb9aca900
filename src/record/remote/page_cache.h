// Another process's memory, copied a page at a time and kept for one walk.
#pragma once

#include "base/arena.h"
#include "base/vector.h"

#include <sys/types.h>

typedef VECTOR(uint64_t) page_list;

struct page_cache;
struct page_cache *page_cache_create(void);
void page_cache_destroy(struct page_cache *cache);

// Forgets everything, then copies the `expected` pages (which may be NULL) in one system call.
void page_cache_begin(struct page_cache *cache, pid_t tid, const page_list *expected);
// The bytes, until the next begin; NULL if they are not all readable.
const void *page_cache_view(struct page_cache *cache, uint64_t address, size_t size);
// Replaces the list with the pages viewed since the begin, sorted: what the next walk will expect.
void page_cache_list_used(const struct page_cache *cache, page_list *used);

// Without a cache. Returns how many bytes could be read.
size_t remote_read(pid_t tid, uint64_t address, void *out, size_t size);
