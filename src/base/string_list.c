#include "base/string_list.h"

void string_list_deinit(string_list *list) {
    vector_for_each (string, list)
        free(*string);
    vector_deinit(list);
}

static int compare_strings(const void *a, const void *b) {
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

void string_list_sort(string_list *list) {
    vector_sort(list, compare_strings);
}
