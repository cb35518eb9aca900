// What ran, on which clock, how it ended, and what a reader of the numbers should be told.
#include "ingest/steps.h"

#include "ingest/samples/labels.h"
#include "profile/model/facts.h"
#include "profile/model/notes.h"
#include "stream/properties.h"

#include <errno.h>
#include <math.h>

static void copy_text(struct ingest *ingest, const char *property, const char *fact) {
    const char *text = stream_property(&ingest->run, property);
    if (text)
        profile_set_fact_text(ingest->profile, fact, text);
}

static void copy_properties(struct ingest *ingest) {
    static const struct {
        const char *property, *fact;
        double scale;
    } numbers[] = {
        {PROPERTY_RATE_HZ, FACT_RATE_HZ, 1},
        {PROPERTY_RANK, FACT_RANK, 1},
        {PROPERTY_RANK_COUNT, FACT_RANK_COUNT, 1},
        {PROPERTY_CPU_COUNT, FACT_CPU_COUNT, 1},
        {PROPERTY_MACHINE_CPU_COUNT, FACT_MACHINE_CPU_COUNT, 1},
        {PROPERTY_EXIT_STATUS, FACT_EXIT_STATUS, 1},
        {PROPERTY_EXIT_SIGNAL, FACT_EXIT_SIGNAL, 1},
        {PROPERTY_USER_NS, FACT_USER_SECONDS, NS_PER_SECOND},
        {PROPERTY_SYSTEM_NS, FACT_SYSTEM_SECONDS, NS_PER_SECOND},
        {PROPERTY_PEAK_MEMORY_BYTES, FACT_PEAK_MEMORY_BYTES, 1},
        {PROPERTY_MEMORY_LIMIT_BYTES, FACT_MEMORY_LIMIT_BYTES, 1},
        {PROPERTY_ADDRESS_LIMIT_BYTES, FACT_ADDRESS_LIMIT_BYTES, 1},
        {PROPERTY_MEMORY_KILLS, FACT_MEMORY_KILLS, 1},
        {PROPERTY_MACHINE_BUSY_NS, FACT_MACHINE_BUSY_SECONDS, NS_PER_SECOND},
        {PROPERTY_MACHINE_STOLEN_NS, FACT_MACHINE_STOLEN_SECONDS, NS_PER_SECOND},
        {PROPERTY_CPU_QUOTA_NS, FACT_CPU_QUOTA, NS_PER_SECOND},
        {PROPERTY_VECTOR_BITS, FACT_VECTOR_BITS, 1},
        {PROPERTY_QUEUED_NS, FACT_QUEUED_SECONDS, NS_PER_SECOND},
    };
    for (size_t i = 0; i < ARRAY_COUNT(numbers); i++) {
        double number = stream_number(&ingest->run, numbers[i].property);
        if (!isnan(number))
            profile_set_fact_number(ingest->profile, numbers[i].fact, number / numbers[i].scale);
    }
    copy_text(ingest, PROPERTY_JOB, FACT_JOB);
    copy_text(ingest, PROPERTY_RECORDED_RANKS, FACT_RECORDED_RANKS);
    copy_text(ingest, PROPERTY_COMMAND, FACT_COMMAND);
    copy_text(ingest, PROPERTY_WORKING_FOLDER, FACT_WORKING_FOLDER);
    SCOPED_TEXT folders = {0};
    vector_for_each (property, &ingest->run.properties)
        if (string_equals(property->key, PROPERTY_VISITED_FOLDER))
            text_printf(&folders, "\n%s", property->value);
    if (folders.length)
        profile_set_fact_text(ingest->profile, FACT_VISITED_FOLDERS, folders.bytes + 1);
}

static void add_clock(struct ingest *ingest) {
    struct profile *profile = ingest->profile;
    uint32_t flags = 0;
    double handler_ns = 0, signal_count = 0, tick_ns = (double)ingest->run.header.tick_ns;
    vector_for_each (stream, &ingest->streams) {
        flags |= stream->header.flags;
        tick_ns = fmax(tick_ns, (double)stream->header.tick_ns);
        vector_for_each (thread, &stream->threads) {
            handler_ns += (double)thread->entry.handler_ns;
            signal_count += thread->entry.signal_count;
        }
    }
    const char *reason = stream_property(&ingest->run, PROPERTY_TIMER_REASON);
    if (!reason && (flags & STREAM_PERF_REFUSED) && !(flags & STREAM_USED_PERF))
        reason = "the program could not open a perf event";
    bool is_attached = (flags & STREAM_USED_PTRACE) && !(flags & STREAM_USED_PERF);
    profile_set_clock(profile, is_attached ? SAMPLED_BY_PTRACE
                               : reason    ? SAMPLED_BY_TIMER
                                           : SAMPLED_BY_PERF);
    if (reason && !is_attached)
        profile_set_fact_text(profile, FACT_CLOCK_REASON, reason);
    if (tick_ns > 0)
        profile_set_fact_number(profile, FACT_TICK_HZ, round(NS_PER_SECOND / tick_ns));
    profile_set_fact_number(profile, FACT_HANDLER_SECONDS, handler_ns / NS_PER_SECOND);
    double signal_ns = stream_number(&ingest->run, PROPERTY_SIGNAL_NS);
    if (signal_ns > 0)
        profile_set_fact_number(profile, FACT_DELIVERY_SECONDS,
                                signal_count * signal_ns / NS_PER_SECOND);
}

static void add_ending(struct ingest *ingest) {
    struct profile *profile = ingest->profile;
    const struct ingested_stream *run = &ingest->run;
    size_t running_count = 0;
    int64_t elapsed_ns = run->header.end_ns - run->header.start_ns;
    vector_for_each (stream, &ingest->streams) {
        running_count += stream->has_writer;
        if (!run->header.end_ns || stream->has_writer)
            elapsed_ns = MAX(elapsed_ns, profile->processes.items[stream->process].end_ns);
    }
    enum ending ending = running_count || run->has_writer ? ENDING_RUNNING : ENDING_UNKNOWN;
    if (stream_property(run, PROPERTY_EXIT_STATUS))
        ending = ENDING_EXITED;
    else if (stream_property(run, PROPERTY_EXIT_SIGNAL))
        ending = ENDING_SIGNALLED;
    else if (run->header.end_ns && !run->is_cut)
        ending = ENDING_DETACHED;
    profile_set_ending(profile, ending);
    if (elapsed_ns > 0)
        profile_set_fact_number(profile, FACT_ELAPSED_SECONDS, (double)elapsed_ns / NS_PER_SECOND);
    double paused_ns = (double)elapsed_ns - stream_number(run, PROPERTY_DURATION_NS);
    if (paused_ns > 0 && ending != ENDING_DETACHED)
        profile_set_fact_number(profile, FACT_PAUSED_SECONDS, paused_ns / NS_PER_SECOND);
    if (running_count && run->header.end_ns)
        profile_add_note(profile, NOTE_STILL_RUNNING,
                         "%zu of the command's processes outlived it and are still being sampled: "
                         "run `auger report` again when they end",
                         running_count);
}

// A wrapper such as `env` sets them for the processes that follow it, so the last one counts.
static void add_settings(struct ingest *ingest) {
    static const char *const names[] = {THREAD_VARIABLES};
    SCOPED_TEXT settings = {0};
    for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
        SCOPED_FREE char *key = string_format(PROPERTY_VARIABLE_PREFIX "%s", names[i]);
        const char *value = NULL;
        vector_for_each (stream, &ingest->streams)
            value = stream_property(stream, key) ?: value;
        if (value)
            text_printf(&settings, "%s%s=%s", settings.length ? " " : "", names[i], value);
    }
    if (ingest->streams.count && ingest->streams.items[0].header.version > 1)
        profile_set_fact_text(ingest->profile, FACT_SETTINGS,
                              settings.length ? settings.bytes : "none");
}

static void add_python(struct ingest *ingest) {
    uint32_t version = ingest->python_version, patch = version >> 8 & 0xff;
    SCOPED_TEXT text = {0};
    text_printf(&text, "%u.%u", version >> 24, version >> 16 & 0xff);
    if (version & 0xff)
        text_printf(&text, ".%u", patch);
    if (version)
        profile_set_fact_text(ingest->profile, FACT_PYTHON_VERSION, text_string(&text));
    vector_for_each (binary, &ingest->binaries)
        if ((binary->flags & MODULE_IS_UNKNOWN_PYTHON) && binary->addresses.count)
            profile_add_note(ingest->profile, NOTE_PYTHON_UNSUPPORTED,
                             "%s is not a Python that this auger knows, so only its C functions "
                             "are shown: use CPython 3.8 to 3.15",
                             binary->identity.path);
}

static const char *remedy_for_stop(int error) {
    switch (error) {
    case EFBIG:
        return "raise `ulimit -f`, or lower the rate with -F";
    case ENOMEM:
        return "raise `ulimit -v`";
    case EPERM:
    case EACCES:
    case ENOSYS:
        return "a sandbox forbids it to write; turn that off, or use `auger record -p PID`";
    default:
        return "free some space, or record into another folder";
    }
}

static void copy_notes(struct profile *profile, const struct ingested_stream *stream) {
    vector_for_each (property, &stream->properties)
        if (string_starts_with(property->key, PROPERTY_NOTE_PREFIX))
            profile_copy_note(profile, property->key + strlen(PROPERTY_NOTE_PREFIX),
                              property->value);
    int error = stream->header.stop_errno;
    if (error)
        profile_add_note(profile, NOTE_STOPPED_EARLY,
                         "sampling stopped early (%s), and the profile ends there: %s",
                         strerror(error), remedy_for_stop(error));
}

// One line, however many streams it concerns.
static void note_damage(struct ingest *ingest) {
    const char *path =
        ingest->unreadable_streams.count ? ingest->unreadable_streams.items[0] : NULL;
    const char *what = "is cut short or unreadable";
    size_t count = ingest->unreadable_streams.count;
    for (size_t i = 0; i <= ingest->streams.count; i++) {
        const struct ingested_stream *stream = i ? &ingest->streams.items[i - 1] : &ingest->run;
        if (!stream->is_cut && !stream->is_damaged)
            continue;
        path = stream->path;
        what = stream->is_cut ? "is cut short" : "is damaged";
        count++;
    }
    SCOPED_FREE char *others = count > 1 ? string_format(" (and %zu more)", count - 1) : NULL;
    if (count)
        profile_add_note(ingest->profile, NOTE_STREAM_DAMAGED,
                         "raw/%s%s %s, so only what could be read is shown: copy the result again "
                         "if you have the original",
                         path_base_name(path), others ? others : "", what);
}

void ingest_add_run_facts(struct ingest *ingest) {
    copy_properties(ingest);
    add_clock(ingest);
    add_ending(ingest);
    ingest_add_label_facts(ingest);
    add_python(ingest);
    add_settings(ingest);
    ingest_add_ranks(ingest);
    copy_notes(ingest->profile, &ingest->run);
    vector_for_each (stream, &ingest->streams)
        copy_notes(ingest->profile, stream);
    note_damage(ingest);
}
