#include "report/page/blocks.h"

#include "report/output/table.h"

static void begin_block(struct block_writer *writer) {
    if (!writer->has_begun)
        json_begin_array(writer->json, writer->key);
    writer->has_begun = true;
    json_begin_object(writer->json, NULL);
}

static void write_style(struct json *json, enum style style) {
    static const char *const keys[] = {
        [STYLE_BOLD] = "bold", [STYLE_DIM] = "faint", [STYLE_OWN_CODE] = "bold",
        [STYLE_GOOD] = "bold", [STYLE_WARN] = "warn", [STYLE_BAD] = "warn"};
    if (keys[style])
        json_string(json, "style", keys[style]);
}

static void write_place(const struct block_writer *writer, struct output_place place) {
    uint32_t function, file = 0;
    if (!place.function || !id_map_get(&writer->page->functions.numbers, place.function, &function))
        return;
    id_map_get(&writer->page->files.numbers, place.file, &file);
    json_begin_object(writer->json, "place");
    json_number(writer->json, "fn", function);
    json_number(writer->json, "file", file);
    json_number(writer->json, "line", file ? place.line : 0);
    json_end_object(writer->json);
}

static void write_line(void *context, enum style style, const char *text,
                       struct output_place place) {
    struct block_writer *writer = context;
    begin_block(writer);
    json_string(writer->json, "text", text);
    write_style(writer->json, style);
    write_place(writer, place);
    json_end_object(writer->json);
}

static const char *key_of_kind(enum column_kind kind) {
    switch (kind) {
    case COLUMN_NAME:
        return "name";
    case COLUMN_PATH:
        return "path";
    case COLUMN_LISTING:
        return "listing";
    default:
        return kind >= COLUMN_FIGURE ? "figure" : "text";
    }
}

// Text alone, or with its style and the number that its digits do not give.
static void write_cell(struct json *json, const struct text_cell *cell) {
    SCOPED_FREE char *text = string_format("%s%s", cell->lead ?: "", cell->text);
    bool has_number = cell->number != 0 && cell->number != strtod(text, NULL);
    if (!*text || (cell->style == STYLE_PLAIN && !has_number)) {
        json_string(json, NULL, text);
        return;
    }
    json_begin_object(json, NULL);
    json_string(json, "text", text);
    write_style(json, cell->style);
    if (has_number)
        json_number(json, "number", cell->number);
    json_end_object(json);
}

static void write_table(void *context, const struct table *table) {
    struct block_writer *writer = context;
    struct json *json = writer->json;
    size_t width = table->cells.count / table->places.count;
    bool can_be_sorted = !table->omits_titles;
    begin_block(writer);
    json_begin_array(json, "columns");
    for (const struct column *column = table->columns; column->kind; column++) {
        if (!column->title)
            continue;
        can_be_sorted &= column->kind != COLUMN_LISTING;
        json_begin_object(json, NULL);
        json_string(json, "title", column->title);
        json_string(json, "kind", key_of_kind(column->kind));
        json_end_object(json);
    }
    json_end_array(json);
    json_boolean(json, "canBeSorted", can_be_sorted);
    json_begin_array(json, "rows");
    for (size_t row = 0; row < table->places.count; row++) {
        json_begin_object(json, NULL);
        json_begin_array(json, "cells");
        for (size_t i = 0; i < width; i++)
            write_cell(json, &table->cells.items[row * width + i]);
        json_end_array(json);
        write_place(writer, table->places.items[row]);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

struct output *block_writer_open(struct block_writer *writer) {
    writer->sink = (struct output_sink){write_line, write_table, writer};
    writer->out = (struct output){.format = OUTPUT_TEXT, .sink = &writer->sink};
    return &writer->out;
}

void block_writer_deinit(struct block_writer *writer) {
    if (writer->has_begun)
        json_end_array(writer->json);
}
