// Allocation outside the agent. None of these returns NULL: without memory the command prints one
// line and exits, which loses nothing, since results are only ever replaced by rename.
#pragma once

#include "base/safe/common.h"

#include <stdarg.h>

// Zeroed.
void *allocate_array(size_t count, size_t item_size);
#define NEW(type) ((type *)allocate_array(1, sizeof(type)))
#define NEW_ARRAY(type, count) ((type *)allocate_array(count, sizeof(type)))

void *reallocate_array(void *items, size_t count, size_t item_size);
char *string_copy(const char *text);
char *string_copy_bytes(const char *text, size_t length);
char *string_format(const char *format, ...) PRINTF_LIKE(1);
char *string_vformat(const char *format, va_list arguments);

// Has malloc give freed memory back soon.
void heap_keep_little(void);

enum { HUGE_PAGE_BYTES = 2 << 20 };

// A block of under 64 MB from this thread's heap, or NULL. It is in huge pages where the kernel has
// them, and once it is released the heap keeps them, until heap_keep_little().
void *heap_extend(size_t size);
// Gives it to the heap, with that much faulted in: at least a huge page less than its size.
void heap_release(void *block, size_t touched_bytes);
