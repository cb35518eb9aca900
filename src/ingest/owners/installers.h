// What installers have left on this machine's disk about a file.
#pragma once

#include "profile/model/profile.h"

// Starts zeroed but for its working folder. Each folder is looked into once.
struct installer_records {
    const char *working_folder; // of the run; or NULL
    struct id_map is_installation, is_python_library, seen_sites;
    struct id_map packaged_files;
    bool has_read_packages;
};

void installer_records_deinit(struct installer_records *records);
// OWNER_UNKNOWN where nothing speaks of the file.
enum owner installer_records_owner(struct installer_records *records, const char *path);
// Does the slow part of that for this file and those installed beside it.
void installers_read_ahead(struct installer_records *records, const char *path);
