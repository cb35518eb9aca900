// The layer that a function belongs to. Every report, rule and picture takes it from here.
#pragma once

#include "profile/model/profile.h"

enum layer {
    LAYER_OTHER,          // other markers, and names that come with no file or module
    LAYER_USER,           // the user's code, in any language
    LAYER_PYTHON_LIBRARY, // the standard library and installed packages
    LAYER_NATIVE_LIBRARY, // the interpreter too
    LAYER_KERNEL,
    LAYER_COLLECTION,
    LAYER_WAITING, // no function has it: it is the layer of view_self_waiting()
    LAYER_DEVICE,
    LAYER_COUNT
};

// An enum layer for each function_id; the caller frees it. A selection has them in `layers`.
uint8_t *layers_of_functions(const struct profile *profile);

// "your code", "Python library", ...
const char *layer_title(enum layer layer);
// For JSON: "own", "python-library", ...
const char *layer_key(enum layer layer);
