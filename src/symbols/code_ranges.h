// Ranges of addresses, sorted by their start. They may nest or overlap.
#pragma once

#include "base/vector.h"

struct code_range {
    uint64_t start;
    uint64_t end;
    uint64_t reach;   // the largest end of this range and all before it
    const char *name; // of a symbol
    const char *unit; // of a local symbol: its source file, or NULL
    const char *twin; // of a symbol: an unrelated one for the same code, or NULL
    uint8_t binding;  // of a symbol: STB_GLOBAL, STB_WEAK or STB_LOCAL
    bool is_unsized;  // a symbol that states no size: `end` is only a limit
    uint32_t index;   // of anything else: what it belongs to
};

typedef VECTOR(struct code_range) code_ranges;

// Stable. It also sets each `reach`; call it again after changing an end.
void code_ranges_sort(code_ranges *ranges);
// How many start at or before the address.
size_t code_ranges_count_up_to(const code_ranges *ranges, uint64_t address);
// The innermost that covers the address, or NULL.
const struct code_range *code_ranges_find(const code_ranges *ranges, uint64_t address);
// Of those that cover the address, the one with the lowest `index`; or NULL.
const struct code_range *code_ranges_find_first(const code_ranges *ranges, uint64_t address);

// How many of the rising addresses are below `limit`.
static inline size_t addresses_below(const uint64_t *addresses, size_t count, uint64_t limit) {
    size_t low = 0;
    while (low < count) {
        size_t middle = low + (count - low) / 2;
        if (addresses[middle] < limit)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}
