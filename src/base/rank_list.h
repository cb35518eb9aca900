// Sets of ranks, as people write them: "0,8-15".
#pragma once

#include "base/text.h"
#include "base/vector.h"

struct rank_range {
    int32_t first, last;
};

typedef VECTOR(struct rank_range) rank_list;

// Appends the ranges. False if the text is no such list.
bool rank_list_parse(const char *text, rank_list *list);
bool rank_list_holds(const rank_list *list, int32_t rank);
// Appends a rank, extending the last range if it ends just before.
void rank_list_add(rank_list *list, int32_t rank);
// Sorts the ranges, and joins those that touch.
void rank_list_normalize(rank_list *list);
size_t rank_list_size(const rank_list *list);
// Past `max_ranges` it ends with ",...".
void text_append_rank_list(struct text *text, const rank_list *list, size_t max_ranges);
// "rank 3", "ranks 0,8-15", or "ranks 1,3,5,... (2048 in all)".
void text_append_ranks(struct text *text, const rank_list *list);
