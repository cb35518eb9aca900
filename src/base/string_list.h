// A vector that owns its strings.
#pragma once

#include "base/vector.h"

typedef VECTOR(char *) string_list;

void string_list_deinit(string_list *list);
#define SCOPED_STRING_LIST SCOPED(string_list_deinit) string_list

// Numbers in the strings count by their value: `rank-9` comes before `rank-10`.
void string_list_sort(string_list *list);
