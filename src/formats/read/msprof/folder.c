#include "formats/read/msprof/msprof.h"

#include "base/file.h"
#include "formats/read/msprof/run.h"
#include "profile/model/facts.h"
#include "profile/model/samples.h"

#include <fnmatch.h>

// What a folder may hold. Exports repeat each other, so only some of them are read.
enum export {
    TORCH_DATABASE,
    DATABASE,
    TIMELINE,
    KERNEL_TABLE,
    TASK_TABLE,
    OPERATOR_TOTALS,
    CALL_TOTALS,
    RANK_INFO,
    RAW_DATA,
    EXPORT_COUNT
};

static const char *const patterns[EXPORT_COUNT] = {
    [TORCH_DATABASE] = "ascend_pytorch_profiler*.db",
    [DATABASE] = "msprof*.db",
    [TIMELINE] = "@(trace_view|msprof?(_slice)*(_[0-9]*)).json?(.gz)",
    [KERNEL_TABLE] = "@(kernel_details|op_summary)*.csv?(.gz)",
    [TASK_TABLE] = "task_time*.csv?(.gz)",
    [OPERATOR_TOTALS] = "op_statistic*.csv?(.gz)",
    [CALL_TOTALS] = "api_statistic*.csv?(.gz)",
    [RANK_INFO] = "profiler_info_[0-9]*.json",
    [RAW_DATA] = "@(host|device_+([0-9]))",
};

struct export_listing {
    string_list of_kind[EXPORT_COUNT];
};

static void listing_deinit(struct export_listing *listing) {
    for (int kind = 0; kind < EXPORT_COUNT; kind++)
        string_list_deinit(&listing->of_kind[kind]);
}

static bool matches(const char *name, const char *pattern) {
    return fnmatch(pattern, name, FNM_EXTMATCH) == 0;
}

static bool holds_raw_data(const char *folder) {
    SCOPED_FREE char *data = path_join(folder, "data");
    return is_folder(data);
}

static void list_files(const char *folder, int depth, struct export_listing *listing) {
    enum { MAX_DEPTH = 2 };
    static const char output_folders[] =
        "@(ASCEND_PROFILER_OUTPUT|mindstudio_profiler_output|summary|timeline)";
    SCOPED_DIR DIR *directory = opendir(folder);
    for (struct dirent *entry; directory && (entry = readdir(directory));) {
        if (string_starts_with(entry->d_name, "rank-"))
            continue; // one of thousands, and never msprof's
        SCOPED_FREE char *path = path_join(folder, entry->d_name);
        if (depth < MAX_DEPTH &&
            (matches(entry->d_name, output_folders) || matches(entry->d_name, patterns[RAW_DATA])))
            list_files(path, depth + 1, listing);
        for (int kind = 0; path && kind < EXPORT_COUNT; kind++)
            if (matches(entry->d_name, patterns[kind]) &&
                (kind != RAW_DATA || holds_raw_data(path)))
                vector_push(&listing->of_kind[kind], TAKE(path));
    }
}

// The 14 digits that end the name of an export; "" if there are none.
static const char *timestamp_of(const char *path) {
    enum { DIGITS = 14 };
    const char *stamp = strrchr(path_base_name(path), '_');
    return stamp && strspn(stamp + 1, "0123456789") >= DIGITS ? stamp + 1 : "";
}

// Exporting again adds files with a later time. A large export is cut into slices, whose times may
// differ, so the newest of each name is kept.
static void keep_newest(string_list *paths) {
    string_list_sort(paths);
    size_t kept = 0;
    for (size_t i = 0; i < paths->count; i++) {
        char *path = paths->items[i];
        const char *stamp = timestamp_of(path),
                   *next = i + 1 < paths->count ? paths->items[i + 1] : "";
        if (*stamp && strncmp(path, next, stamp - path) == 0 && *timestamp_of(next))
            free(path);
        else
            paths->items[kept++] = path;
    }
    paths->count = kept;
}

// Which kinds to read, in this order; false if there is none.
static bool choose_exports(struct export_listing *listing, bool *is_chosen) {
    bool has[EXPORT_COUNT];
    for (int kind = 0; kind < EXPORT_COUNT; kind++) {
        keep_newest(&listing->of_kind[kind]);
        has[kind] = listing->of_kind[kind].count > 0;
    }
    int best = TORCH_DATABASE;
    while (best <= CALL_TOTALS && !has[best])
        best++;
    if (best > CALL_TOTALS)
        return false;
    is_chosen[best] = true;
    is_chosen[KERNEL_TABLE] |= best == TIMELINE; // for the operators' types
    is_chosen[CALL_TOTALS] |= best > TIMELINE;
    return true;
}

// One folder with the databases of several ranks is a parent: each of them stands for a process.
bool msprof_list_folder(const char *folder, string_list *files) {
    SCOPED(listing_deinit) struct export_listing listing = {0};
    list_files(folder, 0, &listing);
    bool is_chosen[EXPORT_COUNT] = {0};
    if (!choose_exports(&listing, is_chosen)) {
        vector_for_each (part, &listing.of_kind[RAW_DATA])
            vector_push(files, path_join(*part, "data"));
        return files->count > 0;
    }
    for (int kind = 0; kind < EXPORT_COUNT; kind++)
        for (size_t i = 0; is_chosen[kind] && i < listing.of_kind[kind].count; i++)
            vector_push(files, TAKE(listing.of_kind[kind].items[i]));
    return true;
}

static struct error *read_export(enum export kind, const char *path, struct msprof_run *run) {
    SCOPED(source_deinit) struct source source = {0};
    TRY(source_open(&source, path));
    msprof_reader *read = kind <= DATABASE   ? msprof_read_database
                          : kind == TIMELINE ? msprof_read_timeline
                                             : msprof_read_table;
    SCOPED_ERROR struct error *error = read(&source, run);
    TRY(source_take_error(&source));
    import_note_cut(run->profile, &source);
    msprof_guess_rank(run, path);
    return TAKE(error);
}

struct error *msprof_read_folder(const char *folder, struct profile **result) {
    SCOPED(listing_deinit) struct export_listing listing = {0};
    list_files(folder, 0, &listing);
    bool is_chosen[EXPORT_COUNT] = {0};
    bool is_exported = choose_exports(&listing, is_chosen);
    SCOPED_PROFILE *profile = profile_create();
    profile_set_fact_text(profile, FACT_ORIGIN, "msprof");
    SCOPED(msprof_run_deinit) struct msprof_run run = {.profile = profile};
    run.takes_only_types = is_chosen[TIMELINE];
    struct error *error = is_exported ? NULL : msprof_read_raw(folder, &run);
    for (int kind = 0; kind < EXPORT_COUNT; kind++)
        for (size_t i = 0; !error && is_chosen[kind] && i < listing.of_kind[kind].count; i++)
            error = read_export(kind, listing.of_kind[kind].items[i], &run);
    msprof_finish_timeline(&run);
    TRY(error);
    vector_for_each (path, &listing.of_kind[RANK_INFO])
        msprof_guess_rank(&run, *path);
    msprof_guess_rank(&run, folder);
    TRY(msprof_run_finish(&run, folder));
    profile_finish(profile);
    *result = TAKE(profile);
    return NULL;
}
