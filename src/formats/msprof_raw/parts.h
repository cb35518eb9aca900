// The steps of reading a capture. Only the files of this folder include this.
#pragma once

#include "base/safe/cursor.h"
#include "base/string_list.h"
#include "formats/msprof_raw/capture.h"

// From the stamps of a folder's records to real time.
struct raw_clock {
    uint64_t origin_stamp;
    int64_t origin_ns;
    double tick_ns;
};

// host/, or one device_N/.
struct raw_part {
    char *data_folder;
    uint16_t device;
    struct raw_clock clock;
    string_list file_names; // in data/, with slices in their order
};

struct raw_parts {
    struct raw_part host;
    VECTOR(struct raw_part) devices;
};

// Also fills in what the capture says of its process.
MUST_CHECK struct error *raw_parts_open(const char *folder, struct capture *capture,
                                        struct raw_parts *parts);
void raw_parts_deinit(struct raw_parts *parts);
// "FOLDER is WHAT, whose raw data auger does not read", with the command that exports it.
MUST_CHECK struct error *raw_refusal(const char *folder, const char *what);

int64_t raw_time_ns(const struct raw_clock *clock, uint64_t stamp);

struct record_kind {
    const char *pattern; // of the files' names, without `.slice_N`
    size_t size_bytes;   // 0 for lines of text
    size_t magic_offset;
    uint16_t magic;
    void (*visit)(struct cursor record, void *context);
};

bool raw_part_has(const struct raw_part *part, const char *pattern);
// A record that is cut or damaged is counted in the capture, and costs no other.
MUST_CHECK struct error *raw_visit_records(const struct raw_part *part,
                                           const struct record_kind *kind, struct capture *capture,
                                           void *context);

MUST_CHECK struct error *read_host_records(const struct raw_part *host, const char *folder,
                                           struct capture *capture, bool *has_wide_stream_ids);
MUST_CHECK struct error *read_device_records(const struct raw_part *device,
                                             bool has_wide_stream_ids, struct capture *capture);
void join_tasks_to_launches(struct capture *capture);

// Adds the tensors of one record to the operator's lists.
void add_tensors(struct capture *capture, struct cann_operator *operation, struct cursor record);

// A field at a fixed place in a record.
#define FIELD(type, record, offset)                                                                \
    ({                                                                                             \
        struct cursor at_ = (record);                                                              \
        cursor_seek(&at_, offset);                                                                 \
        cursor_##type(&at_);                                                                       \
    })
