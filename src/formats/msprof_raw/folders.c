// The small files beside data/: which chip it is, whose process, and how its clocks stood.
#include "base/file.h"
#include "formats/io/json.h"
#include "formats/msprof_raw/parts.h"

#include <errno.h>
#include <math.h>

#define ATLAS_A2 "5"

static void raw_part_deinit(struct raw_part *part) {
    free(part->data_folder);
    string_list_deinit(&part->file_names);
}

void raw_parts_deinit(struct raw_parts *parts) {
    raw_part_deinit(&parts->host);
    vector_for_each (device, &parts->devices)
        raw_part_deinit(device);
    vector_deinit(&parts->devices);
}

struct error *raw_refusal(const char *folder, const char *what) {
    return error_create("%s %s, and auger reads only the raw data of an Atlas A2 (910B) in "
                        "single-operator mode: export it first, with `msprof --export=on "
                        "--output=%s`",
                        folder, what, folder);
}

int64_t raw_time_ns(const struct raw_clock *clock, uint64_t stamp) {
    return clock->origin_ns +
           clamp_to_int64((double)(int64_t)(stamp - clock->origin_stamp) * clock->tick_ns);
}

// A device's files end with its number.
struct part_name {
    const char *folder;
    const char *suffix;
};

static struct error *read_json_file(struct part_name part, const char *name,
                                    struct json_document *document) {
    SCOPED_FREE char *path = string_format("%s/%s%s", part.folder, name, part.suffix);
    SCOPED(source_deinit) struct source source = {0};
    TRY(source_open(&source, path));
    return json_read(&source, NULL, NULL, document);
}

// Small enough that sums of a few cannot overflow.
static bool scan_reading(const char *at, uint64_t largest, int64_t *value) {
    uint64_t number;
    if (!at || !scan_unsigned(&at, &number) || number > largest)
        return false;
    *value = (int64_t)number;
    return true;
}

struct clock_log {
    int64_t monotonic_ns, counter, counter_lag;
};

static struct error *read_clock_log(struct part_name part, const char *name,
                                    struct clock_log *log) {
    SCOPED_FREE char *path = string_format("%s/%s%s", part.folder, name, part.suffix);
    SCOPED_TEXT text = {0};
    if (!read_file(path, &text))
        return error_create("cannot read %s (%s), without which the records have no times: copy "
                            "the whole folder",
                            path, strerror(errno));
    const char *const keys[] = {"clock_monotonic_raw:", "cntvct:", "cntvct_diff:"};
    int64_t *const values[] = {&log->monotonic_ns, &log->counter, &log->counter_lag};
    for (size_t i = 0; i < ARRAY_COUNT(keys); i++) {
        const char *at = strstr(text_string(&text), keys[i]);
        if (!scan_reading(at ? at + strlen(keys[i]) : NULL, INT64_MAX / 8, values[i]) &&
            values[i] != &log->counter_lag)
            return error_create("%s lacks '%s' and its number: copy it again", path, keys[i]);
    }
    return NULL;
}

static bool read_moment(const struct json_value *root, const char *key, int64_t *real_ns,
                        int64_t *monotonic_ns) {
    int64_t real_us;
    if (!scan_reading(json_get_text(root, key).start, INT64_MAX / 4 / NS_PER_US, &real_us))
        return false;
    *real_ns = real_us * NS_PER_US;
    return scan_reading(json_get_text(root, "clockMonotonicRaw").start, INT64_MAX / 8,
                        monotonic_ns);
}

// 0 if there is none.
static double tick_ns_of(const struct json_value *info, const char *list, const char *key) {
    double megahertz = json_get_number(json_at(json_get(info, list), 0), key, 0);
    return megahertz > 0 ? 1000 / megahertz : 0;
}

// The host's and the device's counters were read at one moment, which host_start.log gives.
static struct error *read_clock(struct part_name part, const struct json_value *info,
                                struct raw_clock *clock, int64_t *start_ns) {
    SCOPED_JSON start = {0};
    TRY(read_json_file(part, "start_info", &start));
    int64_t monotonic_ns;
    if (!read_moment(&start.root, "collectionTimeBegin", start_ns, &monotonic_ns))
        return error_create("%s/start_info%s lacks its times: copy it again", part.folder,
                            part.suffix);
    struct clock_log host = {0}, device = {0};
    TRY(read_clock_log(part, "host_start.log", &host));
    double host_tick_ns = tick_ns_of(info, "CPU", "Frequency");
    int64_t synchronized_ns = host.monotonic_ns + *start_ns - monotonic_ns +
                              clamp_to_int64(fmin((double)host.counter_lag * host_tick_ns, 1e15));
    if (!*part.suffix) { // without a frequency, the stamps are the monotonic clock's
        *clock = (struct raw_clock){host_tick_ns ? host.counter : host.monotonic_ns,
                                    synchronized_ns, host_tick_ns ?: 1};
        return NULL;
    }
    TRY(read_clock_log(part, "dev_start.log", &device));
    *clock = (struct raw_clock){device.counter, synchronized_ns,
                                tick_ns_of(info, "DeviceInfo", "hwts_frequency")};
    if (!clock->tick_ns)
        return error_create("%s/info.json%s lacks the device's frequency: copy it again",
                            part.folder, part.suffix);
    return NULL;
}

static struct error *check_chip(const char *folder, const struct json_value *info) {
    static const char *const chips[][2] = {
        {"0", "310"}, {"1", "910A"}, {"4", "310P"}, {"7", "310B"}, {"15", "950"}};
    const char *platform = json_get_text(info, "platform_version").start;
    if (string_equals(platform, ATLAS_A2))
        return NULL;
    SCOPED_TEXT what = {0};
    for (size_t i = 0; i < ARRAY_COUNT(chips); i++)
        if (string_equals(platform, chips[i][0]))
            text_printf(&what, "is from an Ascend %s", chips[i][1]);
    if (!what.length)
        text_printf(&what, "is from a chip of platform '%.20s'", platform);
    return raw_refusal(folder, what.bytes);
}

static void list_data(struct part_name name, struct raw_part *part) {
    part->data_folder = path_join(name.folder, "data");
    struct dirent **entries = NULL;
    int count = scandir(part->data_folder, &entries, NULL, versionsort);
    for (int i = 0; i < count; i++) {
        SCOPED_FREE struct dirent *entry = entries[i];
        vector_push(&part->file_names, string_copy(entry->d_name));
    }
    free(entries);
}

static void describe_process(struct part_name host, const struct json_value *info,
                             struct capture *capture) {
    size_t number;
    capture->pid = json_as_index(json_get(info, "pid"), INT32_MAX, &number) ? (int32_t)number : 0;
    capture->rank =
        json_as_index(json_get(info, "rank_id"), INT32_MAX, &number) ? (int32_t)number : -1;
    capture->host = string_pool_intern(&capture->strings, json_get_text(info, "hostname").start);
    capture->host_uid = string_pool_intern(&capture->strings, json_get_text(info, "hostUid").start);
    SCOPED_JSON end = {0};
    SCOPED_ERROR struct error *error = read_json_file(host, "end_info", &end); // not after a kill
    if (!error)
        read_moment(&end.root, "collectionTimeEnd", &capture->end_ns, &(int64_t){0});
}

static struct error *open_part(const char *folder, struct part_name name, struct capture *capture,
                               struct raw_part *part) {
    SCOPED_JSON info = {0};
    SCOPED_ERROR struct error *error = read_json_file(name, "info.json", &info);
    if (error)
        return raw_refusal(folder, "has no info.json that says which chip it is from");
    TRY(check_chip(folder, &info.root));
    int64_t start_ns;
    TRY(read_clock(name, &info.root, &part->clock, &start_ns));
    list_data(name, part);
    if (!*name.suffix) {
        capture->start_ns = start_ns;
        describe_process(name, &info.root, capture);
    }
    return NULL;
}

struct error *raw_parts_open(const char *folder, struct capture *capture, struct raw_parts *parts) {
    SCOPED_FREE char *host = path_join(folder, "host");
    SCOPED_DIR DIR *directory = opendir(folder);
    for (struct dirent *entry; directory && (entry = readdir(directory));) {
        const char *at = entry->d_name;
        uint64_t number;
        if (!scan_words(&at, "device_") || !scan_unsigned(&at, &number) || *at ||
            number >= MAX_CANN_DEVICES)
            continue;
        SCOPED_FREE char *path = path_join(folder, entry->d_name);
        SCOPED_FREE char *suffix = string_format(".%u", (unsigned)number);
        vector_push(&parts->devices, (struct raw_part){.device = number});
        vector_push(&capture->devices, number);
        TRY(open_part(folder, (struct part_name){path, suffix}, capture,
                      vector_last(&parts->devices)));
    }
    return open_part(folder, (struct part_name){host, ""}, capture, &parts->host);
}
