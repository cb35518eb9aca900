// VTune's hotspots and top-down reports, as CSV or as text. Hotspots gives each function's own
// time; top-down gives a tree, whose depth is the indentation of the names.
#include "formats/formats.h"
#include "formats/input/builder.h"
#include "formats/input/csv.h"

#include <math.h>

// A row of either report, in either form.
struct vtune_row {
    struct function_text function;
    size_t indent;
    double values[MAX_METRICS];
};

struct open_row {
    size_t indent;
    node_id node;
};

struct vtune_reader {
    struct profile *profile;
    bool is_tree;
    bool has_root; // the row "Total", which all others are inside
    bool has_depth;
    bool has_lost_depth;
    size_t row_count;
    struct track_finder tracks;
    VECTOR(struct open_row) path;
    VECTOR(struct function_cost) costs; // in case the tree turns out to have lost its indentation
};

static void vtune_reader_deinit(struct vtune_reader *reader) {
    track_finder_deinit(&reader->tracks);
    vector_deinit(&reader->path);
    vector_deinit(&reader->costs);
}

static struct slice unless_unknown(struct slice text) {
    return slice_equals(text, "[Unknown]") ? slice_of("") : text;
}

static void add_tree_row(struct vtune_reader *reader, const struct vtune_row *row,
                         function_id function) {
    struct profile *profile = reader->profile;
    while (reader->path.count && vector_last(&reader->path)->indent >= row->indent)
        reader->path.count--;

    node_id node = reader->path.count ? vector_last(&reader->path)->node : ROOT_NODE;
    reader->has_depth |= node != ROOT_NODE;
    reader->has_lost_depth |= function && reader->has_root && !reader->path.count;
    reader->has_root |= !function;
    if (function)
        node = profile_intern_node(
            profile, node, profile_intern_frame(profile, (struct frame){.function = function}));
    vector_push(&reader->path, (struct open_row){row->indent, node});
    track_id track = import_track(profile, &reader->tracks, 0, 0);
    for (metric_id metric = 0; metric < profile->metrics.count; metric++)
        import_weight(profile, track, node, metric, row->values[metric], 0);
}

static void add_row(struct vtune_reader *reader, struct vtune_row *row) {
    struct function_text *text = &row->function;
    text->language = is_python_file(text->file) ? LANGUAGE_PYTHON : LANGUAGE_NATIVE;
    text->module = unless_unknown(text->module);
    text->file = unless_unknown(text->file);
    text->signature = unless_unknown(text->signature);
    bool is_root = slice_equals(text->name, "Total") && !text->module.length;
    function_id function = is_root ? 0 : import_function(reader->profile, *text);
    reader->row_count += !is_root;
    if (reader->is_tree)
        add_tree_row(reader, row, function);
    for (metric_id metric = 0; function && metric < reader->profile->metrics.count; metric++)
        vector_push(&reader->costs, (struct function_cost){function, metric, UNKNOWN_COUNT,
                                                           row->values[metric], NAN});
}

static struct error *finish(struct vtune_reader *reader, const struct source *source) {
    if (!reader->row_count)
        return error_create("%s has a header but no rows: check that the whole report was copied",
                            source->name);
    if (reader->has_depth && !reader->has_lost_depth)
        return NULL;
    vector_for_each (cost, &reader->costs)
        profile_add_function_cost(reader->profile, *cost);
    reader->profile->has_stacks = false;
    if (reader->is_tree)
        profile_add_note(
            reader->profile, "lost-indentation",
            "the tree in %s has lost its indentation, so only each function's own time "
            "is known: use the file that VTune wrote",
            source->name);
    return NULL;
}

static const char *const CSV_HEADERS[][3] = {
    {"Function", "CPU Time"},
    {"Function", "CPU Time:Self"},
    {"Function Stack", "CPU Time:Self"},
    {"Source Function", "CPU Time"},
    {"Source Function Stack", "CPU Time:Self"},
};

static const char *const *find_csv_header(const struct file_head *head) {
    for (size_t i = 0; i < ARRAY_COUNT(CSV_HEADERS); i++)
        if (csv_head_has_columns(head, CSV_HEADERS[i]))
            return CSV_HEADERS[i];
    return NULL;
}

struct csv_columns {
    int name, signature, module, file;
    int of_metric[MAX_METRICS];
};

static void find_metrics(const struct csv_reader *csv, struct profile *profile,
                         struct csv_columns *columns) {
    static const char *const known[][3] = {
        {"CPU Time", "cpu", UNIT_SECONDS},
        {"CPU Time:Effective Time", "effective", UNIT_SECONDS},
        {"CPU Time:Spin Time", "spin", UNIT_SECONDS},
        {"CPU Time:Overhead Time", "overhead", UNIT_SECONDS},
        {"Wait Time", "wait", UNIT_SECONDS},
        {"Instructions Retired", "instructions", "instructions"},
    };
    for (size_t i = 0; i < ARRAY_COUNT(known); i++) {
        SCOPED_FREE char *self = string_format("%s:Self", known[i][0]);
        int column = MAX(csv_column(csv, known[i][0]), csv_column(csv, self));
        if (column != CSV_NO_COLUMN)
            columns->of_metric[import_metric(profile, known[i][1], known[i][2], false)] = column;
    }
}

static bool read_values(const struct csv_reader *csv, const struct csv_columns *columns,
                        const struct profile *profile, struct vtune_row *row) {
    for (metric_id metric = 0; metric < profile->metrics.count; metric++) {
        struct slice cell = csv_cell(&csv->row, columns->of_metric[metric]);
        if (cell.length && !csv_number(csv, cell, &row->values[metric]))
            return false;
        if (string_equals(profile_string(profile, profile->metrics.items[metric].unit),
                          UNIT_SECONDS))
            row->values[metric] *= NS_PER_SECOND;
    }
    return true;
}

static struct error *read_csv(struct source *source, struct vtune_reader *reader,
                              const char *const *header) {
    SCOPED_CSV csv = {0};
    TRY(csv_open(&csv, source, header));
    struct csv_columns columns = {csv_column(&csv, header[0]), csv_column(&csv, "Function (Full)"),
                                  csv_column(&csv, "Module"), csv_column(&csv, "Source File")};
    find_metrics(&csv, reader->profile, &columns);
    reader->is_tree = string_ends_with(header[0], "Stack");
    for (const struct csv_row *cells; (cells = csv_next(&csv));) {
        struct vtune_row row = {.function = {.name = csv_cell(cells, columns.name),
                                             .signature = csv_cell(cells, columns.signature),
                                             .file = csv_cell(cells, columns.file),
                                             .module = csv_cell(cells, columns.module)}};
        if (!row.function.name.length || !csv_cell(cells, columns.of_metric[0]).length)
            continue; // prose, or a caller in the callstacks report
        bool is_whole = cells->count >= csv.header.count;
        if (!is_whole && cells->is_unended) {
            source->is_cut = true;
        } else if (read_values(&csv, &columns, reader->profile, &row)) {
            row.indent = cells->indent + (row.function.name.start - cells->cells[columns.name]);
            add_row(reader, &row);
        } else if (is_whole) {
            return line_error(source, cells->line_number, "a time is not a number");
        }
    }
    return NULL;
}

// The text report is read by words, since pasting moves its columns.
struct text_header {
    size_t self_position;  // among the numbers of a row
    bool has_module_first; // as in the summary's "Top Hotspots"
    bool has_module;
    bool has_full_name; // then the file and the start address
};

static bool parse_text_header(const char *line, struct text_header *header, bool *is_tree) {
    const char *at = line;
    scan_words(&at, "Source ");
    if (!scan_words(&at, "Function "))
        return false;
    *is_tree = scan_words(&at, "Stack ");
    *header = (struct text_header){.has_module_first = scan_words(&at, "Module "),
                                   .has_module = strstr(at, "Module"),
                                   .has_full_name =
                                       contains_words(at, "(Full) Source File Start Address")};
    if (!scan_words(&at, "CPU Time"))
        return false;
    const char *self = strstr(at, "Time:Self");
    for (; self && (at = strstr(at, ":Total")) && at < self; at++)
        header->self_position++;
    return self || !strstr(line, ":Total");
}

// `5.436s`, `12.3%`, `5.436` from a CSV whose tabs are lost, or with `any_unit` also `1,200,000`.
static bool is_number_cell(struct slice word, bool any_unit) {
    size_t digits = strspn(word.start, "0123456789.,");
    bool has_unit = digits + 1 == word.length && strchr("s%", word.start[digits]);
    return is_digit(word.start[0]) &&
           (has_unit || (digits == word.length && (any_unit || slice_find_last(word, '.'))));
}

static struct slice take_last_word(struct slice *text) {
    const char *blank = slice_find_last(*text, ' ');
    struct slice word = slice_between(blank ? blank + 1 : text->start, slice_end(*text));
    *text = slice_trim(slice_between(text->start, word.start));
    return word;
}

static bool parse_text_row(const struct line *line, const struct text_header *header,
                           struct vtune_row *row) {
    const char *at = line->text;
    struct slice word = scan_token(&at), self = {0};
    do
        word = scan_token(&at);
    while (word.length && !is_number_cell(word, false));
    *row = (struct vtune_row){.function.name = slice_trim(slice_between(line->text, word.start)),
                              .indent = line->indent};
    for (size_t position = 0; is_number_cell(word, true); position++, word = scan_token(&at))
        self = position == header->self_position ? word : self;
    if (!self.length || slice_ends_with(self, "%") || !scan_decimal(&self.start, &row->values[0]))
        return false;
    row->values[0] *= NS_PER_SECOND;
    if (header->has_module_first)
        row->function.module = take_last_word(&row->function.name);
    else if (header->has_module)
        row->function.module = word;
    if (header->has_full_name) {
        row->function.signature = slice_of(skip_blanks(at));
        take_last_word(&row->function.signature);
        row->function.file = take_last_word(&row->function.signature);
    }
    return true;
}

static struct error *read_text(struct source *source, struct vtune_reader *reader) {
    struct line_reader lines = line_reader_over(source);
    struct text_header header;
    struct line *line;
    while ((line = line_next(&lines)) && !parse_text_header(line->text, &header, &reader->is_tree))
        continue;
    if (!line)
        return error_create(
            "%s has no header with Function and CPU Time: copy the report from its first line",
            source->name);
    import_metric(reader->profile, "cpu", UNIT_SECONDS, false);
    while ((line = line_next(&lines))) {
        struct vtune_row row;
        if (parse_text_row(line, &header, &row))
            add_row(reader, &row);
        else if (header.has_module_first && reader->row_count && !line->length)
            break; // the summary goes on with other things
    }
    return NULL;
}

static bool detect(const struct file_head *head) {
    vector_for_each (line, &head->lines)
        if (parse_text_header(*line, &(struct text_header){0}, &(bool){0}))
            return true;
    return find_csv_header(head);
}

static struct error *read_vtune(struct source *source, struct profile *profile) {
    SCOPED(vtune_reader_deinit) struct vtune_reader reader = {profile};
    SCOPED(file_head_deinit) struct file_head head = {0};
    file_head_read(source, &head);
    const char *const *csv_header = find_csv_header(&head);
    TRY(csv_header ? read_csv(source, &reader, csv_header) : read_text(source, &reader));
    return finish(&reader, source);
}

const struct format vtune_format = {
    .name = "vtune",
    .description = "VTune's hotspots and top-down reports, as CSV or text",
    .detect = detect,
    .read = read_vtune,
};
