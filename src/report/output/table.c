#include "report/output/table.h"

#include "analysis/select/names.h"
#include "report/output/wording.h"

#include <math.h>

static void begin_csv_field(struct table *table) {
    if (table->has_csv_field)
        putc_unlocked(',', table->out->terminal.file);
    table->has_csv_field = true;
}

static void end_csv_row(struct table *table) {
    putc_unlocked('\n', table->out->terminal.file);
    table->has_csv_field = false;
}

static void write_csv_text(struct table *table, const char *text) {
    begin_csv_field(table);
    print_csv_string(text, table->out->terminal.file);
}

static void write_csv_titles(struct table *table) {
    for (const struct column *column = table->columns; column->kind; column++) {
        if (column->key)
            write_csv_text(table, column->key);
        if (column->key && column->kind == COLUMN_SHARE)
            fprintf(table->out->terminal.file, ",%s_low,%s_high", column->key, column->key);
    }
    end_csv_row(table);
}

struct table table_begin(struct output *out, const struct selection *selection, const char *key,
                         const struct column *columns) {
    struct table table = {.out = out, .selection = selection, .columns = columns};
    if (out->format == OUTPUT_JSON)
        json_begin_array(&out->json, key);
    if (out->format == OUTPUT_CSV)
        write_csv_titles(&table);
    return table;
}

void table_end(struct table *table) {
    if (table->out->format == OUTPUT_JSON)
        json_end_array(&table->out->json);
    if (table->cells.count && table->out->sink)
        table->out->sink->take_table(table->out->sink->context, table);
    else if (table->cells.count)
        table_print_text(table);
    vector_deinit(&table->places);
    vector_deinit(&table->cells);
    arena_deinit(&table->arena);
}

static const struct column *begin_cell(struct table *table) {
    if (table->next_column == 0 && table->out->format == OUTPUT_JSON)
        json_begin_object(&table->out->json, NULL);
    return &table->columns[table->next_column];
}

static void end_cell(struct table *table) {
    table->next = (struct text_cell){0};
    if (table->columns[++table->next_column].kind != COLUMN_END)
        return;
    table->next_column = 0;
    if (table->out->sink)
        vector_push(&table->places, table->out->place);
    table->out->place = (struct output_place){0};
    if (table->out->format == OUTPUT_JSON)
        json_end_object(&table->out->json);
    if (table->out->format == OUTPUT_CSV)
        end_csv_row(table);
}

static void keep_text(struct table *table, const struct column *column, const char *text) {
    if (!column->title)
        return;
    SCOPED_TEXT shortened = {0};
    SCOPED_TEXT printable = {0};
    if (column->kind == COLUMN_NAME && !table->out->full_names) {
        text_append_short_name(&shortened, text);
        text = text_string(&shortened);
    }
    text_append_printable(&printable, text);
    table->next.text = arena_copy(&table->arena, text_string(&printable), printable.length);
    vector_push(&table->cells, table->next);
}

void table_text(struct table *table, const char *text) {
    const struct column *column = begin_cell(table);
    text = text ? text : "";
    if (table->out->format == OUTPUT_TEXT)
        keep_text(table, column, text);
    else if (column->key && table->out->format == OUTPUT_JSON)
        json_string(&table->out->json, column->key, *text ? text : NULL);
    else if (column->key)
        write_csv_text(table, text);
    end_cell(table);
}

static void write_number(struct table *table, const char *key, const char *suffix, double number) {
    char text[2 * NUMBER_TEXT_SIZE] = "";
    if (table->out->format == OUTPUT_JSON) {
        if (*suffix)
            snprintf(text, sizeof text, "%s%s", key, suffix);
        json_number(&table->out->json, *suffix ? text : key, number);
        return;
    }
    if (isfinite(number))
        format_plain_number(number, text);
    begin_csv_field(table);
    fputs(text, table->out->terminal.file);
}

static struct words words_for_cell(const struct table *table, enum column_kind kind,
                                   double number) {
    struct words words = {""};
    if (!isfinite(number))
        return words;
    if (kind == COLUMN_WEIGHT)
        return words_for_weight(table->selection, number);
    if (kind == COLUMN_SECONDS)
        return words_for_seconds(number);
    if (kind == COLUMN_COUNT)
        return words_for_count(number);
    snprintf(words.text, sizeof words.text, kind == COLUMN_PERCENT ? "%.1f%%" : "%.15g", number);
    return words;
}

void table_number(struct table *table, double number) {
    const struct column *column = begin_cell(table);
    table->next.number = number;
    if (table->out->format == OUTPUT_TEXT)
        keep_text(table, column, words_for_cell(table, column->kind, number).text);
    else if (column->key)
        write_number(table, column->key, "",
                     column->kind == COLUMN_WEIGHT ? selection_value(table->selection, number)
                                                   : number);
    end_cell(table);
}

void table_boolean(struct table *table, bool value) {
    if (table->out->format != OUTPUT_JSON || !table->columns[table->next_column].key) {
        table_text(table, value ? "true" : "false");
        return;
    }
    const struct column *column = begin_cell(table);
    json_boolean(&table->out->json, column->key, value);
    end_cell(table);
}

static struct words words_for_share_cell(const struct table *table, struct share share) {
    struct words words = words_for_cell(table, COLUMN_PERCENT, share.pct);
    double margin = share_margin(share);
    char *end = words.text + strlen(words.text);
    size_t room = words.text + sizeof words.text - end;
    if (margin >= 9.95)
        snprintf(end, room, " ±%-3.0f", margin);
    else if (margin >= 0)
        snprintf(end, room, " ±%.1f", fmax(margin, 0.1));
    else if (*words.text && table->selection && table->selection->sample_counts_known)
        snprintf(end, room, "     ");
    return words;
}

void table_share(struct table *table, struct share share) {
    const struct column *column = begin_cell(table);
    table->next.number = share.pct;
    if (table->out->format == OUTPUT_TEXT) {
        keep_text(table, column, words_for_share_cell(table, share).text);
    } else if (column->key) {
        write_number(table, column->key, "", share.pct);
        write_number(table, column->key, "_low", share.low);
        write_number(table, column->key, "_high", share.high);
    }
    end_cell(table);
}

void table_style(struct table *table, enum style style) {
    table->next.style = style;
}

void table_lead(struct table *table, const char *lead) {
    if (table->out->format == OUTPUT_TEXT)
        table->next.lead = arena_copy(&table->arena, lead, strlen(lead));
}

void table_count(struct table *table, int64_t count) {
    table_number(table, count == UNKNOWN_COUNT ? NAN : (double)count);
}

void table_function(struct table *table, const struct selection *selection, function_id id,
                    string_id file, uint32_t line) {
    const struct profile *profile = selection->profile;
    const struct function *function = &profile->functions.items[id];
    const char *module = function_module_path(profile, function);
    bool is_text = table->out->format == OUTPUT_TEXT;
    table->out->place = (struct output_place){id, file, line};
    if (selection->layers[id] == LAYER_USER && table->next.style == STYLE_PLAIN)
        table_style(table, STYLE_OWN_CODE);
    table_text(table,
               profile_string(profile, is_text && table->out->full_names ? function->signature
                                                                         : function->name));
    table_text(table, profile_string(profile, function->signature));
    table_text(table, path_base_name(module));
    table_text(table, profile_string(profile, file));
    table_number(table, line ? (double)line : NAN);
    table_text(table, layer_key(selection->layers[id]));
    SCOPED_TEXT place = {0};
    // Which library it is says more than a file of that library's does.
    bool names_library = selection->layers[id] == LAYER_NATIVE_LIBRARY && strstr(module, ".so") &&
                         line == function->line &&
                         !strstr(profile_string(profile, file), "/include/");
    if (is_text)
        text_append_place(&place, profile, names_library ? 0 : file, line, function->module);
    table_style(table, STYLE_DIM);
    table_text(table, text_string(&place));
}
