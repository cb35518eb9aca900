// What a file may ask of the readers. docs/reference/formats.md states these.
#pragma once

enum {
    MAX_LINE_BYTES = 64 << 20,
    MAX_WHOLE_FILE_BYTES = 1 << 30, // of a format that must be held in memory
    MAX_STACK_FRAMES = 100000,
    MAX_INLINE_DEPTH = 500,
    MAX_JSON_NESTING = 10000, // old V8 profiles nest two levels for each frame
    // Past EXPANSION_FREE_BYTES, a compressed file may hold this many times its own size.
    MAX_EXPANSION = 500,
    EXPANSION_FREE_BYTES = 256 << 20,
    EXPANSION_SUSPECT_BYTES = 4 << 20,
};

#define STACK_TOO_DEEP "the stack is deeper than the limit of 100,000 frames"
