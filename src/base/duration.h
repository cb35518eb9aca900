// Lengths of time, as people write them.
#pragma once

#include "base/safe/common.h"

// A number, not below 0, of seconds or with a unit: 2.5, 300ms, 10min, 1h. False for other text.
bool duration_parse(const char *text, int64_t *duration_ns);
