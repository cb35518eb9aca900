// Writes the variable-length integers that cursor.h reads. Safe in a signal handler: no lock, no
// allocation, no exit.
#pragma once

#include <stddef.h>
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
    static const uint32_t continuations[] = {0, 0x80, 0x8080, 0x808080};
    uint32_t spread = (uint32_t)value;
    size_t last_byte = (spread >= 1 << 7) + (spread >= 1 << 14) + (spread >= 1 << 21);
    spread += 3 * (spread & 0xfffc000); // 14 bits in each half, then 7 in each byte
    spread += spread & 0x3f803f80;
    spread |= continuations[last_byte];
    __builtin_memcpy(out, &spread, sizeof spread); // both processors are little-endian
    return out + last_byte + 1;
}

static inline uint8_t *put_zigzag(uint8_t *out, int64_t value) {
    return put_varint(out, ((uint64_t)value << 1) ^ (uint64_t)(value >> 63));
}
