// Writing a selection in another tool's format, for `export` and the front ends.
#pragma once

#include "analysis/selection.h"
#include "formats/formats.h"

// A NULL `path` is standard output.
MUST_CHECK struct error *export_selection(struct selection *selection, const struct format *format,
                                          const char *path);
