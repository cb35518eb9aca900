// Where the names and lines of a distribution's binary can be had.
#pragma once

#include "profile/model/profile.h"

// What to do, as a clause that names the debug package, for the caller to free. NULL unless the
// very file that ran is on this machine, and dpkg or rpm installed it. It takes some milliseconds.
char *debug_package_advice(const struct profile *profile, module_id id);
