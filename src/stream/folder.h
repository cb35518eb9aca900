// The streams in a folder.
#pragma once

#include "base/string_list.h"

// Their file names, sorted; none if the folder cannot be read.
string_list stream_folder_list(const char *folder);

// Whether only this machine writes there, and the file system has sparse files and true locks.
bool is_on_local_disk(const char *path);
