// The GPU's part of a Chrome trace, as the PyTorch profiler (Kineto) writes it for CUDA and ROCm.
#pragma once

#include "formats/io/json.h"
#include "profile/model/device_tasks.h"

enum gpu_event {
    GPU_NOT_INVOLVED,
    GPU_LAUNCH, // a host's call that tasks may refer to
    GPU_TASK,
    GPU_NO_WORK, // drawn on a GPU's row, but a wait or a copy of a host's range
};

enum gpu_event gpu_event_kind(const struct json_value *event, struct slice category);
// Equal in a launch and its tasks; 0 if there is none.
int64_t gpu_correlation(const struct json_value *event);
struct device_task gpu_task_of(struct profile *profile, const struct json_value *event,
                               track_id track, int64_t start_ns, int64_t end_ns);
// Call it after the host's spans are in the profile. `trace` is the file's outermost value.
MUST_CHECK struct error *gpu_finish(struct profile *profile, const struct json_value *trace,
                                    const device_task_list *tasks, int64_t origin_ns);
