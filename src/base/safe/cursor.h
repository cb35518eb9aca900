// The one bounds-checked reader of binary data. Safe in a signal handler: no lock, no allocation,
// no exit.
//
// A read past the end yields zero, leaves the position alone and sets `failed`, which stays set.
// So a parser reads a whole record and checks once. Integers are little-endian.
#pragma once

#include "base/safe/common.h"

#include <string.h>

struct cursor {
    const uint8_t *start;
    const uint8_t *at;
    const uint8_t *end;
    bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size) {
    const uint8_t *start = bytes;
    return (struct cursor){.start = start, .at = start, .end = size ? start + size : start};
}

static inline size_t cursor_offset(const struct cursor *cursor) {
    return (size_t)(cursor->at - cursor->start);
}

static inline size_t cursor_left(const struct cursor *cursor) {
    return cursor->failed ? 0 : (size_t)(cursor->end - cursor->at);
}

// Returns the next `size` bytes and steps over them, or NULL.
static inline const uint8_t *cursor_bytes(struct cursor *cursor, uint64_t size) {
    if (UNLIKELY(cursor->failed || size > cursor_left(cursor))) {
        cursor->failed = true;
        return NULL;
    }
    const uint8_t *bytes = cursor->at;
    if (size)
        cursor->at += size;
    return bytes;
}

// A cursor over the next `size` bytes, which the parent steps over.
static inline struct cursor cursor_slice(struct cursor *cursor, uint64_t size) {
    const uint8_t *bytes = cursor_bytes(cursor, size);
    return cursor->failed ? (struct cursor){.failed = true} : cursor_over(bytes, size);
}

static inline void cursor_seek(struct cursor *cursor, uint64_t offset) {
    if (cursor->failed || offset > (uint64_t)(cursor->end - cursor->start))
        cursor->failed = true;
    else if (cursor->start)
        cursor->at = cursor->start + offset;
}

static inline bool cursor_copy(struct cursor *cursor, void *destination, size_t size) {
    const uint8_t *bytes = cursor_bytes(cursor, size);
    if (bytes)
        memcpy(destination, bytes, size);
    return !cursor->failed;
}

#define DEFINE_CURSOR_READ(name, type)                                                             \
    static inline type cursor_##name(struct cursor *cursor) {                                      \
        type value = 0;                                                                            \
        cursor_copy(cursor, &value, sizeof value);                                                 \
        return value;                                                                              \
    }
DEFINE_CURSOR_READ(u8, uint8_t)
DEFINE_CURSOR_READ(u16, uint16_t)
DEFINE_CURSOR_READ(u32, uint32_t)
DEFINE_CURSOR_READ(u64, uint64_t)
DEFINE_CURSOR_READ(double, double)

// Unsigned LEB128, which is also protobuf's varint.
static inline uint64_t cursor_varint(struct cursor *cursor) {
    uint64_t value = 0;
    size_t limit = MIN(cursor_left(cursor), 10);
    for (size_t i = 0; i < limit; i++) {
        value |= (uint64_t)(cursor->at[i] & 0x7f) << (7 * i);
        if (!(cursor->at[i] & 0x80)) {
            cursor->at += i + 1;
            return value;
        }
    }
    cursor->failed = true;
    return 0;
}

// DWARF's signed LEB128.
static inline int64_t cursor_sleb128(struct cursor *cursor) {
    const uint8_t *first = cursor->at;
    uint64_t value = cursor_varint(cursor);
    size_t bits = 7 * (size_t)(cursor->at - first);
    if (bits > 0 && bits < 64 && (value >> (bits - 1) & 1))
        value |= UINT64_MAX << bits;
    return (int64_t)value;
}

static inline int64_t cursor_zigzag(struct cursor *cursor) {
    uint64_t value = cursor_varint(cursor);
    return (int64_t)((value >> 1) ^ -(value & 1));
}

// A NUL-terminated string; "" on failure.
static inline const char *cursor_string(struct cursor *cursor) {
    size_t left = cursor_left(cursor);
    const uint8_t *terminator = left ? memchr(cursor->at, 0, left) : NULL;
    if (!terminator) {
        cursor->failed = true;
        return "";
    }
    return (const char *)cursor_bytes(cursor, (size_t)(terminator - cursor->at) + 1);
}
