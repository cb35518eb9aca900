// The table of `auger tree`.
#pragma once

#include "analysis/call_tree.h"
#include "report/output.h"

void print_tree(struct output *out, const struct selection *selection, struct tree_options options);
