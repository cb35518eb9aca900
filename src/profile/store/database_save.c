#include "profile/store/database.h"

#include "base/draft_file.h"
#include "base/parallel.h"
#include "base/progress.h"
#include "profile/model/folding.h"
#include "profile/store/schema.h"
#include "profile/store/sql_views.h"

#include <errno.h>
#include <sys/stat.h>

static struct error *error_unwritable(const char *path, const char *reason) {
    return error_create("cannot write %s (%s): check the folder's permissions and free space", path,
                        reason);
}

enum { SMALL_PAGE_BYTES = 4096, LARGE_PAGE_BYTES = 8192 };

struct database_draft {
    char *path;
    struct draft_file file;
    struct table_writer writer;
    struct profile *profile;
    struct measurements measurements;
    struct totals totals;
    struct error *totals_error;
};

void database_draft_destroy(struct database_draft *draft) {
    if (!draft)
        return;
    error_destroy(draft->totals_error);
    totals_deinit(&draft->totals);
    measurements_deinit(&draft->measurements);
    table_writer_deinit(&draft->writer);
    sqlite3_close(draft->writer.database);
    draft_file_deinit(&draft->file);
    free(draft->path);
    free(draft);
}

static struct error *error_unless(bool written, const struct database_draft *draft) {
    return written ? NULL : error_unwritable(draft->path, sqlite_reason(draft->writer.database));
}

static struct error *write_series(struct database_draft *draft, const struct series *series,
                                  struct block_range *range) {
    SCOPED_TEXT compressed = {0};
    *range = (struct block_range){draft->writer.block_count, (int64_t)series_block_count(series)};
    for (int64_t i = 0; i < range->count; i++) {
        TRY(data_read_block(draft->profile->data, series, i, &compressed));
        TRY(error_unless(table_write_block(&draft->writer, compressed.bytes, compressed.length),
                         draft));
    }
    return NULL;
}

// All sums stand before all samples, so that reading one level is one pass through the file.
static struct error *write_track_blocks(struct database_draft *draft) {
    const struct track_data *tracks = draft->profile->data->tracks.items;
    size_t count = draft->profile->tracks.count;
    vector_resize(&draft->measurements.track_blocks, count);
    struct track_blocks_row *rows = draft->measurements.track_blocks.items;
    for (size_t i = 0; i < count; i++)
        TRY(write_series(draft, &tracks[i].sums, &rows[i].sums));
    for (size_t i = 0; i < count; i++) {
        progress_step("writing the database", i, count);
        rows[i].shift_ns = tracks[i].shift_ns;
        TRY(write_series(draft, &tracks[i].samples, &rows[i].samples));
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

static bool create_tables(struct table_writer *writer, const struct stored_table *tables) {
    for (; tables->name; tables++)
        if (!table_create(writer, tables))
            return false;
    return true;
}

static struct error *create_draft(const char *path, int page_bytes, struct database_draft **made) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return error_create("cannot write a database to %s, which is not a plain file: name a file",
                            path);
    SCOPED_DATABASE_DRAFT *draft = NEW(struct database_draft);
    *draft = (struct database_draft){string_copy(path), {.fd = -1}};
    if (!draft_file_open(&draft->file, path))
        return error_unwritable(path, strerror(errno));
    struct table_writer *writer = &draft->writer;
    writer->database = sqlite_open_descriptor(draft->file.fd, true);
    if (!writer->database)
        return error_unwritable(path, "SQLite cannot start");
    SCOPED_FREE char *start = string_format(
        "PRAGMA page_size = %d; BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d",
        page_bytes, DATABASE_APPLICATION_ID, DATABASE_SCHEMA_VERSION);
    TRY(error_unless(sqlite3_exec(writer->database, start, NULL, NULL, NULL) == SQLITE_OK &&
                         table_writer_init(writer, writer->database) &&
                         create_tables(writer, profile_tables) &&
                         create_tables(writer, measurement_tables) &&
                         table_create(writer, &span_table) && sql_views_create(writer),
                     draft));
    *made = TAKE(draft);
    return NULL;
}

struct error *database_draft_create(const char *path, struct database_draft **draft) {
    return create_draft(path, SMALL_PAGE_BYTES, draft);
}

static void add_up(void *context) {
    struct database_draft *draft = context;
    draft->totals_error = totals_compute(draft->profile, &draft->totals);
}

static bool write_names_while_adding_up(struct database_draft *draft) {
    struct profile *profile = draft->profile;
    if (profile->has_stacks) // the one name that the totals would add
        folding_interpreter_frame(profile);
    struct side_job adding_up;
    side_job_start(&adding_up, add_up, draft);
    collect_measurements(profile, &draft->measurements);
    bool is_written = table_write_strings(&draft->writer, &profile->strings) &&
                      write_tables(&draft->writer, profile_tables, profile);
    side_job_wait(&adding_up);
    return is_written;
}

struct error *database_draft_finish(struct database_draft *draft, struct profile *profile) {
    struct table_writer *writer = &draft->writer;
    writer->profile = draft->profile = profile;
    const struct span *spans;
    size_t span_count;
    TRY(profile_read_spans(profile, &spans, &span_count));
    TRY(error_unless(write_names_while_adding_up(draft), draft));
    TRY(TAKE(draft->totals_error));
    TRY(write_track_blocks(draft));
    TRY(error_unless(write_tables(writer, measurement_tables, &draft->measurements) &&
                         table_write(writer, &span_table, profile->data) &&
                         sql_views_fill(writer, &draft->totals) &&
                         sqlite3_exec(writer->database, "COMMIT", NULL, NULL, NULL) == SQLITE_OK,
                     draft));
    return draft_file_publish(&draft->file, draft->path)
               ? NULL
               : error_unwritable(draft->path, strerror(errno));
}

// Each of the twenty tables takes a page at least, which matters only in a small file.
static int page_bytes_for(const struct profile *profile) {
    const struct profile_data *data = profile->data;
    size_t rows = profile->functions.count + profile->tracks.count + data->spans.count +
                  data->packed_span_count;
    return rows < 20000 && data->store.memory_bytes + data->store.spill_bytes < 1 << 20
               ? SMALL_PAGE_BYTES
               : LARGE_PAGE_BYTES;
}

struct error *database_save(struct profile *profile, const char *path) {
    SCOPED_DATABASE_DRAFT *draft = NULL;
    TRY(create_draft(path, page_bytes_for(profile), &draft));
    return database_draft_finish(draft, profile);
}
