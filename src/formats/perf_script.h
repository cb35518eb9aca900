#pragma once

#include "formats/input/source.h"
#include "profile/profile.h"

MUST_CHECK struct error *perf_script_read(struct source *source, struct profile *profile);
