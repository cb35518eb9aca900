#include "arch/frame_shape.h"

#include "base/safe/cursor.h"

static uint64_t bytes_subtracted_from_sp(const uint8_t *at) {
    struct cursor operand = cursor_over(at + 3, 4);
    if (memcmp(at, "\x48\x83\xec", 3) == 0) // sub $byte,%rsp
        return cursor_u8(&operand);
    if (memcmp(at, "\x48\x81\xec", 3) == 0) // sub $word,%rsp
        return cursor_u32(&operand);
    return memcmp(at, "\x48\x83\xc4\x80", 4) == 0 ? 128 : 0; // add $-128,%rsp
}

// Compilers mix other instructions in, so the bytes are searched rather than decoded.
struct frame_shape frame_shape_of(struct memory *memory, struct address_range function) {
    enum { INSTRUCTION_BYTES = 7, PROLOGUE_BYTES = 96, MAX_FUNCTION_BYTES = 8 * 1024 };
    size_t size = MIN(function.end - function.start, MAX_FUNCTION_BYTES);
    const uint8_t *code = memory_view(memory, function.start, size + INSTRUCTION_BYTES);
    const uint8_t *start = code ? memmem(code, size, "\x48\x89\xe5", 3) : NULL; // mov %rsp,%rbp
    struct frame_shape shape = {.is_variable = !start};
    for (const uint8_t *at = start; at && at < code + size; at++) {
        if (!shape.locals_bytes && at < start + PROLOGUE_BYTES)
            shape.locals_bytes = bytes_subtracted_from_sp(at);
        shape.is_aligned |= memcmp(at, "\x48\x83\xe4", 3) == 0; // and $byte,%rsp
        // sub REGISTER,%rsp
        shape.is_variable |= (at[0] & 0xfb) == 0x48 && at[1] == 0x29 && (at[2] & 0xc7) == 0xc4;
    }
    return shape;
}
