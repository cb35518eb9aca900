// The settings that are worth a trial: those that a recording makes promising, and that this
// machine has.
#pragma once

#include "analysis/trials/trials.h"
#include "findings/findings.h"

// Adds a trial for each, the most promising first, and a note on each that cannot be tried.
void settings_choose(const struct profile *profile, const struct findings *findings,
                     struct trials *trials);
// Adds one of the user's own: NAME=value words, quoted as for a shell.
MUST_CHECK struct error *settings_add_given(const char *words, struct trials *trials);
// Adds a trial of the best setting in each group together, if several groups seem to gain.
void settings_combine(struct trials *trials);
