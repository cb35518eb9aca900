// Safe in a signal handler: no lock, no allocation, no exit.
#pragma once

#include "base/safe/common.h"

enum { UTF8_MAX_BYTES = 4 };

// Returns the number of bytes. What is no character becomes U+FFFD.
static inline size_t utf8_encode(uint32_t code_point, uint8_t *bytes) {
    static const uint8_t lead_of_size[] = {0, 0, 0xc0, 0xe0, 0xf0};
    if (code_point > 0x10ffff || (code_point >= 0xd800 && code_point < 0xe000))
        code_point = 0xfffd;
    size_t size = code_point < 0x80 ? 1 : code_point < 0x800 ? 2 : code_point < 0x10000 ? 3 : 4;
    for (size_t i = size - 1; i > 0; i--, code_point >>= 6)
        bytes[i] = 0x80 | (code_point & 0x3f);
    bytes[0] = lead_of_size[size] | code_point;
    return size;
}
