// Which of a profile's binaries are worth asking a debuginfod server about.
#pragma once

#include "profile/model/profile.h"

// Returns a debug folder that would give the profile more names or lines, for the caller to free;
// or NULL, as always without DEBUGINFOD_URLS. A failure becomes one of the profile's notes.
char *download_debug_files(struct profile *profile);
