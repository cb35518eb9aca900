#include "record/output/run_log.h"

#include "arch/processor.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/parallel.h"
#include "base/safe/clock.h"
#include "record/machine/machine.h"
#include "record/output/control.h"

#include <sys/utsname.h>
#include <sys/wait.h>

enum { ENDING_BYTES = 4096 };

static void append_shell_word(struct text *line, const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,./-";
    bool needs_quotes = !*word || word[strspn(word, plain)];
    text_append(line, line->length ? " " : "");
    text_append(line, needs_quotes ? "'" : "");
    for (; *word; word++) {
        text_append_bytes(line, word, 1);
        text_append(line, *word == '\'' ? "\\''" : "");
    }
    text_append(line, needs_quotes ? "'" : "");
}

static void describe_run(struct stream_writer *stream, char *const *command) {
    SCOPED_TEXT line = {0};
    for (char *const *word = command; *word; word++)
        append_shell_word(&line, *word);
    stream_add_property(stream, PROPERTY_COMMAND, text_string(&line));
    SCOPED_FREE char *folder = getcwd(NULL, 0);
    if (folder)
        stream_add_property(stream, PROPERTY_WORKING_FOLDER, folder);
    struct utsname system;
    if (uname(&system) == 0)
        stream_add_property(stream, PROPERTY_HOST, system.nodename);
    stream_add_number(stream, PROPERTY_CPU_COUNT, usable_cpu_count());
    stream_add_number(stream, PROPERTY_VECTOR_BITS, processor_vector_bits());
    stream_add_number(stream, PROPERTY_MACHINE_CPU_COUNT, sysconf(_SC_NPROCESSORS_ONLN));
}

struct error *run_log_open(struct run_log *log, const char *folder, char *const *command) {
    log->usage_at_start = machine_usage_read();
    struct timespec tick = {0};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    struct stream_header header = {.pid = getpid(),
                                   .start_ns = monotonic_ns(),
                                   .start_realtime_ns = clock_ns(CLOCK_REALTIME),
                                   .tick_ns = tick_from_resolution(tick)};
    SCOPED_FREE char *path = path_join(folder, RUN_STREAM_NAME);
    int error = stream_writer_open(&log->stream, path, &header);
    if (!error && !control_create(&log->stream))
        error = log->stream.header->stop_errno;
    if (error)
        return error_create("cannot write %s (%s): check the free space and `ulimit -f`, or give "
                            "-o another folder",
                            path, strerror(error));
    describe_run(&log->stream, command);
    stream_reserve(&log->stream, ENDING_BYTES);
    return NULL;
}

void run_log_note(struct run_log *log, const char *kind, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    SCOPED_FREE char *message = string_vformat(format, arguments);
    va_end(arguments);
    SCOPED_FREE char *key = string_format(PROPERTY_NOTE_PREFIX "%s", kind);
    stream_add_property(&log->stream, key, message);
}

bool run_log_has_spare_room(struct run_log *log) {
    stream_reserve(&log->stream, ENDING_BYTES);
    return log->stream.backed_bytes >= log->stream.header->used_bytes + ENDING_BYTES / 2;
}

static int64_t timeval_to_ns(struct timeval time) {
    return time.tv_sec * NS_PER_SECOND + time.tv_usec * NS_PER_US;
}

void run_log_command_ended(struct run_log *log, int wait_status, const struct rusage *usage) {
    struct stream_writer *stream = &log->stream;
    if (WIFSIGNALED(wait_status))
        stream_add_number(stream, PROPERTY_EXIT_SIGNAL, WTERMSIG(wait_status));
    else
        stream_add_number(stream, PROPERTY_EXIT_STATUS, WEXITSTATUS(wait_status));
    stream_add_number(stream, PROPERTY_USER_NS, timeval_to_ns(usage->ru_utime));
    stream_add_number(stream, PROPERTY_SYSTEM_NS, timeval_to_ns(usage->ru_stime));
    stream_add_number(stream, PROPERTY_PEAK_MEMORY_BYTES, usage->ru_maxrss * INT64_C(1024));
}

void run_log_close(struct run_log *log, int64_t end_ns) {
    if (!log->stream.header)
        return;
    struct machine_usage first = log->usage_at_start, last = machine_usage_read();
    if (first.busy_ns && last.busy_ns) {
        stream_add_number(&log->stream, PROPERTY_MACHINE_BUSY_NS, last.busy_ns - first.busy_ns);
        stream_add_number(&log->stream, PROPERTY_MACHINE_STOLEN_NS,
                          MAX(last.stolen_ns - first.stolen_ns, 0));
    }
    log->stream.header->end_ns = end_ns;
    stream_writer_close(&log->stream);
}
