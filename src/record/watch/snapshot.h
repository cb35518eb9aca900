// One stack of every thread, as streams with one sample for each.
#pragma once

#include "record/remote/proc.h"
#include "record/watch/watch_settings.h"

// A thread that could be neither read nor stopped gets a sample without frames.
void watch_snapshot(const struct watch_settings *settings, const pid_list *pids);
