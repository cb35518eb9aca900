#include "ingest/python/locations.h"

#include "base/safe/python_varint.h"

struct locator {
    struct bytecode *code;
    size_t next_unit;
};

static void place_units(struct locator *locator, size_t count, struct source_range range) {
    for (; count && locator->next_unit < locator->code->units.count; count--)
        locator->code->units.items[locator->next_unit++].range = range;
}

// Before 3.11: pairs of a number of bytes and a step in line. The step comes after those bytes, or
// in 3.10 before them.
static void read_line_pairs(struct locator *locator, struct cursor *table, uint32_t line) {
    enum { NO_LINE = -128 };
    bool steps_first = locator->code->minor_version == 10;
    for (size_t end_bytes = 0; cursor_left(table) >= 2;) {
        end_bytes += cursor_u8(table);
        int8_t step = (int8_t)cursor_u8(table);
        bool has_line = !steps_first || step != NO_LINE;
        uint32_t next_line = has_line ? line + step : line;
        uint32_t shown = !has_line ? 0 : steps_first ? next_line : line;
        place_units(locator, end_bytes / 2 - locator->next_unit,
                    (struct source_range){shown, shown});
        line = next_line;
    }
    place_units(locator, SIZE_MAX, (struct source_range){line, line});
}

static struct source_range read_location(struct cursor *table, unsigned form, uint32_t *line) {
    enum { STEP_0 = 10, NO_COLUMNS = 13, LONG_FORM = 14, NO_LOCATION = 15 };
    if (form == NO_LOCATION)
        return (struct source_range){0};
    *line += form >= NO_COLUMNS ? python_signed_varint(table) : form >= STEP_0 ? form - STEP_0 : 0;
    struct source_range range = {*line, *line};
    if (form < STEP_0) {
        unsigned columns = cursor_u8(table);
        range.column = form * 8 + (columns >> 4 & 7);
        range.end_column = range.column + (columns & 15);
    } else if (form < NO_COLUMNS) {
        range.column = cursor_u8(table);
        range.end_column = cursor_u8(table);
    } else if (form == LONG_FORM) {
        range.end_line += python_varint(table);
        uint32_t start_plus_one = python_varint(table), end_plus_one = python_varint(table);
        range.column = start_plus_one && end_plus_one ? start_plus_one - 1 : 0;
        range.end_column = start_plus_one && end_plus_one ? end_plus_one - 1 : 0;
    }
    return range;
}

void bytecode_read_locations(struct bytecode *code, struct cursor table, uint32_t first_line) {
    struct locator locator = {code};
    if (code->minor_version < 11) {
        read_line_pairs(&locator, &table, first_line);
        return;
    }
    for (uint32_t line = first_line; cursor_left(&table);) {
        unsigned first = cursor_u8(&table);
        place_units(&locator, (first & 7) + 1, read_location(&table, first >> 3 & 15, &line));
    }
}
