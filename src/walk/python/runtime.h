// Recognizes a CPython interpreter by its exported symbols, which even a stripped build has. Runs
// in the signal handler: no lock, no allocation, no exit.
#pragma once

#include "walk/elf_image.h"
#include "walk/native/eh_frame.h"
#include "walk/python/layout.h"

#include <stdatomic.h>

struct python_runtime {
    struct python_layout layout;
    uint64_t address; // of _PyRuntime
    uint64_t code_type;
    // The module's variables. From 3.11 the main interpreter and its first thread are among them.
    struct address_range data;
    uint32_t version; // as PY_VERSION_HEX; before 3.11 without the patch level
    bool is_free_threaded;
    // Before 3.11: _PyEval_EvalFrameDefault, and its cold part if the compiler split one off.
    struct address_range interpreter_loop[2];
    // Set once a dead code object's address has been seen reused by one that looks the same.
    atomic_bool reuses_code_objects;
    atomic_bool has_cells; // a notebook's cell has been sampled
    // The code objects of asyncio's Handle._run and of its loop's _run_once, once they are seen.
    _Atomic uint64_t asyncio_handle_code, asyncio_loop_code;
};

enum python_presence { PYTHON_ABSENT, PYTHON_UNSUPPORTED, PYTHON_SUPPORTED };

// `runtime->version` is set for an unsupported one too, if it can be told.
enum python_presence python_runtime_detect(struct memory *memory, const struct elf_image *image,
                                           const struct eh_frame *tables,
                                           struct python_runtime *runtime);
