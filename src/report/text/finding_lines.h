// Findings as a compiler prints its warnings, for an editor to jump to.
#pragma once

#include "findings/findings.h"

// FILE:LINE:COLUMN: warning: WHAT [RULE], and notes for hot spots, further places and doubts.
// `limit` is of findings; 0 prints all.
MUST_CHECK struct error *print_finding_lines(FILE *out, const struct selection *selection,
                                             const struct findings *findings, size_t limit);
