// Reads the raw data of a PROF_ folder.
#pragma once

#include "formats/msprof_raw/capture.h"

// Another chip's data, and that of graph mode, are refused.
MUST_CHECK struct error *capture_read(const char *folder, struct capture *capture);
// Only its process, devices and times.
MUST_CHECK struct error *capture_describe(const char *folder, struct capture *capture);
