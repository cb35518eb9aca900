// Writes the variable-length integers that cursor.h reads. Safe in a signal handler: no lock, no
// allocation, no exit.
#pragma once

#include <stdint.h>

enum { VARINT_MAX_BYTES = 10 };

// Both return the byte after what they wrote.
static inline uint8_t *put_varint(uint8_t *out, uint64_t value) {
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

static inline uint8_t *put_zigzag(uint8_t *out, int64_t value) {
    return put_varint(out, ((uint64_t)value << 1) ^ (uint64_t)(value >> 63));
}
