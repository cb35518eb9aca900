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

// The same bytes, for values whose length cannot be predicted: below 2^28 it takes no branch. It
// may write over three bytes past those that it returns.
static inline uint8_t *put_varint_unpredictable(uint8_t *out, uint64_t value) {
    if (value >> 28)
        return put_varint(out, value);
    uint32_t bits = (uint32_t)value;
    uint32_t spread =
        (bits & 0x7f) | (bits << 1 & 0x7f00) | (bits << 2 & 0x7f0000) | (bits << 3 & 0x7f000000);
    unsigned last_byte = (31 - __builtin_clz(spread | 1)) / 8;
    spread |= 0x80808080u & ((1u << 8 * last_byte) - 1);
    __builtin_memcpy(out, &spread, sizeof spread); // both processors are little-endian
    return out + last_byte + 1;
}

static inline uint8_t *put_zigzag(uint8_t *out, int64_t value) {
    return put_varint(out, ((uint64_t)value << 1) ^ (uint64_t)(value >> 63));
}
