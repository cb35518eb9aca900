// The page's functions, and the source text around the lines that have time.
#include "report/page/parts.h"

#include "analysis/select/imports.h"
#include "analysis/select/names.h"
#include "analysis/select/source_text.h"
#include "report/output/wording.h"

#include <math.h>

// The user's own files go in whole, unless they are long; of others, the lines near a sample.
enum { MOST_SOURCE_BYTES = 1500000, LONGEST_WHOLE_FILE = 3000, CONTEXT_LINES = 6 };

// By function, for the caller to free: whether Python's import machinery calls it.
static bool *find_imported(const struct digest *digest) {
    const struct profile *profile = digest->profile;
    const node_list *nodes = digest->folded_nodes.count ? &digest->folded_nodes : &digest->nodes;
    SCOPED_FREE bool *is_machinery = NEW_ARRAY(bool, profile->functions.count);
    for (function_id id = 0; id < profile->functions.count; id++)
        is_machinery[id] = function_is_import_machinery(profile, &profile->functions.items[id]);
    bool *is_imported = NEW_ARRAY(bool, profile->functions.count);
    const struct frame *frames = profile->frames.items;
    vector_for_each (node, nodes)
        is_imported[frames[node->frame].function] |=
            is_machinery[frames[nodes->items[node->parent].frame].function];
    return is_imported;
}

void write_page_functions(struct page *page, struct json *json) {
    const struct profile *profile = page->digest.profile;
    // The digest may have added markers since the selection was made.
    SCOPED_FREE uint8_t *layers = layers_of_functions(profile);
    SCOPED_FREE bool *is_imported = find_imported(&page->digest);
    SCOPED_TEXT words = {0};
    json_begin_array(json, "functions");
    vector_for_each (id, &page->functions.ids) {
        const struct function *function = &profile->functions.items[*id];
        const char *name = *id ? profile_string(profile, function->name) : "all";
        json_begin_object(json, NULL);
        json_string(json, "name", name);
        text_truncate(&words, 0);
        if (!is_imported[*id] || !text_append_import(&words, profile, function))
            text_append_short_name(&words, name);
        if (!string_equals(text_string(&words), name))
            json_string(json, "label", text_string(&words));
        if (function->signature != function->name)
            json_string(json, "signature", profile_string(profile, function->signature));
        text_truncate(&words, 0);
        text_append_place(&words, profile, function->file, function->line, function->module);
        json_string(json, "place", text_string(&words));
        json_number(json, "layer", layers[*id]);
        if (function_is_import_machinery(profile, function))
            json_boolean(json, "isImportMachinery", true);
        json_end_object(json);
    }
    json_end_array(json);
}

struct file_use {
    uint32_t number;
    double share; // of its heaviest stack, in any metric
    bool is_own;
    VECTOR(uint32_t) lines;
};

static void measure_files(struct page *page, struct file_use *uses) {
    const struct digest *digest = &page->digest;
    for (size_t i = 0; i < digest->part_count; i++) {
        const struct selection *selection = digest->parts[i].selection;
        for (view_id id = 1; id < selection->nodes.count && selection->total.weight != 0; id++) {
            uint32_t number;
            if (!id_map_get(&page->files.numbers, view_frame(selection, id)->file, &number))
                continue;
            double share = fabs(view_total(selection, id).weight / selection->total.weight);
            uses[number].share = fmax(uses[number].share, share);
            uses[number].is_own |= view_layer(selection, id) == LAYER_USER;
        }
    }
    vector_for_each (id, &page->frames.ids) {
        const struct frame *frame = &digest->profile->frames.items[*id];
        if (page_line_of(page, frame))
            vector_push(&uses[number_of(&page->files, frame->file)].lines,
                        page_line_of(page, frame));
    }
}

static int compare_uses(const void *left, const void *right) {
    const struct file_use *a = left, *b = right;
    if (a->is_own != b->is_own)
        return COMPARE(b->is_own, a->is_own);
    return a->share != b->share ? COMPARE(b->share, a->share) : COMPARE(a->number, b->number);
}

// Returns the bytes that it took.
static size_t write_lines(struct json *json, struct source_lines source,
                          const struct file_use *use) {
    bool is_whole = use->is_own && source.count <= LONGEST_WHOLE_FILE;
    SCOPED_FREE bool *is_wanted = NEW_ARRAY(bool, source.count + 1);
    vector_for_each (line, &use->lines)
        for (size_t near = MAX(*line, CONTEXT_LINES + 1) - CONTEXT_LINES;
             near <= MIN((size_t)*line + CONTEXT_LINES, source.count); near++)
            is_wanted[near] = true;
    size_t size = 0;
    json_begin_object(json, "lines");
    for (size_t line = 1; line <= source.count; line++) {
        if (!is_whole && !is_wanted[line])
            continue;
        SCOPED_FREE char *key = string_format("%zu", line);
        SCOPED_FREE char *text = string_format("%.*s", LONGEST_LINE_BYTES, source.lines[line - 1]);
        json_string(json, key, text);
        size += strlen(key) + strlen(text);
    }
    json_end_object(json);
    return size;
}

void write_page_files(struct page *page, struct json *json) {
    const struct profile *profile = page->digest.profile;
    size_t count = page->files.ids.count, size = 0;
    SCOPED_FREE struct file_use *uses = NEW_ARRAY(struct file_use, count);
    for (uint32_t number = 0; number < count; number++)
        uses[number].number = number;
    measure_files(page, uses);
    qsort(uses, count, sizeof *uses, compare_uses);
    json_begin_array(json, "files");
    for (struct file_use *use = uses; use < uses + count; use++) {
        string_id file = page->files.ids.items[use->number];
        json_begin_object(json, NULL);
        json_number(json, "id", use->number);
        json_string(json, "name", path_for_people(profile_string(profile, file)));
        json_boolean(json, "isOwn", use->is_own);
        if (size > MOST_SOURCE_BYTES) {
            json_string(json, "trouble", "is left out, to keep the page small");
        } else if (file && use->lines.count) {
            SCOPED_SOURCE_TEXT sources = {.profile = profile};
            struct source_lines source = source_lines_of(&sources, file);
            if (source_trouble(source.state))
                json_string(json, "trouble", source_trouble(source.state));
            size += write_lines(json, source, use);
        }
        json_end_object(json);
        vector_deinit(&use->lines);
    }
    json_end_array(json);
}
