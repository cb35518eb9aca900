#include "record/output/control.h"

#include "base/file.h"
#include "base/safe/clock.h"
#include "stream/folder.h"
#include "stream/properties.h"
#include "stream/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/utsname.h>

enum { MAPPED_BYTES = CONTROL_OFFSET + sizeof(struct stream_control) };

struct error *control_options_check(const struct control_options *options) {
    size_t size = 1, room = sizeof((struct stream_control *)NULL)->regions;
    for (size_t i = 0; i < options->region_count; i++) {
        if (!*options->regions[i])
            return error_usage("--region is empty: give a region's name");
        size += strlen(options->regions[i]) + 1;
    }
    if (size > room)
        return error_usage("the names after --region take over %zu bytes: record everything, and "
                           "choose when you read the result",
                           room);
    return NULL;
}

struct stream_control *control_create(struct stream_writer *run_stream) {
    struct stream_control *control = stream_claim(run_stream, sizeof *control);
    if (control)
        stream_commit(control, ENTRY_CONTROL);
    return control;
}

struct run_control run_control_begin(struct stream_writer *run_stream,
                                     const struct control_options *options, int64_t duration_ns) {
    int64_t start_ns = run_stream->header->start_ns;
    struct stream_control *shared = control_in_page(run_stream->header);
    char *names = shared->regions;
    for (size_t i = 0; i < options->region_count; i++)
        names = stpcpy(names, options->regions[i]) + 1;
    shared->first_event = options->first_event;
    shared->end_event = options->end_event;
    if (options->region_count || options->first_event < options->end_event)
        shared->word = CONTROL_HAS_FILTER | CONTROL_WAS_USED;
    if (options->starts_paused || options->resume_after_ns)
        control_change(shared, CONTROL_PAUSED, start_ns);
    return (struct run_control){
        .shared = shared,
        .resume_at_ns = options->resume_after_ns ? start_ns + options->resume_after_ns : 0,
        .stop_at_ns = duration_ns ? start_ns + duration_ns : 0};
}

int64_t run_control_poll(struct run_control *control) {
    int64_t now_ns = monotonic_ns();
    if (control->resume_at_ns && now_ns >= control->resume_at_ns) {
        control_change(control->shared, CONTROL_RUNNING, now_ns);
        control->resume_at_ns = 0;
    }
    // The agents have stopped by themselves, on time.
    if (control->stop_at_ns && now_ns >= control->stop_at_ns) {
        control_change(control->shared, CONTROL_STOPPED, control->stop_at_ns);
        control->stop_at_ns = 0;
    }
    return control->resume_at_ns ? control->resume_at_ns - now_ns : INT64_MAX;
}

// Where the result was recorded, for the caller to free; NULL if that is this machine.
static char *other_host_of_result(const char *folder) {
    SCOPED_FREE char *path = path_join(folder, RAW_FOLDER_NAME "/" RUN_STREAM_NAME);
    SCOPED_FREE char *host = stream_file_property(path, PROPERTY_HOST);
    struct utsname system;
    return host && uname(&system) == 0 && !string_equals(host, system.nodename) ? TAKE(host) : NULL;
}

// The program may outlive `record`, and is sampled as long as it lives.
static bool has_writers(const char *stream_folder) {
    SCOPED_STRING_LIST names = stream_folder_list(stream_folder);
    vector_for_each (name, &names) {
        SCOPED_FREE char *path = path_join(stream_folder, *name);
        SCOPED_STREAM_READER reader;
        if (stream_reader_open(&reader, path) == STREAM_OPENED && reader.has_writer)
            return true;
    }
    return false;
}

static struct error *use_control(const char *folder, const char *path,
                                 const enum control_state *wanted, struct control_status *status) {
    SCOPED_FD int fd = open(path, (wanted ? O_RDWR : O_RDONLY) | O_CLOEXEC);
    struct stat file;
    bool is_open = fd >= 0 && fstat(fd, &file) == 0;
    if (is_open ? wanted && file.st_uid != geteuid() : errno == EACCES)
        return error_create("%s belongs to another user: only its owner can control it", folder);
    void *page =
        is_open && file.st_size >= MAPPED_BYTES
            ? mmap(NULL, MAPPED_BYTES, PROT_READ | (wanted ? PROT_WRITE : 0), MAP_SHARED, fd, 0)
            : MAP_FAILED;
    struct stream_control *control = page == MAP_FAILED ? NULL : control_in_page(page);
    int64_t now_ns = monotonic_ns();
    if (control && wanted)
        control_change(control, *wanted, now_ns);
    if (control)
        *status = (struct control_status){
            .state = control_state(control),
            .elapsed_ns = now_ns - ((struct stream_header *)page)->start_ns,
            .paused_ns = control_word_paused_ns(control_word(control), now_ns)};
    if (page != MAP_FAILED)
        munmap(page, MAPPED_BYTES);
    return control ? NULL
                   : error_create("%s is damaged, so the recording cannot be controlled: let it "
                                  "run to its end",
                                  path);
}

struct error *control_result(const char *folder, const enum control_state *wanted,
                             struct control_status *status) {
    SCOPED_FREE char *raw = path_join(folder, RAW_FOLDER_NAME);
    SCOPED_FREE char *copy = path_join(raw, RUN_STREAM_NAME);
    SCOPED_STREAM_READER run;
    if (stream_reader_open(&run, copy) != STREAM_OPENED)
        return error_create("%s is not a recording that you can read: give the folder that `auger "
                            "record` writes to",
                            folder);
    SCOPED_FREE char *host = other_host_of_result(folder);
    if (!run.header.end_ns && host)
        return error_create("%s is being recorded on %s: run this command there, with ssh or srun",
                            folder, host);
    SCOPED_FREE char *spool = stream_file_property(copy, PROPERTY_STREAM_FOLDER);
    const char *streams = spool && is_folder(spool) ? spool : raw;
    *status = (struct control_status){.has_ended = !has_writers(streams)};
    SCOPED_FREE char *path = path_join(streams, RUN_STREAM_NAME);
    return status->has_ended ? NULL : use_control(folder, path, wanted, status);
}
