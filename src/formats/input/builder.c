#include "formats/input/builder.h"

#include <math.h>

// Other profilers' names for what auger shows in brackets.
static const char *marker_for(struct slice name) {
    static const char *const markers[][2] = {
        {MARKER_KERNEL, MARKER_KERNEL},
        {MARKER_UNSAMPLED, MARKER_UNSAMPLED},
        {MARKER_INCOMPLETE, MARKER_INCOMPLETE},
        {MARKER_COLLECTION, MARKER_COLLECTION},
        {MARKER_GENERATED, MARKER_GENERATED},
        {MARKER_NO_STACK, MARKER_NO_STACK},
        {"<GC>", MARKER_COLLECTION},
    };
    if (name.start[0] == '[' || name.start[0] == '<')
        for (size_t i = 0; i < ARRAY_COUNT(markers); i++)
            if (slice_equals(name, markers[i][0]))
                return markers[i][1];
    return NULL;
}

static bool is_python_file(struct slice file) {
    return slice_ends_with(file, ".py") || slice_starts_with(file, "<frozen ") ||
           slice_starts_with(file, "<ipython-input") || slice_equals(file, "<string>") ||
           slice_equals(file, "<stdin>");
}

// "int a::f<T>(T) const" loses its parameters, then the return type that templates are given.
static struct slice without_parameters(struct slice whole) {
    static const char *const qualifiers[] = {" &&", " &", " volatile", " const"};
    struct slice name = whole;
    const char *clone = memmem(name.start, name.length, " [clone ", strlen(" [clone "));
    if (clone)
        name = slice_between(name.start, clone);
    for (size_t i = 0; i < ARRAY_COUNT(qualifiers); i++)
        if (slice_ends_with(name, qualifiers[i]))
            name.length -= strlen(qualifiers[i]);
    const char *open = slice_find_opening(name, '(', ')');
    if (!open || open == name.start || open[-1] == ' ' || open[-1] == '.' || open[-1] == ':')
        return whole;
    name = slice_between(name.start, open);
    if (slice_ends_with(name, "operator"))
        return whole;
    if (!slice_ends_with(name, ">") || memmem(name.start, name.length, "operator", 8))
        return name;
    int depth = 0;
    for (size_t i = name.length; i--;) {
        char c = name.start[i];
        depth += (c == '>' || c == ')' || c == '}') - (c == '<' || c == '(' || c == '{');
        if (c == ' ' && depth == 0)
            return slice_between(name.start + i + 1, open);
    }
    return name;
}

function_id import_function(struct profile *profile, struct function_text text) {
    if (!text.name.length || !text.name.start[0])
        text.name = slice_of("[unknown]");
    const char *marker = marker_for(text.name);
    if (marker) {
        frame_id frame = profile_intern_marker(profile, marker);
        return profile->frames.items[frame].function;
    }
    struct function function = {.signature = import_string(profile, text.name),
                                .file = import_string(profile, text.file),
                                .line = MIN(text.line, UINT32_MAX),
                                .language = text.language};
    if (!function.language && is_python_file(text.file))
        function.language = LANGUAGE_PYTHON;
    if (text.module.length) {
        string_id path = import_string(profile, text.module);
        function.module = profile_intern_module(profile, (struct module){.path = path});
    }
    bool may_be_native = !function.language || function.language == LANGUAGE_NATIVE;
    struct slice name = may_be_native ? without_parameters(text.name) : text.name;
    function.name =
        name.length < text.name.length ? import_string(profile, name) : function.signature;
    return profile_intern_function(profile, function);
}

frame_id import_frame(struct profile *profile, struct function_text text, uint64_t executing_line) {
    return profile_intern_frame(profile, (struct frame){.function = import_function(profile, text),
                                                        .line = MIN(executing_line, UINT32_MAX)});
}

// `f (file:LINE)`, or `f (file.py)`.
static bool split_parenthesized_place(struct function_text *text, uint64_t *line) {
    const char *open = slice_find_opening(text->name, '(', ')');
    if (!open || open < text->name.start + 2 || open[-1] != ' ')
        return false;
    struct slice file = slice_between(open + 1, slice_end(text->name) - 1);
    if (!slice_take_last_number(&file, ':', line) && !is_python_file(file))
        return false;
    text->name = slice_between(text->name.start, open - 1);
    text->file = file;
    if (!slice_find_last(file, '.') || slice_ends_with(file, ".pyx"))
        text->language = LANGUAGE_PYTHON; // a script or a notebook's cell
    return true;
}

// `file.py:f:LINE`.
static bool split_colon_place(struct function_text *text, uint64_t *line) {
    struct slice rest = text->name;
    uint64_t number;
    const char *colon =
        slice_take_last_number(&rest, ':', &number) ? slice_find_last(rest, ':') : 0;
    if (!colon || !is_python_file(slice_between(rest.start, colon)))
        return false;
    text->file = slice_between(rest.start, colon);
    text->name = slice_between(colon + 1, slice_end(rest));
    *line = number;
    return true;
}

// google-pprof ends a name with `<16 hex digits>`.
static struct slice without_address(struct slice name) {
    enum { LENGTH = 18 };
    if (name.length <= LENGTH || !slice_ends_with(name, ">") || slice_end(name)[-LENGTH] != '<')
        return name;
    for (int i = 2; i < LENGTH; i++)
        if (hex_digit_value(slice_end(name)[-i]) < 0)
            return name;
    return (struct slice){name.start, name.length - LENGTH};
}

frame_id import_frame_label(struct profile *profile, struct slice label) {
    struct function_text text = {.name = without_address(label)};
    uint64_t line = 0;
    if (split_parenthesized_place(&text, &line) || split_colon_place(&text, &line))
        return import_frame(profile, text, line);
    // FlameGraph's marks: kernel, JIT, inlined, waker.
    if (text.name.length > 4 && slice_ends_with(text.name, "]") &&
        memcmp(slice_end(text.name) - 4, "_[", 2) == 0 &&
        strchr("kjiw", slice_end(text.name)[-2])) {
        if (slice_end(text.name)[-2] == 'k')
            text.module = slice_of("[kernel.kallsyms]");
        text.name.length -= 4;
    }
    const char *tick = memchr(text.name.start, '`', text.name.length);
    if (tick && tick > text.name.start && tick + 1 < slice_end(text.name) &&
        !memchr(text.name.start, ' ', tick - text.name.start)) {
        text.module = slice_between(text.name.start, tick);
        text.name = slice_between(tick + 1, slice_end(text.name));
    }
    return import_frame(profile, text, 0);
}

void text_cache_deinit(struct text_cache *cache) {
    arena_deinit(&cache->arena);
    vector_deinit(&cache->entries);
    id_table_deinit(&cache->index);
}

static struct cached_text *find_cached(const struct text_cache *cache, struct slice text) {
    struct id_search search = id_table_search(&cache->index, hash_bytes(text.start, text.length));
    for (uint32_t id; id_search_next(&search, &id);) {
        struct cached_text *entry = &cache->entries.items[id];
        if (entry->text.length == text.length &&
            !memcmp(entry->text.start, text.start, text.length))
            return entry;
    }
    return NULL;
}

bool text_cache_get(const struct text_cache *cache, struct slice text, uint32_t *value) {
    const struct cached_text *entry = find_cached(cache, text);
    if (entry)
        *value = entry->value;
    return entry;
}

void text_cache_set(struct text_cache *cache, struct slice text, uint32_t value) {
    struct cached_text *entry = find_cached(cache, text);
    if (entry) {
        entry->value = value;
        return;
    }
    id_table_add(&cache->index, hash_bytes(text.start, text.length), cache->entries.count);
    text.start = arena_copy(&cache->arena, text.start, text.length);
    vector_push(&cache->entries, (struct cached_text){text, value});
}

void track_finder_deinit(struct track_finder *finder) {
    id_map_deinit(&finder->processes);
    text_cache_deinit(&finder->tracks);
}

process_id import_process(struct profile *profile, struct track_finder *finder, int64_t pid) {
    process_id process;
    if (!id_map_get(&finder->processes, pid, &process)) {
        process =
            profile_add_process(profile, (struct process){.pid = (int32_t)pid, .rank = NO_RANK});
        id_map_set(&finder->processes, pid, process);
    }
    return process;
}

track_id import_track(struct profile *profile, struct track_finder *finder, int64_t pid,
                      int64_t tid) {
    const int64_t numbers[] = {pid, tid};
    struct slice key = {(const char *)numbers, sizeof numbers};
    track_id track;
    if (!text_cache_get(&finder->tracks, key, &track)) {
        process_id process = import_process(profile, finder, pid);
        track = profile_add_track(profile, (struct track){.process = process, .tid = tid});
        text_cache_set(&finder->tracks, key, track);
    }
    return track;
}

metric_id import_metric(struct profile *profile, const char *name, const char *unit,
                        bool sample_counts_known) {
    metric_id metric;
    if (profile_find_metric(profile, name, &metric))
        return metric;
    return profile_add_metric(profile, (struct metric){.name = profile_intern(profile, name),
                                                       .unit = profile_intern(profile, unit),
                                                       .sample_counts_known = sample_counts_known});
}

node_id import_leaf(struct profile *profile, node_id node) {
    if (node != ROOT_NODE)
        return node;
    return profile_intern_node(profile, ROOT_NODE, profile_intern_marker(profile, MARKER_NO_STACK));
}

void import_weight(struct profile *profile, track_id track, node_id node, metric_id metric,
                   double weight, uint64_t samples) {
    if (weight == 0)
        return;
    struct amount amount = {.weight = weight,
                            .weight_squares = samples ? weight * weight / (double)samples : 0,
                            .samples = samples};
    profile_add_sum(profile, &(struct track_sum){.track = track,
                                                 .node = import_leaf(profile, node),
                                                 .metric = metric,
                                                 .amount = amount});
}

int64_t clamp_to_int64(double value) {
    const double largest = 0x1p61;
    return isnan(value) ? 0 : llround(fmax(-largest, fmin(value, largest)));
}
