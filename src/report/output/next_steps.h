// The line that ends a report: "Next: auger source f | auger view".
#pragma once

#include "report/output/output.h"

// `name` and `profile_name` may be NULL. A command to copy is never broken across lines.
void next_steps_add(struct text *line, const struct output *out, const char *command,
                    const char *name, const char *profile_name);
