#include "formats/formats.h"

#include "formats/build/builder.h"
#include "formats/io/head.h"
#include "formats/io/limits.h"

#include <errno.h>

// Formats with a signature come first; folded stacks, which have none, come last.
// clang-format off
#define EACH_FORMAT(X) \
    X(auger_database) \
    X(nsight_systems) \
    X(msprof_database) \
    X(perf_data) \
    X(gperftools) \
    X(gperftools_heap) \
    X(pstats) \
    X(pprof) \
    X(speedscope) \
    X(msprof_timeline) \
    X(chrome) \
    X(firefox) \
    X(cpuprofile) \
    X(racket_json) \
    X(pyinstrument_json) \
    X(scalene) \
    X(callgrind) \
    X(austin) \
    X(cprofile_text) \
    X(racket_text) \
    X(gprof_cc) \
    X(gprof) \
    X(msprof_table) \
    X(vtune) \
    X(line_profiler) \
    X(import_time) \
    X(rprof) \
    X(rprof_summary) \
    X(pyinstrument_text) \
    X(torch_table) \
    X(nsys_stats) \
    X(yappi) \
    X(perf_report) \
    X(pprof_text) \
    X(perf_script) \
    X(folded)
// clang-format on

#define DECLARE(name) extern const struct format name##_format;
#define ADDRESS(name) &name##_format,
EACH_FORMAT(DECLARE)
const struct format *const FORMATS[] = {EACH_FORMAT(ADDRESS)};
const size_t FORMAT_COUNT = ARRAY_COUNT(FORMATS);

static bool serves(const struct format *format, enum format_use use) {
    return use == FORMAT_READING ? format->read != NULL : format->write != NULL;
}

// Appends "folded, pprof, ...".
static void format_list_names(enum format_use use, struct text *names) {
    const char *separator = "";
    for (size_t i = 0; i < FORMAT_COUNT; i++) {
        if (serves(FORMATS[i], use)) {
            text_printf(names, "%s%s", separator, FORMATS[i]->name);
            separator = ", ";
        }
    }
}

struct error *format_find(const char *name, enum format_use use, const struct format **format) {
    for (size_t i = 0; i < FORMAT_COUNT; i++) {
        if (string_equals(FORMATS[i]->name, name) && serves(FORMATS[i], use)) {
            *format = FORMATS[i];
            return NULL;
        }
    }
    SCOPED_TEXT names = {0};
    format_list_names(use, &names);
    return error_usage("there is no format '%s' to %s: choose one of %s", name,
                       use == FORMAT_READING ? "read" : "write", text_string(&names));
}

// Files that people take for profiles, or that one step makes readable.
static const char *advice_for(const struct file_head *head) {
    static const char web_page[] =
        "a web page: have the profiler write speedscope, Gecko or collapsed stacks";
    static const char *const signatures[][2] = {
        {"\177ELF", "a program, not a profile: record it with `auger record -- PROGRAM`"},
        {"gmon\1", "gprof's raw data: run `gprof PROGRAM gmon.out | auger top -`"},
        {"MOJ", "Austin's binary format: turn it into text with mojo2austin"},
        {"HCAT\1", "the binary file of Python's sampler: convert it with `python -m "
                   "profiling.sampling replay --gecko`"},
        {"{\"type\":\"meta\",\"v\":",
         "the JSON lines of Python's sampler, which hold no stacks: record with --gecko"},
        {"PK\3\4", "a zip archive or a spreadsheet: unpack it, or save it as CSV"},
        {"<?xml", "a picture, perhaps a flame graph: give the stacks that it was drawn from, as "
                  "`py-spy record -f raw` writes them"},
        {"<!doctype", web_page},
        {"<!DOCTYPE", web_page},
        {"NVIDIA Tegra Profiler Report",
         "the report of Nsight Systems: turn it into SQLite with `nsys export --type sqlite`"},
        {"BZh91AY&SY", "compressed with bzip2: pipe it through `bzip2 -dc`"},
        {"\3757zXZ", "compressed with xz: pipe it through `xz -dc`"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(signatures); i++)
        if (string_starts_with(head->bytes, signatures[i][0]))
            return signatures[i][1];
    return NULL;
}

static struct error *detect(struct source *source, const struct format **format) {
    SCOPED(file_head_deinit) struct file_head head = {0};
    file_head_read(source, &head);
    TRY(source_take_error(source));
    if (!head.size)
        return error_create("%s is empty: check that the profiler ran to its end", source->name);
    if (advice_for(&head))
        return error_create("%s is %s", source->name, advice_for(&head));
    for (size_t i = 0; i < FORMAT_COUNT; i++) {
        if (FORMATS[i]->detect && FORMATS[i]->detect(&head)) {
            const char *advice = FORMATS[i]->advise ? FORMATS[i]->advise(&head) : NULL;
            *format = FORMATS[i];
            return advice ? error_create("%s is %s", source->name, advice) : NULL;
        }
    }
    return error_create("%s is in no format that auger knows: `auger help import` lists those",
                        source->name);
}

static bool is_too_deep(const struct profile *profile) {
    if (profile->nodes.count <= MAX_STACK_FRAMES)
        return false;
    SCOPED_FREE uint32_t *depths = NEW_ARRAY(uint32_t, profile->nodes.count);
    for (node_id node = 1; node < profile->nodes.count; node++)
        if ((depths[node] = depths[profile->nodes.items[node].parent] + 1) > MAX_STACK_FRAMES)
            return true;
    return false;
}

static struct error *read_source(struct source *source, const struct format *format,
                                 struct profile **result) {
    if (!format)
        TRY(detect(source, &format));
    SCOPED_PROFILE *profile = profile_create();
    profile_set_fact_text(profile, FACT_ORIGIN, format->name);
    SCOPED_ERROR struct error *error = format->read(source, profile);
    TRY(source_take_error(source)); // the cause of whatever the reader made of it
    if (error)
        return TAKE(error);
    if (!profile->metrics.count)
        return error_create("%s holds no measurements in the format %s: check that the profiler "
                            "ran to its end, and that the whole file was copied",
                            source->name, format->name);
    if (!format->checks_depth && is_too_deep(profile))
        return error_create("%s: " STACK_TOO_DEEP ": check that the file is unchanged",
                            source->name);
    import_note_cut(profile, source);
    profile_drop_node_index(profile);
    profile_finish(profile);
    *result = TAKE(profile);
    return NULL;
}

struct error *format_read_path(const char *path, const struct format *format,
                               struct profile **profile) {
    SCOPED(source_deinit) struct source source = {0};
    TRY(source_open(&source, path));
    return read_source(&source, format, profile);
}

struct error *format_read_bytes(const char *name, const void *bytes, size_t size,
                                const struct format *format, struct profile **profile) {
    SCOPED(source_deinit) struct source source = {0};
    source_open_bytes(&source, name, bytes, size);
    return read_source(&source, format, profile);
}

struct error *format_write(const struct format *format, struct profile *profile, metric_id metric,
                           FILE *out) {
    if (format->needs_stacks && !profile->has_stacks)
        return error_create("this profile knows callers and callees but no whole stacks, which %s "
                            "needs: export callgrind, pstats or gprof-cc",
                            format->name);
    TRY(format->write(profile, metric, out));
    if (fflush(out) != 0 || ferror(out))
        return error_create("cannot write the %s output (%s): check the free space", format->name,
                            strerror(errno));
    return NULL;
}
