#include "report/text/source.h"
#include "analysis/run/debug_packages.h"
#include "analysis/select/names.h"
#include "base/file.h"
#include "cli/options/function_choice.h"
#include "cli/options/reading.h"
#include "report/text/loops.h"

static const struct command_option options[] = {
    {"context", 'C', "N",
     "show N lines around each that has time (default: a whole function, or 3 if it is long)"},
    {"asm", 0, NULL, "show the instructions of a compiled function, with the time of each"},
    {0},
};

// The busiest file that `name` can mean, or 0.
static struct error *find_file(struct selection *selection, const char *name, string_id *file) {
    SCOPED_ROWS rows = {0};
    TRY(rows_collect(selection, BY_FILE, &rows));
    rows_sort(&rows, ORDER_TOTAL);
    size_t count = 0;
    vector_for_each (row, &rows.list) {
        if (!row->file || !(path_ends_with(row->name, name) || is_same_file(row->name, name)))
            continue;
        if (count++ == 0)
            *file = row->file;
        else if (count == 2)
            print_warning("several files match '%s', and this is the busiest: another is %s", name,
                          row->name);
    }
    return NULL;
}

static struct error *list_busiest_own_function(const struct selection *selection,
                                               struct listing *listing) {
    SCOPED_ROWS lines = {0};
    rows_of_own_lines(selection, &lines);
    rows_sort(&lines, ORDER_SELF);
    if (lines.list.count)
        listing_of_function(selection, lines.list.items[0].function, listing);
    if (listing->lines.count == 0)
        return error_create("no line of your own code has any time: name a function or a file, "
                            "and compile native code with -g");
    return NULL;
}

static struct error *list_named(struct selection *selection, const char *name,
                                struct listing *listing) {
    string_id file = 0;
    if (strpbrk(name, "./"))
        TRY(find_file(selection, name, &file));
    if (file) {
        listing_of_file(selection, file, listing);
    } else if (strchr(name, '.') && access(name, F_OK) == 0) {
        return error_create("no time was spent in %s: `auger top --by file` lists the files", name);
    } else {
        struct row row;
        TRY(choose_function(selection, name, &row));
        listing_of_function(selection, row.function, listing);
        module_id module = selection->profile->functions.items[row.function].module;
        SCOPED_FREE char *install =
            listing->lines.count ? NULL : debug_package_advice(selection->profile, module);
        if (install)
            return error_create("the profile has no line numbers for %s: %s", name, install);
    }
    if (listing->lines.count == 0)
        return error_create("the profile has no line numbers for %s: compile it with -g, or give "
                            "--debug-dir; `auger callers` works without them",
                            name);
    return NULL;
}

static struct error *show_assembly(struct output *out, const struct selection *selection,
                                   const char *name) {
    SCOPED_ROWS rows = {0};
    rows_of_functions(selection, &rows);
    rows_sort(&rows, ORDER_SELF);
    struct row row = rows.list.count ? rows.list.items[0] : (struct row){0};
    if (name)
        TRY(choose_function(selection, name, &row));
    SCOPED_HOT_CODE code = {0};
    hot_code_read(selection, &code);
    if (print_assembly(out, selection, &code, row.function))
        return NULL;
    return error_create("the profile has no machine code of %s: a recording keeps that of compiled "
                        "functions with 0.3 %% of the time, unless --no-source is given",
                        name ?: "its busiest function");
}

static struct error *run(struct invocation *call) {
    int64_t context = WHOLE_FUNCTIONS;
    TRY(option_integer(call, "context", 0, INT32_MAX, &context));
    struct named_profile operands = name_and_profile(call);
    if (operands.name && !operands.profile && is_result_folder(operands.name))
        operands = (struct named_profile){.profile = operands.name};
    SCOPED_READING reading = {.filters.omits_idle_threads = true};
    TRY(reading_open(call, operands.profile, &reading));
    if (reading.selection->is_estimated)
        return error_create("this profile has numbers only for whole functions: use `auger top` or "
                            "`auger callers`, or record the program with auger");
    struct output out = output_for(call);
    if (option_given(call, "asm"))
        return show_assembly(&out, reading.selection, operands.name);
    SCOPED(listing_deinit) struct listing listing = {0};
    TRY(operands.name ? list_named(reading.selection, operands.name, &listing)
                      : list_busiest_own_function(reading.selection, &listing));
    print_source(&out, reading.selection, &listing, context);
    return NULL;
}

const struct command source_command = {
    .name = "source",
    .summary = "show source code with the time of each line",
    .operands = "[NAME|FILE] [PROFILE]",
    .description = "Shows a function or a file with the time of each line. Total includes what the "
                   "line calls. Without a name, it shows the function with your slowest line.\n"
                   "Your own files are saved with the result, so this works after an edit and on "
                   "another machine.",
    .max_operands = 2,
    .examples = {{"auger source pay_wages", "one function"},
                 {"auger source model.py auger.002", "the busy parts of a file"}},
    .option_groups = {{"Options", options}, OUTPUT_GROUP, READING_GROUPS},
    .run = run,
};
