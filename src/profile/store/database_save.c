#include "profile/store/database.h"

#include "base/progress.h"
#include "profile/store/schema.h"
#include "profile/store/sql_views.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <sys/random.h>
#include <sys/stat.h>

static struct error *error_unwritable(const char *path, const char *reason) {
    return error_create("cannot write %s (%s): check the folder's permissions and free space", path,
                        reason);
}

struct saver {
    struct profile *profile;
    const char *path;
    struct table_writer writer;
    struct measurements measurements;
    struct totals totals;
};

static void saver_deinit(struct saver *saver) {
    table_writer_deinit(&saver->writer);
    measurements_deinit(&saver->measurements);
    totals_deinit(&saver->totals);
}

static struct error *error_unless(bool written, const struct saver *saver) {
    return written ? NULL : error_unwritable(saver->path, sqlite_reason(saver->writer.database));
}

static struct error *write_series(struct saver *saver, const struct series *series,
                                  struct block_range *range) {
    SCOPED_TEXT compressed = {0};
    *range = (struct block_range){saver->writer.block_count, (int64_t)series_block_count(series)};
    for (int64_t i = 0; i < range->count; i++) {
        TRY(data_read_block(saver->profile->data, series, i, &compressed));
        TRY(error_unless(table_write_block(&saver->writer, compressed.bytes, compressed.length),
                         saver));
    }
    return NULL;
}

// All sums stand before all samples, so that reading one level is one pass through the file.
static struct error *write_track_blocks(struct saver *saver) {
    const struct track_data *tracks = saver->profile->data->tracks.items;
    size_t count = saver->profile->tracks.count;
    vector_resize(&saver->measurements.track_blocks, count);
    struct track_blocks_row *rows = saver->measurements.track_blocks.items;
    for (size_t i = 0; i < count; i++)
        TRY(write_series(saver, &tracks[i].sums, &rows[i].sums));
    for (size_t i = 0; i < count; i++) {
        progress_step("writing the database", i, count);
        rows[i].shift_ns = tracks[i].shift_ns;
        TRY(write_series(saver, &tracks[i].samples, &rows[i].samples));
    }
    return NULL;
}

static void collect_measurements(const struct profile *profile, struct measurements *rows) {
    const struct profile_data *data = profile->data;
    vector_push(&rows->run, (struct run_row){.default_metric = profile->default_metric,
                                             .start_realtime_ns = profile->start_realtime_ns,
                                             .end_ns = data->end_ns,
                                             .has_stacks = profile->has_stacks,
                                             .has_untimed_sums = data->has_untimed_sums,
                                             .has_events = data->has_events});
    for (metric_id metric = 0; metric < profile->metrics.count; metric++) {
        for (node_id node = 0; node < data->node_sums[metric].index_plus_one.count; node++) {
            struct amount amount = amount_map_get(&data->node_sums[metric], node);
            if (!amount_is_empty(amount))
                vector_push(&rows->node_sums, (struct node_sum_row){metric, node, amount});
        }
    }
}

static bool write_tables(struct table_writer *writer, const struct stored_table *tables,
                         const void *holder) {
    for (; tables->name; tables++)
        if (!table_write(writer, tables, holder))
            return false;
    return true;
}

// Each of the twenty tables takes a page at least, which matters only in a small file.
static int page_bytes_for(const struct profile *profile) {
    const struct profile_data *data = profile->data;
    size_t rows = profile->functions.count + profile->tracks.count + data->spans.count;
    if (rows >= 20000 || data->store.memory_bytes + data->store.spill_bytes >= 1 << 20)
        return 8192;
    return rows < 1500 ? 1024 : 4096;
}

static struct error *write_database(struct profile *profile, int fd, const char *path) {
    SCOPED_SQLITE *database = sqlite_open_descriptor(fd, true);
    if (!database)
        return error_unwritable(path, "SQLite cannot start");
    SCOPED(saver_deinit)
    struct saver saver = {.profile = profile, .path = path, .writer.database = database};
    const struct span *spans;
    size_t span_count;
    TRY(profile_read_spans(profile, &spans, &span_count));
    TRY(totals_compute(profile, &saver.totals));
    collect_measurements(profile, &saver.measurements);

    SCOPED_FREE char *start = string_format(
        "PRAGMA page_size = %d; BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d",
        page_bytes_for(profile), DATABASE_APPLICATION_ID, DATABASE_SCHEMA_VERSION);
    struct table_writer *writer = &saver.writer;
    TRY(error_unless(sqlite3_exec(database, start, NULL, NULL, NULL) == SQLITE_OK &&
                         table_writer_init(writer, database, profile) &&
                         table_write_strings(writer, &profile->strings) &&
                         write_tables(writer, profile_tables, profile),
                     &saver));
    TRY(write_track_blocks(&saver));
    return error_unless(write_tables(writer, measurement_tables, &saver.measurements) &&
                            table_write(writer, &span_table, profile->data) &&
                            sql_views_write(writer, &saver.totals) &&
                            sqlite3_exec(database, "COMMIT", NULL, NULL, NULL) == SQLITE_OK,
                        &saver);
}

// The new file, until it is whole.
struct draft {
    int fd;
    char *path; // unique among all hosts that share the folder
    bool has_name;
};

static void draft_deinit(struct draft *draft) {
    if (draft->fd >= 0)
        close(draft->fd);
    if (draft->has_name)
        unlink(draft->path);
    free(draft->path);
}

// Where the file system allows it the draft has no name, so that an interruption leaves nothing.
static bool draft_open(struct draft *draft, const char *path) {
    int folder_length = (int)(path_base_name(path) - path);
    uint64_t unique = getpid();
    getrandom(&unique, sizeof unique, GRND_NONBLOCK);
    draft->path = string_format("%.*s.auger-%016" PRIx64 ".tmp", folder_length, path, unique);
    SCOPED_FREE char *folder = string_format("%.*s.", folder_length, path);
    if (access("/proc/self/fd", X_OK) == 0)
        draft->fd = open(folder, O_RDWR | O_TMPFILE | O_CLOEXEC, 0666);
    if (draft->fd < 0) {
        draft->fd = open(draft->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
        draft->has_name = draft->fd >= 0;
    }
    return draft->fd >= 0;
}

static bool draft_publish(struct draft *draft, const char *path) {
    SCOPED_FREE char *link = string_format("/proc/self/fd/%d", draft->fd);
    if (!draft->has_name && linkat(AT_FDCWD, link, AT_FDCWD, draft->path, AT_SYMLINK_FOLLOW) != 0)
        return false;
    draft->has_name = true;
    // NFS reports a full disk only on close.
    if (close(take_fd(&draft->fd)) != 0 || rename(draft->path, path) != 0)
        return false;
    draft->has_name = false;
    return true;
}

struct error *database_save(struct profile *profile, const char *path) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_create("cannot write a database to %s, which is not a plain file: name a file",
                            path);
    SCOPED(draft_deinit) struct draft draft = {.fd = -1};
    if (!draft_open(&draft, path))
        return error_unwritable(path, strerror(errno));
    TRY(write_database(profile, draft.fd, path));
    return draft_publish(&draft, path) ? NULL : error_unwritable(path, strerror(errno));
}
