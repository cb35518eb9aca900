#include "base/rank_list.h"

#include <ctype.h>

static bool parse_rank(const char **at, int32_t *rank) {
    *at += strspn(*at, " ");
    if (!isdigit((unsigned char)**at))
        return false;
    char *end;
    long long value = strtoll(*at, &end, 10);
    *at = end + strspn(end, " ");
    *rank = (int32_t)value;
    return value < INT32_MAX;
}

bool rank_list_parse(const char *text, rank_list *list) {
    do {
        struct rank_range range;
        if (!parse_rank(&text, &range.first))
            return false;
        range.last = range.first;
        if (*text == '-') {
            text++;
            if (!parse_rank(&text, &range.last) || range.last < range.first)
                return false;
        }
        vector_push(list, range);
    } while (*text++ == ',');
    return text[-1] == '\0';
}

bool rank_list_holds(const rank_list *list, int32_t rank) {
    vector_for_each (range, list)
        if (rank >= range->first && rank <= range->last)
            return true;
    return false;
}

void rank_list_add(rank_list *list, int32_t rank) {
    if (list->count && (int64_t)vector_last(list)->last + 1 == rank)
        vector_last(list)->last = rank;
    else
        vector_push(list, (struct rank_range){rank, rank});
}

static int compare_ranges(const void *a, const void *b) {
    return COMPARE(((const struct rank_range *)a)->first, ((const struct rank_range *)b)->first);
}

void rank_list_normalize(rank_list *list) {
    vector_sort(list, compare_ranges);
    size_t kept = 0;
    vector_for_each (range, list) {
        if (kept && range->first <= (int64_t)list->items[kept - 1].last + 1)
            list->items[kept - 1].last = MAX(list->items[kept - 1].last, range->last);
        else
            list->items[kept++] = *range;
    }
    list->count = kept;
}

size_t rank_list_size(const rank_list *list) {
    size_t size = 0;
    vector_for_each (range, list)
        size += (size_t)((int64_t)range->last - range->first + 1);
    return size;
}

void text_append_rank_list(struct text *text, const rank_list *list, size_t max_ranges) {
    for (size_t i = 0; i < MIN(list->count, max_ranges); i++) {
        text_printf(text, "%s%d", i ? "," : "", list->items[i].first);
        if (list->items[i].last != list->items[i].first)
            text_printf(text, "-%d", list->items[i].last);
    }
    if (list->count > max_ranges)
        text_append(text, ",...");
}

void text_append_ranks(struct text *text, const rank_list *list) {
    enum { MAX_RANGES = 12 };
    text_append(text, rank_list_size(list) == 1 ? "rank " : "ranks ");
    text_append_rank_list(text, list, MAX_RANGES);
    if (list->count > MAX_RANGES)
        text_printf(text, " (%zu in all)", rank_list_size(list));
}
