// The numbers in CPython's table of locations, from 3.11. Runs in the signal handler: no lock, no
// allocation, no exit.
#pragma once

#include "base/safe/cursor.h"

static inline uint32_t python_varint(struct cursor *table) {
    enum { BITS = 6, MORE = 1 << BITS };
    uint32_t value = 0;
    for (unsigned shift = 0, byte = MORE; (byte & MORE) && shift < 32; shift += BITS) {
        byte = cursor_u8(table);
        value |= (byte & (MORE - 1)) << shift;
    }
    return value;
}

static inline uint32_t python_signed_varint(struct cursor *table) {
    uint32_t value = python_varint(table);
    return value & 1 ? -(value >> 1) : value >> 1;
}
