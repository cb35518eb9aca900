// The machine code of the functions that matter in a profile, to be kept with it.
#pragma once

#include "base/string_pool.h"
#include "symbols/plt.h"
#include "symbols/symbols.h"

// The functions of one module that have been decoded. Start from {.plt = ..., .strings = ...}.
struct decoded_code {
    struct plt *plt;
    struct string_pool *strings;
    struct id_map index_of_start;
    VECTOR(struct decoded_function) functions;
};

void decoded_code_deinit(struct decoded_code *code);
// Fills result->functions and result->instructions from request->heat.
// `has_own_dwarf` tells a binary that is likely the user's, whose calling loops matter too.
void hot_code_collect(struct decoded_code *code, const struct symbol_request *request,
                      bool has_own_dwarf, struct symbol_result *result);
