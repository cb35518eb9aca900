// Each process's resident memory over time, and the moment at which they used most together.
#include "ingest/memory/parts.h"

#include "stream/properties.h"

#include <math.h>

enum { STORED_INTERVALS = 150 };
// A snapshot knows the blocks better than a poll does, so it may be this much lower.
#define SNAPSHOT_PREFERENCE 1.03
// Likewise a moment of the program's work, against one when Python has freed most of its objects.
#define WORK_PREFERENCE 1.05

typedef VECTOR(const struct stream_reading *) reading_list;

struct pid_images {
    struct id_map last_of_pid;
    uint32_t *previous_plus_one; // the program that the pid ran before
};

static void pid_images_deinit(struct pid_images *images) {
    id_map_deinit(&images->last_of_pid);
    free(images->previous_plus_one);
}

static struct process_memory *image_at(const struct ingest *ingest, const struct pid_images *images,
                                       uint64_t pid, int64_t monotonic_ns) {
    uint32_t index;
    if (!id_map_get(&images->last_of_pid, pid, &index))
        return NULL;
    while (ingest->streams.items[index].header.start_ns > monotonic_ns) {
        if (!images->previous_plus_one[index])
            return NULL;
        index = images->previous_plus_one[index] - 1;
    }
    return &ingest->memory->processes.items[index];
}

const struct memory_point *curve_point_at(const struct process_memory *process, int64_t time_ns) {
    size_t low = vector_count_leading(point, &process->points, point->time_ns <= time_ns);
    return low ? &process->points.items[low - 1] : NULL;
}

// What falls to others. Before Linux 5.3 the kernel does not split the proportional size.
static struct resident_parts read_discount(const struct stream_reading *shares,
                                           struct resident_parts resident) {
    double all = (double)shares->values[1] - (double)shares->values[2];
    bool is_split = shares->values[3] > 0;
    double part = all / fmax(resident_sum(resident), 1);
    double file =
        is_split ? fmax(resident.file - (double)shares->values[3], 0) : part * resident.file;
    double shared =
        is_split ? fmax(resident.shared - (double)shares->values[4], 0) : part * resident.shared;
    return (struct resident_parts){fmax(all - file - shared, 0), file, shared};
}

static int compare_times(const void *left, const void *right) {
    const struct stream_reading *const *a = left, *const *b = right;
    return COMPARE((*a)->time_ns, (*b)->time_ns);
}

static void add_points(struct process_memory *process, reading_list *readings,
                       struct memory_point point) {
    // A forked child begins with nothing of its own.
    struct resident_parts discount = point.resident;
    // Until its shares are read again, more pages of files are taken to be those that others have.
    double unread = process->forked_from ? 0 : INFINITY;
    struct resident_parts most = {.file = unread, .shared = unread};
    size_t shares_to_come = 0;
    vector_for_each (next, readings)
        shares_to_come += (*next)->kind == READING_SHARES;
    vector_sort(readings, compare_times);
    vector_for_each (next, readings) {
        const uint64_t *values = (*next)->values;
        point.time_ns = stream_profile_time_ns(process->stream, (*next)->time_ns);
        point.is_snapshot = (*next)->kind == READING_SNAPSHOT;
        // The last snapshot is taken after the process has noted its end.
        if (!point.is_snapshot && process->stream->header.end_ns && point.time_ns > process->end_ns)
            continue;
        if (point.is_snapshot) {
            double shared = fmin(point.resident.shared, (double)values[1]);
            point.resident =
                (struct resident_parts){(double)values[0], (double)values[1] - shared, shared};
        } else if ((*next)->kind == READING_MEMORY) {
            point.resident =
                (struct resident_parts){(double)values[1], (double)values[2], (double)values[3]};
            point.swapped = (double)values[4];
            process->high_water = fmax(process->high_water, (double)values[5]);
        } else {
            discount = read_discount(*next, point.resident);
            shares_to_come--;
            most.file = point.resident.file - discount.file;
            most.shared = point.resident.shared - discount.shared;
        }
        point.share =
            (struct resident_parts){fmax(point.resident.anonymous - discount.anonymous, 0),
                                    fmax(point.resident.file - discount.file, 0),
                                    fmax(point.resident.shared - discount.shared, 0)};
        if (shares_to_come || process->forked_from) {
            point.share.file = fmin(point.share.file, most.file);
            point.share.shared = fmin(point.share.shared, most.shared);
        }
        vector_push(&process->points, point);
    }
    if (process->points.count)
        process->end_ns = MAX(process->end_ns, vector_last(&process->points)->time_ns);
}

static void read_curve(struct process_memory *process, reading_list *readings, bool is_launched) {
    vector_for_each (reading, &process->stream->readings)
        if (reading->kind == READING_SNAPSHOT)
            vector_push(readings, reading);
    struct memory_point first = {.time_ns = process->start_ns};
    const struct memory_point *parents =
        process->forked_from ? curve_point_at(process->forked_from, process->start_ns) : NULL;
    if (parents)
        first.resident = parents->resident;
    if (readings->count && (is_launched || parents))
        vector_push(&process->points, first);
    add_points(process, readings, first);
}

void curves_read(struct ingest *ingest) {
    size_t count = ingest->streams.count;
    SCOPED(pid_images_deinit)
    struct pid_images images = {.previous_plus_one = NEW_ARRAY(uint32_t, count)};
    for (uint32_t index = 0, previous; index < count; index++) {
        const struct ingested_stream *stream = &ingest->streams.items[index];
        struct process_memory *process = &ingest->memory->processes.items[index];
        process->stream = stream;
        if (stream->agent_stream || !stream->threads.count)
            continue;
        process->start_ns = stream->offset_ns;
        process->end_ns = ingest->profile->processes.items[stream->process].end_ns;
        const struct process_memory *parent =
            image_at(ingest, &images, stream->header.parent_pid, stream->header.start_ns);
        if (parent && parent->stream->header.image_id == stream->header.image_id)
            process->forked_from = parent;
        if (id_map_get(&images.last_of_pid, stream->header.pid, &previous))
            images.previous_plus_one[index] = previous + 1;
        id_map_set(&images.last_of_pid, stream->header.pid, index);
    }
    SCOPED_FREE reading_list *readings = NEW_ARRAY(reading_list, count);
    vector_for_each (reading, &ingest->run.readings) {
        const struct process_memory *process =
            image_at(ingest, &images, reading->values[0], reading->time_ns);
        if (process && (reading->kind == READING_MEMORY || reading->kind == READING_SHARES))
            vector_push(&readings[process - ingest->memory->processes.items], reading);
    }
    for (size_t index = 0; index < count; index++) {
        if (ingest->streams.items[index].threads.count)
            read_curve(&ingest->memory->processes.items[index], &readings[index],
                       stream_property(&ingest->run, PROPERTY_COMMAND_PID));
        vector_deinit(&readings[index]);
    }
}

struct share_change {
    int64_t time_ns;
    double bytes;
};

static int compare_changes(const void *left, const void *right) {
    const struct share_change *a = left, *b = right;
    return COMPARE(a->time_ns, b->time_ns);
}

static struct peak_moment find_joint_peak(const struct ingest_memory *memory) {
    SCOPED_VECTOR(struct share_change) changes = {0};
    vector_for_each (process, &memory->processes) {
        double last = 0;
        vector_for_each (point, &process->points) {
            vector_push(&changes,
                        (struct share_change){point->time_ns, resident_sum(point->share) - last});
            last = resident_sum(point->share);
        }
        vector_push(&changes, (struct share_change){process->end_ns + 1, -last});
    }
    vector_sort(&changes, compare_changes);
    struct peak_moment peak = {0};
    double bytes = 0;
    vector_for_each (change, &changes) {
        bytes += change->bytes;
        bool is_last_of_time =
            change == vector_last(&changes) || change[1].time_ns != change->time_ns;
        if (is_last_of_time && bytes > peak.bytes)
            peak = (struct peak_moment){change->time_ns, bytes};
    }
    return peak;
}

int64_t curve_work_end_ns(const struct process_memory *process) {
    int64_t end_ns = INT64_MAX - 1; // before the freeing of a block that is never freed
    vector_for_each (reading, &process->stream->readings) {
        int64_t time_ns = stream_profile_time_ns(process->stream, reading->time_ns);
        // Unless the interpreter was only a part of a program that went on.
        if (reading->kind == READING_WORK_ENDED &&
            process->end_ns - time_ns < time_ns - process->start_ns + NS_PER_SECOND)
            end_ns = time_ns;
    }
    return end_ns;
}

struct peak_moment curves_find_peak(const struct ingest_memory *memory) {
    struct peak_moment sole = {0}, joint = find_joint_peak(memory);
    double best = 0;
    vector_for_each (process, &memory->processes) {
        int64_t end_ns = curve_work_end_ns(process);
        vector_for_each (point, &process->points) {
            double bytes = resident_sum(point->resident);
            sole.bytes = fmax(sole.bytes, bytes);
            bytes *= point->is_snapshot ? SNAPSHOT_PREFERENCE : 1;
            bytes /= point->time_ns > end_ns ? WORK_PREFERENCE : 1;
            // A forked child is as large as its parent, but only by the parent's blocks.
            bool is_inherited = process->forked_from &&
                                resident_sum(point->share) < 0.9 * resident_sum(point->resident);
            if (bytes > best && !is_inherited) {
                best = bytes;
                sole.time_ns = point->time_ns;
                sole.sole_process = process;
            }
        }
    }
    return joint.bytes > fmax(SNAPSHOT_PREFERENCE * sole.bytes, SHARES_FROM_BYTES) ||
                   !sole.sole_process
               ? joint
               : sole;
}

static void store_point(struct profile *profile, const struct process_memory *process,
                        const struct memory_point *point) {
    const double values[GAUGE_COUNT] = {point->resident.anonymous, point->resident.file,
                                        point->resident.shared, point->swapped,
                                        resident_sum(point->share)};
    for (int gauge = 0; gauge < GAUGE_COUNT; gauge++)
        if (gauge == GAUGE_ANONYMOUS || values[gauge] > 0)
            vector_push(&profile->gauge_readings,
                        (struct gauge_reading){process->stream->process, gauge, point->time_ns,
                                               (int64_t)fmin(values[gauge], 1e18)});
}

// Of each interval: its highest point, its lowest and its last.
static void store_curve(struct profile *profile, const struct process_memory *process,
                        int64_t peak_ns) {
    int64_t interval_ns = (process->end_ns - process->start_ns) / STORED_INTERVALS + 1;
    const struct memory_point *points = process->points.items,
                              *end = points + process->points.count;
    const struct memory_point *at_peak = curve_point_at(process, peak_ns);
    for (const struct memory_point *first = points, *next; first < end; first = next) {
        const struct memory_point *highest = first, *lowest = first;
        for (next = first; next < end && next->time_ns - first->time_ns < interval_ns; next++) {
            highest =
                resident_sum(next->resident) > resident_sum(highest->resident) ? next : highest;
            lowest = resident_sum(next->resident) < resident_sum(lowest->resident) ? next : lowest;
        }
        for (const struct memory_point *point = first; point < next; point++)
            if (point == highest || point == lowest || point == next - 1 || point == at_peak)
                store_point(profile, process, point);
    }
}

void curves_store(struct ingest *ingest, struct peak_moment peak) {
    vector_for_each (process, &ingest->memory->processes)
        if (process->points.count)
            store_curve(ingest->profile, process, peak.time_ns);
}
