#include "stream/folder.h"

#include "base/text.h"
#include "stream/format.h"

static int compare_names(const void *a, const void *b) {
    return strverscmp(*(char *const *)a, *(char *const *)b);
}

name_list stream_folder_list(const char *folder) {
    name_list names = {0};
    SCOPED_DIR DIR *entries = opendir(folder);
    for (struct dirent *entry; entries && (entry = readdir(entries));)
        if (entry->d_name[0] != '.' && string_ends_with(entry->d_name, STREAM_SUFFIX))
            vector_push(&names, string_copy(entry->d_name));
    vector_sort(&names, compare_names);
    return names;
}

void name_list_deinit(name_list *names) {
    vector_for_each (name, names)
        free(*name);
    vector_deinit(names);
}
