// Whose code a function is, as far as names and paths tell. Nothing here looks at the disk: ingest
// does, and stores what it decides. Reports use this through analysis/run/layers.h.
#pragma once

#include "profile/model/profile.h"

// An enum owner for each function_id, for the caller to free: the stored one, else what its paths
// say. `path_evidence` is NULL, or an enum owner for each string_id that overrules a path's looks.
uint8_t *profile_function_owners(const struct profile *profile, const uint8_t *path_evidence);

bool path_looks_like_library(const char *path);
// In a binary without debug information, what was linked in or made from a library's template.
bool name_looks_like_library(const char *name);
// Such as a dataclass's __init__, which Python compiles from a string.
bool name_is_of_generated_method(const char *name);

// Also true of a function whose language is not given, but whose file ends in .py.
bool function_is_python(const struct profile *profile, const struct function *function);
bool path_is_python_standard_library(const char *path);
// Where "/lib/python3.12/" begins in the path, or NULL.
const char *path_python_folder(const char *path);
// The "numpy" of ".../site-packages/numpy/core/x.py", within `path` and not terminated; or NULL.
const char *path_python_package(const char *path, size_t *length);
