// Names that came with a stream: a deleted plugin's exports, or a JIT's functions.
#include "ingest/ingest.h"

static int compare_symbols(const void *left, const void *right) {
    const struct known_symbol *a = left, *b = right;
    int order = COMPARE(a->start, b->start);
    order = order ? order : COMPARE(a->size_bytes, b->size_bytes);
    return order ? order : strcmp(b->name, a->name);
}

void symbol_list_sort(symbol_list *symbols) {
    vector_sort(symbols, compare_symbols);
}

const struct known_symbol *known_symbol_at(const symbol_list *symbols, uint64_t address) {
    size_t low = 0, high = symbols->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (symbols->items[middle].start <= address)
            low = middle + 1;
        else
            high = middle;
    }
    const struct known_symbol *symbol = low ? &symbols->items[low - 1] : NULL;
    return symbol && address - symbol->start < symbol->size_bytes ? symbol : NULL;
}
