// Work on a GPU or NPU. A task's stack is that of the host call which launched it, then its
// operator type, then its kernel.
#pragma once

#include "profile/model/profile.h"

struct device_task {
    int64_t start_ns;
    int64_t end_ns;
    int64_t correlation; // that of the launching call, or 0
    track_id track;
    frame_id type; // or 0
    frame_id kernel;
};

typedef VECTOR(struct device_task) device_task_list;

// Call it after the host's spans are in the profile. Adds each task as a span that starts
// `origin_ns` earlier, and counts the launches.
MUST_CHECK struct error *profile_add_device_tasks(struct profile *profile,
                                                  const device_task_list *tasks, metric_id metric,
                                                  int64_t origin_ns);
