// Runs in the signal handler: no lock, no allocation, no exit.
#include "walk/python/lines.h"

#include "base/safe/python_varint.h"

// 3.8 and 3.9: pairs of a step in position and a step in line.
static uint32_t line_from_steps(struct cursor *table, uint32_t line, uint64_t wanted) {
    for (uint64_t position = 0; cursor_left(table) >= 2;) {
        position += cursor_u8(table);
        if (position > wanted)
            break;
        line += (int8_t)cursor_u8(table);
    }
    return line;
}

// 3.10: pairs of a range's length and its step in line.
static uint32_t line_from_ranges(struct cursor *table, uint32_t line, uint64_t wanted) {
    enum { NO_LINE = -128 };
    for (uint64_t position = 0; position <= wanted && cursor_left(table) >= 2;) {
        position += cursor_u8(table);
        int8_t step = (int8_t)cursor_u8(table);
        line += step == NO_LINE ? 0 : step;
    }
    return line;
}

// From 3.11: entries of varying length, whose first byte alone has its top bit set.
static uint32_t line_from_locations(struct cursor *table, uint32_t line, uint64_t wanted) {
    enum { FIRST_BYTE = 0x80, STEP_0 = 10, STEP_2 = 12, NO_COLUMNS = 13, LONG_FORM = 14 };
    for (uint64_t position = 0; position <= wanted && cursor_left(table);) {
        unsigned byte = cursor_u8(table), form = byte >> 3 & 15;
        if (!(byte & FIRST_BYTE))
            continue;
        position += 2 * ((byte & 7) + 1);
        if (form >= STEP_0 && form <= STEP_2)
            line += form - STEP_0;
        else if (form == NO_COLUMNS || form == LONG_FORM)
            line += python_signed_varint(table);
    }
    return line;
}

uint32_t python_line_at(uint32_t minor_version, struct cursor table, uint32_t first_line,
                        uint64_t position_bytes) {
    if (minor_version < 10)
        return line_from_steps(&table, first_line, position_bytes);
    if (minor_version == 10)
        return line_from_ranges(&table, first_line, position_bytes);
    return line_from_locations(&table, first_line, position_bytes);
}
