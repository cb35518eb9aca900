#include "cli/function_choice.h"

#include "analysis/names.h"
#include "base/file.h"
#include "report/wording.h"

struct named_profile name_and_profile(const struct invocation *call) {
    const char *first = operand_at(call, 0), *second = operand_at(call, 1);
    bool is_swapped = second && !string_equals(second, "-") &&
                      (string_equals(first, "-") || (is_folder(first) && !is_folder(second)) ||
                       (access(first, F_OK) == 0 && access(second, F_OK) != 0));
    return is_swapped ? (struct named_profile){second, first}
                      : (struct named_profile){first, second};
}

// What to type for this function and no other, as far as a name and a file can tell.
static void append_spelling(struct text *text, const struct profile *profile,
                            const struct row *row) {
    string_id path = row->file ? row->file : profile->modules.items[row->module].path;
    text_printf(text, "%.150s",
                profile_string(profile, profile->functions.items[row->function].signature));
    if (path) {
        text_append(text, "@");
        text_append_place(text, profile, row->file, 0, row->module);
    }
}

struct error *choose_function(const struct selection *selection, const char *name,
                              struct row *chosen) {
    enum { MOST_NAMED = 3 };
    const struct profile *profile = selection->profile;
    SCOPED_ROWS rows = {0};
    rows_of_functions(selection, &rows);
    rows_sort(&rows, ORDER_TOTAL);
    SCOPED_FREE bool *is_eligible = NEW_ARRAY(bool, profile->functions.count);
    SCOPED_FREE bool *matches = NEW_ARRAY(bool, profile->functions.count);
    vector_for_each (row, &rows.list)
        is_eligible[row->function] = true;
    TRY(find_functions(profile, name, is_eligible, matches));

    SCOPED_TEXT others = {0};
    size_t count = 0;
    vector_for_each (row, &rows.list) {
        if (!matches[row->function])
            continue;
        if (count == 0) {
            *chosen = *row;
        } else if (count <= MOST_NAMED) {
            text_append(&others, count > 1 ? ", " : "");
            append_spelling(&others, profile, row);
        }
        count++;
    }
    if (count > 1)
        print_message("%zu functions match '%s', and this is the busiest: for another, write %s%s",
                      count, name, text_string(&others), count > MOST_NAMED + 1 ? ", ..." : "");
    return NULL;
}
