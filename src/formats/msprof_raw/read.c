#include "formats/msprof_raw/read.h"

#include "formats/msprof_raw/parts.h"

struct error *capture_read(const char *folder, struct capture *capture) {
    SCOPED(raw_parts_deinit) struct raw_parts parts = {0};
    TRY(raw_parts_open(folder, capture, &parts));
    bool has_wide_stream_ids = false;
    TRY(read_host_records(&parts.host, folder, capture, &has_wide_stream_ids));
    vector_for_each (device, &parts.devices)
        TRY(read_device_records(device, has_wide_stream_ids, capture));
    join_tasks_to_launches(capture);
    return NULL;
}

struct error *capture_describe(const char *folder, struct capture *capture) {
    SCOPED(raw_parts_deinit) struct raw_parts parts = {0};
    return raw_parts_open(folder, capture, &parts);
}
