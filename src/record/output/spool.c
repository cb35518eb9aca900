#include "record/output/spool.h"

#include "base/file.h"
#include "base/safe/clock.h"
#include "record/output/result_folder.h"
#include "stream/folder.h"
#include "stream/properties.h"
#include "stream/reader.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

enum {
    COPY_STEP_BYTES = 256 * 1024,
    NETWORK_REST_FACTOR = 20,
    LOCAL_REST_FACTOR = 200,
    // A result on a local disk has no need of a temporary folder that might fill.
    LEAST_FREE_BYTES = 1 << 30,
    // Finished streams stay up to this much, in case the program removes their copies.
    MOST_KEPT_BYTES = 256 << 20,
};
#define COPY_INTERVAL_NS (3 * NS_PER_SECOND)
#define SPOOL_PREFIX "auger-streams-"

static bool is_in_working_folder(const char *absolute_path) {
    SCOPED_FREE char *folder = getcwd(NULL, 0);
    size_t length = folder && folder[1] ? strlen(folder) : 0;
    return folder && strncmp(absolute_path, folder, length) == 0 &&
           (absolute_path[length] == '/' || !absolute_path[length]);
}

static bool has_room(const char *folder) {
    struct statvfs disk;
    return statvfs(folder, &disk) == 0 && disk.f_bavail * disk.f_frsize >= LEAST_FREE_BYTES;
}

static char *make_temporary_folder(bool is_choosy) {
    const char *parents[] = {getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"};
    for (size_t i = 0; i < ARRAY_COUNT(parents); i++) {
        SCOPED_FREE char *parent = parents[i] ? realpath(parents[i], NULL) : NULL;
        if (!parent || !is_on_local_disk(parent) ||
            (is_choosy && (is_in_working_folder(parent) || !has_room(parent))))
            continue;
        SCOPED_FREE char *folder = path_join(parent, SPOOL_PREFIX "XXXXXX");
        if (mkdtemp(folder))
            return TAKE(folder);
    }
    return NULL;
}

struct error *spool_open(const char *result_folder, bool shares_working_folder,
                         struct spool *spool) {
    SCOPED_FREE char *raw = path_join(result_folder, RAW_FOLDER_NAME);
    *spool = (struct spool){.result_folder = string_copy(result_folder),
                            .raw_folder = realpath(raw, NULL),
                            .is_result_local =
                                is_on_local_disk(raw) && !getenv("AUGER_ASSUME_NETWORK_FOLDER")};
    if (!spool->raw_folder)
        return error_create("cannot find the full path of %s (%s): give -o another folder", raw,
                            strerror(errno));
    if (!spool->is_result_local)
        spool->stream_folder = make_temporary_folder(false);
    else if (shares_working_folder && is_in_working_folder(spool->raw_folder))
        spool->stream_folder = make_temporary_folder(true);
    if (!spool->stream_folder)
        spool->stream_folder = string_copy(spool->raw_folder);
    return NULL;
}

bool spool_is_apart(const struct spool *spool) {
    return spool->stream_folder && !string_equals(spool->stream_folder, spool->raw_folder);
}

void spool_deinit(struct spool *spool) {
    if (spool_is_apart(spool))
        rmdir(spool->stream_folder);
    free(spool->result_folder);
    free(spool->raw_folder);
    free(spool->stream_folder);
}

// Streams change in the middle too, so each piece is compared; reading comes from the page cache.
static bool copy_range(int from, int to, uint64_t start, uint64_t end) {
    SCOPED_FREE char *new = NEW_ARRAY(char, 2 * COPY_STEP_BYTES);
    char *old = new + COPY_STEP_BYTES;
    for (uint64_t at = start; at < end; at += COPY_STEP_BYTES) {
        ssize_t size = pread(from, new, MIN(end - at, COPY_STEP_BYTES), (off_t)at);
        if (size <= 0)
            return false;
        bool is_same = pread(to, old, size, (off_t)at) == size && memcmp(old, new, size) == 0;
        if (!is_same && (lseek(to, (off_t)at, SEEK_SET) < 0 || !write_fully(to, new, size)))
            return false;
    }
    return true;
}

// The header goes last, so that a reader never finds it promising more than is there.
static bool copy_stream(const struct stream_reader *stream, const char *path) {
    int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    bool copied = fd >= 0 && copy_range(stream->fd, fd, sizeof stream->header, stream->end) &&
                  pwrite(fd, &stream->header, sizeof stream->header, 0) == sizeof stream->header;
    return fd >= 0 && close(fd) == 0 && copied;
}

static bool is_copied_whole(const struct stream_reader *stream, const char *path) {
    SCOPED_STREAM_READER copy;
    return stream_reader_open(&copy, path) == STREAM_OPENED && copy.end == stream->end &&
           memcmp(&copy.header, &stream->header, sizeof copy.header) == 0;
}

// One pass over the streams.
struct stream_copy {
    const struct spool *spool;
    bool is_last;
    uint64_t kept_bytes;
    bool has_live_stream;
};

// A live stream stays on a local disk, where a later reader can collect it. So does the run's
// stream with it, which holds the control.
static bool settle_stream(struct stream_copy *transfer, const char *name) {
    const struct spool *spool = transfer->spool;
    SCOPED_FREE char *path = path_join(spool->stream_folder, name);
    SCOPED_FREE char *copy = string_format("%s/" RAW_FOLDER_NAME "/%s", spool->result_folder, name);
    SCOPED_STREAM_READER stream;
    enum stream_status status = stream_reader_open(&stream, path);
    if (status == STREAM_NO_HEADER && transfer->is_last && spool_is_apart(spool))
        unlink(path); // its process died while making it
    if (status != STREAM_OPENED)
        return status != STREAM_UNREADABLE || errno == ENOENT || !spool_is_apart(spool);
    bool is_run = string_equals(name, RUN_STREAM_NAME), is_finished = !stream.has_writer;
    // Where locks fail, the end is noted a moment before the process is over.
    if (stream.has_spare_room && is_finished &&
        (stream.is_unlocked || is_run || kill(stream.header.pid, 0) != 0))
        stream.has_spare_room = truncate(path, (off_t)stream.end) != 0;
    if (!spool_is_apart(spool))
        return true;
    transfer->has_live_stream |= !is_finished;
    bool must_stay = spool->is_result_local && (is_run ? transfer->has_live_stream : !is_finished);
    bool leaves = transfer->is_last
                      ? !must_stay
                      : is_finished && !is_run && transfer->kept_bytes > MOST_KEPT_BYTES;
    transfer->kept_bytes += is_finished && !leaves ? stream.end : 0;
    if (leaves && is_finished && !stream.has_spare_room && rename(path, copy) == 0)
        return true;
    // Entries change in place, so the last copy compares everything.
    bool is_current = !leaves && is_finished && is_copied_whole(&stream, copy);
    if (!is_current && !copy_stream(&stream, copy))
        return false;
    if (leaves)
        unlink(path);
    return true;
}

// 0 if there is none.
static int64_t run_identity(const char *folder, const char *name) {
    SCOPED_FREE char *path = path_join(folder, name);
    SCOPED_STREAM_READER run;
    return stream_reader_open(&run, path) == STREAM_OPENED ? run.header.start_realtime_ns : 0;
}

static int64_t copied_identity(const struct spool *spool) {
    return run_identity(spool->result_folder, RAW_FOLDER_NAME "/" RUN_STREAM_NAME);
}

// Returns the error number of a failure, or 0. The run's stream is listed last.
static int settle_all(const struct spool *spool, bool is_last) {
    SCOPED_FD int turn = open(spool->stream_folder, O_RDONLY | O_CLOEXEC);
    if (spool_is_apart(spool))
        flock(turn, LOCK_EX);
    int64_t identity = copied_identity(spool),
            own = run_identity(spool->stream_folder, RUN_STREAM_NAME);
    if (identity && own && identity != own) // it was removed, and another run took the name
        return EEXIST;
    int failure = 0;
    struct stream_copy transfer = {spool, is_last};
    SCOPED_STRING_LIST names = stream_folder_list(spool->stream_folder);
    vector_for_each (name, &names) {
        if (settle_stream(&transfer, *name))
            continue;
        failure = errno ? errno : EIO;
        transfer.has_live_stream = true; // so that a reader can try again
    }
    return failure;
}

void spool_poll(struct spool *spool) {
    int64_t start_ns = monotonic_ns();
    if (!spool_is_apart(spool) || start_ns < spool->next_copy_ns)
        return;
    settle_all(spool, false);
    int64_t factor = spool->is_result_local ? LOCAL_REST_FACTOR : NETWORK_REST_FACTOR;
    int64_t rest_ns = MIN(factor * (monotonic_ns() - start_ns), 20 * COPY_INTERVAL_NS);
    spool->next_copy_ns = monotonic_ns() + MAX(rest_ns, COPY_INTERVAL_NS);
}

struct error *spool_finish(struct spool *spool) {
    SCOPED_FREE char *raw = path_join(spool->result_folder, RAW_FOLDER_NAME);
    bool was_removed = !is_folder(raw);
    if (!spool_is_apart(spool) && !copied_identity(spool))
        return error_create("%s was removed while the program ran, and its samples with it: give "
                            "-o a folder that the program leaves alone",
                            spool->result_folder);
    if (was_removed)
        result_folder_restore(spool->result_folder);
    int failure = settle_all(spool, true);
    if (failure)
        return error_create("cannot copy the samples to %s (%s): make room, then copy them from %s",
                            spool->raw_folder, strerror(failure), spool->stream_folder);
    if (was_removed)
        print_warning("%s was removed while the program ran, and has been written again",
                      spool->result_folder);
    return NULL;
}

static bool is_own_spool(const char *folder) {
    struct stat status;
    return string_starts_with(path_base_name(folder), SPOOL_PREFIX) &&
           lstat(folder, &status) == 0 && S_ISDIR(status.st_mode) && status.st_uid == geteuid();
}

char *spool_collect(const char *result_folder) {
    SCOPED_FREE char *raw = path_join(result_folder, RAW_FOLDER_NAME);
    SCOPED_FREE char *copy = path_join(raw, RUN_STREAM_NAME);
    SCOPED_FREE char *folder = stream_file_property(copy, PROPERTY_STREAM_FOLDER);
    struct spool spool = {(char *)result_folder, raw, folder, .is_result_local = true};
    if (!folder || !is_own_spool(folder) ||
        run_identity(folder, RUN_STREAM_NAME) != copied_identity(&spool))
        return NULL;
    SCOPED_FREE char *path = path_join(folder, RUN_STREAM_NAME);
    SCOPED_FREE char *home = stream_file_property(path, PROPERTY_RAW_FOLDER);
    SCOPED_STREAM_READER run;
    // A copy of the result must leave the streams for the original.
    bool is_last = stream_reader_open(&run, path) == STREAM_OPENED && run.is_unlocked && home &&
                   (is_same_file(home, raw) || !is_folder(home));
    settle_all(&spool, is_last);
    return is_last && rmdir(folder) == 0 ? NULL : TAKE(folder);
}
