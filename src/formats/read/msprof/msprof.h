// Folders that Ascend's msprof, or the PyTorch profiler on top of it, wrote for one process.
#pragma once

#include "base/string_list.h"
#include "profile/model/profile.h"

// Whether it is such a folder. If so, appends the files, or the folders of raw data, that
// msprof_read_folder() would read.
bool msprof_list_folder(const char *folder, string_list *files);

// Reads the fullest export in the folder, or else its raw data, and writes nothing. The profile
// comes back finished.
MUST_CHECK struct error *msprof_read_folder(const char *folder, struct profile **profile);
