#include "symbols/code_ranges.h"

enum { DIGIT_BITS = 11, DIGIT_VALUES = 1 << DIGIT_BITS, FEW_RANGES = 64 };

// One pass of a radix sort. qsort would be most of the cost of a library without DWARF.
static void sort_by_digit(code_ranges *ranges, unsigned shift, struct code_range **spare) {
    size_t positions[DIGIT_VALUES] = {0};
    vector_for_each (range, ranges)
        positions[(range->start >> shift) % DIGIT_VALUES]++;
    for (size_t digit = 0, before = 0; digit < DIGIT_VALUES; digit++) {
        size_t count = positions[digit];
        positions[digit] = before;
        before += count;
    }
    struct code_range *sorted = *spare;
    vector_for_each (range, ranges)
        sorted[positions[(range->start >> shift) % DIGIT_VALUES]++] = *range;
    *spare = ranges->items;
    ranges->items = sorted;
    ranges->capacity = ranges->count;
}

static void sort_by_insertion(code_ranges *ranges) {
    for (size_t i = 1; i < ranges->count; i++) {
        struct code_range moved = ranges->items[i];
        size_t place = i;
        for (; place && ranges->items[place - 1].start > moved.start; place--)
            ranges->items[place] = ranges->items[place - 1];
        ranges->items[place] = moved;
    }
}

void code_ranges_sort(code_ranges *ranges) {
    uint64_t differing_bits = 0;
    bool is_sorted = true;
    for (size_t i = 1; i < ranges->count; i++) {
        differing_bits |= ranges->items[i].start ^ ranges->items[0].start;
        is_sorted &= ranges->items[i - 1].start <= ranges->items[i].start;
    }
    if (ranges->count <= FEW_RANGES) {
        sort_by_insertion(ranges);
    } else if (!is_sorted) {
        SCOPED_FREE struct code_range *spare = reallocate_array(NULL, ranges->count, sizeof *spare);
        for (unsigned shift = 0; shift < 64 && differing_bits >> shift; shift += DIGIT_BITS)
            sort_by_digit(ranges, shift, &spare);
    }
    uint64_t reach = 0;
    vector_for_each (range, ranges)
        range->reach = reach = MAX(reach, range->end);
}

size_t code_ranges_count_up_to(const code_ranges *ranges, uint64_t address) {
    return vector_count_leading(range, ranges, range->start <= address);
}

const struct code_range *code_ranges_find(const code_ranges *ranges, uint64_t address) {
    size_t i = code_ranges_count_up_to(ranges, address);
    while (i-- > 0 && ranges->items[i].reach > address)
        if (ranges->items[i].end > address)
            return &ranges->items[i];
    return NULL;
}

const struct code_range *code_ranges_find_first(const code_ranges *ranges, uint64_t address) {
    const struct code_range *first = NULL;
    size_t i = code_ranges_count_up_to(ranges, address);
    while (i-- > 0 && ranges->items[i].reach > address)
        if (ranges->items[i].end > address && (!first || ranges->items[i].index < first->index))
            first = &ranges->items[i];
    return first;
}
