#pragma once

#include "report/output/output.h"

// In text, the whole answer. In JSON, fields of the object that is open.
MUST_CHECK struct error *print_rank_stacks(struct output *out, struct selection *selection);
