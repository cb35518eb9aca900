// Folded stacks: `root;...;leaf COUNT`.
#pragma once

#include "formats/formats.h"

MUST_CHECK struct error *folded_write(struct profile *profile, metric_id metric, FILE *out);
