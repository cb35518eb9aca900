// The Firefox Profiler's processed layout, version 49, which later viewers upgrade. Each thread has
// tables of its own, and each sample carries its weight in milliseconds.
#include "formats/write/stacks.h"
#include "formats/write/writers.h"
#include "profile/model/facts.h"

enum { CATEGORY_OTHER, CATEGORY_PYTHON, CATEGORY_NATIVE, RESOURCE_LIBRARY = 1 };

// Our ids that one thread uses, in the order of its rows.
struct firefox_rows {
    struct id_map by_id;
    VECTOR(uint32_t) ids;
};

struct thread_tables {
    const struct profile *profile;
    FILE *out;
    piece_vector pieces;
    struct firefox_rows stacks, frames, functions, resources, strings;
};

static void thread_tables_deinit(struct thread_tables *tables) {
    struct firefox_rows *all[] = {&tables->stacks, &tables->frames, &tables->functions,
                                  &tables->resources, &tables->strings};
    for (size_t i = 0; i < ARRAY_COUNT(all); i++) {
        id_map_deinit(&all[i]->by_id);
        vector_deinit(&all[i]->ids);
    }
    vector_deinit(&tables->pieces);
}

static int64_t row_of(struct firefox_rows *rows, uint32_t id) {
    uint32_t row;
    if (!id_map_get(&rows->by_id, id, &row)) {
        id_map_set(&rows->by_id, id, row = rows->ids.count);
        vector_push(&rows->ids, id);
    }
    return row;
}

// Id 0 is nothing, which is -1 here and null in the file.
static int64_t row_or_none(struct firefox_rows *rows, uint32_t id) {
    return id ? row_of(rows, id) : -1;
}

static void print_cell(FILE *out, size_t row, int64_t value) {
    fprintf(out, value < 0 ? "%snull" : "%s%lld", row ? "," : "", (long long)value);
}

// Prints `,"name":[...]`, with `value` worked out from each `id` of the rows.
#define PRINT_COLUMN(out, rows, name, value)                                                       \
    do {                                                                                           \
        fputs(",\"" name "\":[", out);                                                             \
        for (size_t row = 0; row < (rows)->ids.count; row++) {                                     \
            UNUSED uint32_t id = (rows)->ids.items[row];                                           \
            print_cell(out, row, value);                                                           \
        }                                                                                          \
        fputc(']', out);                                                                           \
    } while (0)

static void print_same(FILE *out, const struct firefox_rows *rows, const char *name,
                       const char *value) {
    fprintf(out, ",\"%s\":[", name);
    for (size_t row = 0; row < rows->ids.count; row++)
        fprintf(out, "%s%s", row ? "," : "", value);
    fputc(']', out);
}

static void begin_table(FILE *out, const char *name, size_t length) {
    fprintf(out, ",\n\"%s\":{\"length\":%zu", name, length);
}

// A stack's row must come after its caller's.
static int64_t stack_row(struct thread_tables *tables, node_id leaf) {
    SCOPED_LIST(node_vector) missing = {0};
    for (node_id node = leaf; node && !id_map_get(&tables->stacks.by_id, node, &(uint32_t){0});
         node = tables->profile->nodes.items[node].parent)
        vector_push(&missing, node);
    while (missing.count)
        row_of(&tables->stacks, missing.items[--missing.count]);
    return row_or_none(&tables->stacks, leaf);
}

static void print_samples(struct thread_tables *tables, double ms_per_weight) {
    FILE *out = tables->out;
    const piece_vector *pieces = &tables->pieces;
    begin_table(out, "samples", pieces->count);
    fputs(",\"weightType\":\"tracing-ms\",\"stack\":[", out);
    for (size_t i = 0; i < pieces->count; i++)
        print_cell(out, i, stack_row(tables, pieces->items[i].node));
    fputs("],\n\"weight\":[", out);
    for (size_t i = 0; i < pieces->count; i++)
        fprintf(out, i ? ",%.12g" : "%.12g", pieces->items[i].amount.weight * ms_per_weight);
    fputs("],\n\"time\":[", out);
    double sum_ms = 0; // sums have no times, so they follow one another
    for (size_t i = 0; i < pieces->count; i++) {
        bool has_times = vector_last(pieces)->time_ns;
        fprintf(out, i ? ",%.3f" : "%.3f",
                has_times ? (double)pieces->items[i].time_ns / NS_PER_MS : sum_ms);
        sum_ms += MAX(pieces->items[i].amount.weight * ms_per_weight, 0);
    }
    fputs("]}", out);
}

static int category_of(const struct profile *profile, frame_id frame) {
    uint8_t language = profile_frame_function(profile, frame)->language;
    return language == LANGUAGE_PYTHON   ? CATEGORY_PYTHON
           : language == LANGUAGE_NATIVE ? CATEGORY_NATIVE
                                         : CATEGORY_OTHER;
}

static void print_stacks_and_frames(struct thread_tables *tables) {
    const struct profile *profile = tables->profile;
    const struct node *nodes = profile->nodes.items;
    const struct frame *frames = profile->frames.items;
    FILE *out = tables->out;
    begin_table(out, "stackTable", tables->stacks.ids.count);
    PRINT_COLUMN(out, &tables->stacks, "prefix", row_or_none(&tables->stacks, nodes[id].parent));
    PRINT_COLUMN(out, &tables->stacks, "frame", row_of(&tables->frames, nodes[id].frame));
    PRINT_COLUMN(out, &tables->stacks, "category", category_of(profile, nodes[id].frame));
    print_same(out, &tables->stacks, "subcategory", "0");
    fputc('}', out);
    begin_table(out, "frameTable", tables->frames.ids.count);
    PRINT_COLUMN(out, &tables->frames, "func", row_of(&tables->functions, frames[id].function));
    PRINT_COLUMN(out, &tables->frames, "line", (int64_t)frames[id].line ?: -1);
    PRINT_COLUMN(out, &tables->frames, "inlineDepth", frames[id].inline_depth);
    PRINT_COLUMN(out, &tables->frames, "category", category_of(profile, id));
    print_same(out, &tables->frames, "subcategory", "0");
    print_same(out, &tables->frames, "address", "-1");
    static const char *const unused[] = {"nativeSymbol", "innerWindowID", "implementation",
                                         "column"};
    for (size_t i = 0; i < ARRAY_COUNT(unused); i++)
        print_same(out, &tables->frames, unused[i], "null");
    fputc('}', out);
}

static void print_functions(struct thread_tables *tables) {
    const struct profile *profile = tables->profile;
    const struct function *functions = profile->functions.items;
    FILE *out = tables->out;
    begin_table(out, "funcTable", tables->functions.ids.count);
    PRINT_COLUMN(out, &tables->functions, "name", row_of(&tables->strings, functions[id].name));
    PRINT_COLUMN(out, &tables->functions, "fileName",
                 row_or_none(&tables->strings, functions[id].file));
    PRINT_COLUMN(out, &tables->functions, "lineNumber", (int64_t)functions[id].line ?: -1);
    fputs(",\"resource\":[", out); // the one column in which nothing is -1
    vector_for_each (id, &tables->functions.ids)
        fprintf(out, id == tables->functions.ids.items ? "%lld" : ",%lld",
                (long long)row_or_none(&tables->resources, functions[*id].module));
    fputs("],\"isJS\":[", out); // lets the viewer's "JavaScript" choice show Python alone
    vector_for_each (id, &tables->functions.ids)
        fprintf(out, id == tables->functions.ids.items ? "%s" : ",%s",
                functions[*id].language == LANGUAGE_PYTHON ? "true" : "false");
    fputc(']', out);
    print_same(out, &tables->functions, "relevantForJS", "false");
    print_same(out, &tables->functions, "columnNumber", "null");
    fputc('}', out);
    begin_table(out, "resourceTable", tables->resources.ids.count);
    PRINT_COLUMN(out, &tables->resources, "lib", id - 1);
    PRINT_COLUMN(out, &tables->resources, "name",
                 row_of(&tables->strings, profile->modules.items[id].path));
    PRINT_COLUMN(out, &tables->resources, "type", RESOURCE_LIBRARY);
    print_same(out, &tables->resources, "host", "null");
    fputs("},\n\"stringArray\":[", out);
    vector_for_each (id, &tables->strings.ids) {
        fputs(id == tables->strings.ids.items ? "" : ",", out);
        print_json_string(profile_string(profile, *id), out);
    }
    fputc(']', out);
}

static void print_thread(struct thread_tables *tables, const struct track *track,
                         struct thread_numbers numbers, double ms_per_weight) {
    const struct profile *profile = tables->profile;
    FILE *out = tables->out;
    fputs("\n{\"name\":", out);
    print_json_string(track->name ? profile_string(profile, track->name) : "thread", out);
    fputs(",\"processName\":", out);
    print_json_string(profile_string(profile, profile->processes.items[track->process].name), out);
    fprintf(
        out,
        ",\"pid\":\"%lld\",\"tid\":%lld,\"isMainThread\":%s,\"processType\":\"default\","
        "\"processStartupTime\":0,\"processShutdownTime\":null,\"registerTime\":0,"
        "\"unregisterTime\":null,\"pausedRanges\":[],\n\"markers\":{\"length\":0,\"category\":[],"
        "\"data\":[],\"endTime\":[],\"name\":[],\"phase\":[],\"startTime\":[]},\n\"nativeSymbols\":"
        "{\"length\":0,\"address\":[],\"functionSize\":[],\"libIndex\":[],\"name\":[]}",
        (long long)numbers.pid, (long long)numbers.tid,
        numbers.pid == numbers.tid ? "true" : "false");
    print_samples(tables, ms_per_weight);
    print_stacks_and_frames(tables);
    print_functions(tables);
    fputc('}', out);
}

static void print_meta_and_libraries(const struct profile *profile, FILE *out) {
    fprintf(
        out,
        "{\"meta\":{\"preprocessedProfileVersion\":49,\"version\":24,\"interval\":1,"
        "\"startTime\":%.3f,\"processType\":0,\"stackwalk\":1,\"symbolicated\":true,"
        "\"markerSchema\":[],\"importedFrom\":\"auger\",\"sourceCodeIsNotOnSearchfox\":true,\n"
        "\"categories\":[{\"name\":\"Other\",\"color\":\"grey\",\"subcategories\":[\"Other\"]},"
        "{\"name\":\"Python\",\"color\":\"yellow\",\"subcategories\":[\"Other\"]},"
        "{\"name\":\"Native\",\"color\":\"blue\",\"subcategories\":[\"Other\"]}],\n\"product\":",
        (double)profile->start_realtime_ns / NS_PER_MS);
    print_json_string(profile_fact_text(profile, FACT_COMMAND) ?: "profile", out);
    fputs("},\n\"pages\":[],\"libs\":[", out);
    for (module_id id = 1; id < profile->modules.count; id++) {
        const char *path = profile_string(profile, profile->modules.items[id].path);
        const char *const members[][2] = {
            {"name", path_base_name(path)},
            {"debugName", path_base_name(path)},
            {"path", path},
            {"debugPath", path},
            {"codeId", profile_string(profile, profile->modules.items[id].build_id)}};
        fputs(id > 1 ? ",\n{" : "\n{", out);
        for (size_t i = 0; i < ARRAY_COUNT(members); i++) {
            fprintf(out, "\"%s\":", members[i][0]);
            print_json_string(members[i][1], out);
            fputc(',', out);
        }
        fputs("\"breakpadId\":\"\",\"arch\":\"\"}", out);
    }
    fputc(']', out);
}

struct error *firefox_write(struct profile *profile, metric_id metric, FILE *out) {
    SCOPED_FREE struct thread_numbers *numbers = export_thread_numbers(profile);
    print_meta_and_libraries(profile, out);
    fputs(",\n\"threads\":[", out);
    const char *separator = "";
    for (track_id track = 0; track < profile->tracks.count; track++) {
        SCOPED(thread_tables_deinit) struct thread_tables tables = {profile, out};
        TRY(export_track_pieces(profile, metric, track, true, &tables.pieces));
        if (!tables.pieces.count)
            continue;
        fputs(separator, out);
        print_thread(&tables, &profile->tracks.items[track], numbers[track],
                     export_nanoseconds_per_weight(profile, metric) / NS_PER_MS);
        separator = ",";
    }
    fputs("]}\n", out);
    return NULL;
}
