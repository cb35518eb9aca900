// Chrome's trace events: calls that are whole (X), or begun (B) and ended (E), the names of threads
// (M), and V8's samples (P). Asynchronous, instant and counter events hold no thread's time.
#include "formats/build/timed_calls.h"
#include "formats/read/chrome/gpu.h"
#include "formats/read/chrome/v8.h"
#include "formats/write/writers.h"
#include "profile/model/notes.h"

#include <math.h>

#define NOT_ENDED INT64_MIN

struct chrome_thread {
    timed_call_list begun;
    int64_t last_ns;
    int64_t last_whole_end_ns;
};

struct sampled_thread {
    track_id track;
    struct v8_profile v8;
};

struct trace_reader {
    struct profile *profile;
    struct track_finder tracks;
    struct text_cache frames;
    struct text_cache sampled_ids;
    struct text key;
    VECTOR(struct chrome_thread) threads; // by track
    VECTOR(struct sampled_thread) sampled;
    struct call_sorter calls;
    size_t call_count; // with those that have only begun
    device_task_list tasks;
    int64_t origin_ns;
};

static void trace_reader_deinit(struct trace_reader *reader) {
    track_finder_deinit(&reader->tracks);
    text_cache_deinit(&reader->frames);
    text_cache_deinit(&reader->sampled_ids);
    text_deinit(&reader->key);
    vector_for_each (thread, &reader->threads)
        vector_deinit(&thread->begun);
    vector_deinit(&reader->threads);
    vector_for_each (sampled, &reader->sampled)
        v8_profile_deinit(&sampled->v8);
    vector_deinit(&reader->sampled);
    call_sorter_deinit(&reader->calls);
    vector_deinit(&reader->tasks);
}

static int64_t number_of(struct trace_reader *reader, const struct json_value *event,
                         const char *key) {
    return import_track_number(&reader->tracks, json_get_text(event, key));
}

static track_id track_of(struct trace_reader *reader, const struct json_value *event) {
    int64_t pid = number_of(reader, event, "pid"), tid = number_of(reader, event, "tid");
    track_id track = import_track(reader->profile, &reader->tracks, pid, tid);
    if (track == reader->threads.count) {
        vector_push(&reader->threads, (struct chrome_thread){.last_whole_end_ns = INT64_MIN});
        if (tid < 0)
            import_track_name(reader->profile, track, json_get_text(event, "tid"));
    }
    return track;
}

static struct slice key_of(struct trace_reader *reader, const struct slice *parts, size_t count) {
    text_truncate(&reader->key, 0);
    for (size_t i = 0; i < count; i++)
        text_append_bytes(&reader->key, parts[i].start, parts[i].length + 1);
    return slice_of_text(&reader->key);
}

static frame_id frame_of(struct trace_reader *reader, const struct json_value *event) {
    const struct json_value *args = json_get(event, "args");
    const struct json_value *executing = json_get(args, "line"),
                            *line = executing ?: json_get(args, "definition_line");
    const struct slice parts[] = {json_get_text(event, "name"),
                                  json_get_text(line ? args : NULL, "filename"),
                                  json_get_text(line ? args : NULL, "module"), json_text(line)};
    struct slice key = line ? key_of(reader, parts, ARRAY_COUNT(parts)) : parts[0];
    frame_id frame;
    if (text_cache_get(&reader->frames, key, &frame))
        return frame;
    struct function_text text = {.name = parts[0], .file = parts[1], .module = parts[2]};
    uint64_t number = text.file.length ? json_as_unsigned(line) : 0;
    text.line = executing ? 0 : number;
    if (slice_equals(json_get_text(event, "cat"), "python_function"))
        split_torch_name(&text);
    if (!text.file.length)
        split_parenthesized_place(&text, &text.line); // as VizTracer names calls
    frame = import_frame(reader->profile, text, executing ? number : 0);
    text_cache_set(&reader->frames, key, frame);
    return frame;
}

// clang ends with a sum for each kind of event, on a thread of its own. PyTorch draws its own run.
static bool is_summary(const struct json_value *event) {
    struct slice name = json_get_text(event, "name");
    return (slice_starts_with(name, "Total ") && json_get(json_get(event, "args"), "avg ms")) ||
           slice_starts_with(name, "PyTorch Profiler (");
}

static void add_call(struct trace_reader *reader, const struct json_value *event, track_id track,
                     int64_t start_ns, int64_t end_ns) {
    struct slice category = json_get_text(event, "cat");
    bool is_from_samples =
        slice_equals(category, "py-spy") || slice_equals(category, CHROME_SAMPLED_CATEGORY);
    reader->origin_ns = MIN(reader->origin_ns, start_ns);
    enum gpu_event gpu = end_ns == NOT_ENDED ? GPU_NOT_INVOLVED : gpu_event_kind(event, category);
    if (gpu == GPU_TASK)
        vector_push(&reader->tasks, gpu_task_of(reader->profile, event, track, start_ns, end_ns));
    if (gpu == GPU_TASK || gpu == GPU_NO_WORK)
        return;
    // Whole calls get a negative order, which is turned round if they prove to be outer first.
    int32_t order = (int32_t)(++reader->call_count & INT32_MAX);
    struct timed_call call = {.start_ns = start_ns,
                              .end_ns = end_ns,
                              .correlation = gpu == GPU_LAUNCH ? gpu_correlation(event) : 0,
                              .track = track,
                              .frame = frame_of(reader, event),
                              .order = end_ns == NOT_ENDED ? order : -order,
                              .is_counted = !is_from_samples};
    if (end_ns == NOT_ENDED)
        vector_push(&reader->threads.items[track].begun, call);
    else
        call_sorter_add(&reader->calls, call);
}

static void end_call(struct trace_reader *reader, struct chrome_thread *thread, int64_t time_ns) {
    struct timed_call call = thread->begun.items[--thread->begun.count];
    call.end_ns = MAX(time_ns, call.start_ns);
    call_sorter_add(&reader->calls, call);
}

static const char *read_call(struct trace_reader *reader, const struct json_value *event,
                             char phase) {
    int64_t time_ns, duration_ns = 0;
    if (!json_as_nanoseconds(json_get(event, "ts"), &time_ns))
        return "an event has no time (\"ts\")";
    track_id track = track_of(reader, event);
    struct chrome_thread *thread = &reader->threads.items[track];
    if (phase == 'X') {
        json_as_nanoseconds(json_get(event, "dur") ?: json_get(event, "tdur"), &duration_ns);
        duration_ns = MAX(duration_ns, 0);
        // Then the file has outer calls first, rather than each call when it ends.
        reader->calls.ignores_sign_of_order |=
            time_ns + duration_ns + NS_PER_US < thread->last_whole_end_ns;
        thread->last_whole_end_ns = time_ns + duration_ns;
        add_call(reader, event, track, time_ns, time_ns + duration_ns);
    } else if (phase == 'B') {
        add_call(reader, event, track, time_ns, NOT_ENDED);
    } else if (thread->begun.count) {
        end_call(reader, thread, time_ns);
    }
    thread->last_ns = MAX(thread->last_ns, time_ns + duration_ns);
    return NULL;
}

static void read_metadata(struct trace_reader *reader, const struct json_value *event) {
    struct slice kind = json_get_text(event, "name"),
                 name = json_get_text(json_get(event, "args"), "name");
    if (slice_equals(kind, "thread_name") && !slice_starts_with(name, "Total ")) {
        import_track_name(reader->profile, track_of(reader, event), name);
    } else if (slice_equals(kind, "process_name")) {
        process_id process =
            import_process(reader->profile, &reader->tracks, number_of(reader, event, "pid"));
        reader->profile->processes.items[process].name = import_string(reader->profile, name);
        if (slice_equals(name, "Ascend Hardware"))
            profile_add_note(reader->profile, NOTE_WRONG_FORMAT,
                             "this is a timeline of Ascend's msprof, whose device time is counted "
                             "right only with --from msprof-timeline");
    }
}

// "Profile" starts the samples of its thread; each "ProfileChunk" with the same id adds some.
static void read_samples(struct trace_reader *reader, const struct json_value *event) {
    const struct json_value *data = json_get(json_get(event, "args"), "data");
    const struct slice parts[] = {json_get_text(event, "pid"), json_get_text(event, "id")};
    struct slice key = key_of(reader, parts, ARRAY_COUNT(parts));
    uint32_t index;
    if (!text_cache_get(&reader->sampled_ids, key, &index)) {
        text_cache_set(&reader->sampled_ids, key, index = reader->sampled.count);
        vector_push(&reader->sampled, (struct sampled_thread){track_of(reader, event)});
    }
    struct v8_profile *v8 = &reader->sampled.items[index].v8;
    int64_t start_ns;
    if (json_as_nanoseconds(json_get(data, "startTime"), &start_ns)) {
        v8->time_ns = start_ns;
        reader->origin_ns = MIN(reader->origin_ns, start_ns);
    }
    v8_add_nodes(v8, reader->profile, json_get(json_get(data, "cpuProfile"), "nodes"));
    v8_add_samples(v8, json_get(json_get(data, "cpuProfile"), "samples"),
                   json_get(data, "timeDeltas"));
}

static const char *read_event(const struct json_value *event, size_t position UNUSED,
                              void *reader) {
    char phase = json_get_text(event, "ph").start[0];
    if (phase == 'B' || phase == 'E' || (phase == 'X' && !is_summary(event)))
        return read_call(reader, event, phase);
    if (phase == 'M')
        read_metadata(reader, event);
    else if (phase == 'P')
        read_samples(reader, event);
    return NULL;
}

static struct error *read_trace(struct source *source, struct profile *profile) {
    static const struct json_stream streams[] = {
        {"", read_event}, {"traceEvents", read_event}, {0}};
    SCOPED(trace_reader_deinit)
    struct trace_reader reader = {profile, .origin_ns = INT64_C(1) << 61};
    SCOPED_JSON document = {0};
    TRY(json_read(source, streams, &reader, &document));
    vector_for_each (thread, &reader.threads)
        while (thread->begun.count)
            end_call(&reader, thread, thread->last_ns);
    if (reader.calls.count)
        TRY(import_timed_calls(profile, &reader.calls,
                               profile_intern_metric(profile, METRIC_WALL, false),
                               reader.origin_ns));
    TRY(gpu_finish(profile, &document.root, &reader.tasks, reader.origin_ns));
    vector_for_each (sampled, &reader.sampled)
        if (sampled->v8.samples.count &&
            !v8_finish(&sampled->v8, profile, sampled->track,
                       import_metric(profile, "javascript", UNIT_SECONDS, true), reader.origin_ns))
            source->is_cut = true;
    return NULL;
}

static bool detect(const struct file_head *head) {
    return json_head_has_key(head, "traceEvents") || json_head_has_key(head, "ph");
}

const struct format chrome_format = {
    .name = "chrome",
    .description = "trace events, for Perfetto and chrome://tracing",
    .extension = ".json",
    .needs_stacks = true,
    .is_only_time = true,
    .detect = detect,
    .read = read_trace,
    .write = chrome_write,
};
