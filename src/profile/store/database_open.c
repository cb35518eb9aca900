#include "profile/store/database.h"

#include "profile/store/schema.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>

// The file stays open, so the finer levels come from the same one even after it is replaced.
struct open_database {
    struct data_source source;
    int fd;
    sqlite3 *connection;
    struct table_reader reader;
    pthread_mutex_t lock; // tracks may be read in parallel
};

static struct error *error_in_table(const struct open_database *database, const char *table) {
    SCOPED_FREE char *what = string_format("its %s are not as written", table);
    return error_damaged(database->source.name, what);
}

static struct error *read_block(struct data_source *source, int64_t id, struct text *compressed) {
    struct open_database *database = (struct open_database *)source;
    pthread_mutex_lock(&database->lock);
    bool sound = table_read_block(&database->reader, id, compressed);
    pthread_mutex_unlock(&database->lock);
    return sound ? NULL : error_in_table(database, "samples");
}

static struct error *read_spans(struct data_source *source, struct profile *profile) {
    struct open_database *database = (struct open_database *)source;
    pthread_mutex_lock(&database->lock);
    bool sound = table_read(&database->reader, &span_table, profile->data);
    pthread_mutex_unlock(&database->lock);
    return sound ? NULL : error_in_table(database, "spans");
}

static void close_database(struct data_source *source) {
    struct open_database *database = (struct open_database *)source;
    table_reader_deinit(&database->reader);
    sqlite3_close(database->connection);
    close(database->fd);
    free((char *)source->name);
    free(database);
}

bool database_is_ours(const void *start, size_t size) {
    return sqlite_header_field(start, size, HEADER_APPLICATION_ID) == DATABASE_APPLICATION_ID &&
           memcmp(start, SQLITE_MAGIC, sizeof SQLITE_MAGIC) == 0;
}

static struct error *check_header(int fd, const char *name, int *version,
                                  enum database_fault *fault) {
    uint8_t header[HEADER_BYTES];
    ssize_t size = pread(fd, header, sizeof header, 0);
    if (size < 0) {
        *fault = DATABASE_UNREADABLE;
        return error_create("cannot read %s (%s): name a profile.db", name, strerror(errno));
    }
    if (size < HEADER_BYTES)
        return error_damaged(name, "it is cut short");
    if (memcmp(header, SQLITE_MAGIC, sizeof SQLITE_MAGIC) != 0)
        return error_damaged(name, "it does not start as a database");
    if (!database_is_ours(header, size)) {
        *fault = DATABASE_FOREIGN;
        return error_create("%s is another program's database: name one that auger wrote", name);
    }
    *version = (int)sqlite_header_field(header, size, HEADER_USER_VERSION);
    if (*version > DATABASE_SCHEMA_VERSION) {
        *fault = DATABASE_TOO_NEW;
        return error_create("%s was written by a newer auger (schema version %d; this one reads up "
                            "to %d): upgrade auger",
                            name, *version, DATABASE_SCHEMA_VERSION);
    }
    if (sqlite_is_cut_short(fd))
        return error_damaged(name, "it is cut short");
    if (*version < 1)
        return error_damaged(name, "it has no schema version");
    return NULL;
}

static struct error *read_tables(struct open_database *database, const struct stored_table *tables,
                                 void *holder) {
    for (; tables->name; tables++)
        if (!table_read(&database->reader, tables, holder))
            return error_in_table(database, tables->name);
    return NULL;
}

// What the bounds of single columns cannot say.
static bool is_consistent(const struct profile *profile, const struct measurements *rows) {
    size_t metric_count = profile->metrics.count;
    if (!profile->nodes.count || !profile->regions.count || !profile->expressions.count ||
        metric_count > MAX_METRICS || rows->run.count != 1 ||
        rows->run.items->default_metric >= MAX(metric_count, 1) ||
        rows->track_blocks.count != profile->tracks.count)
        return false;
    vector_for_each (metric, &profile->metrics)
        if (metric_count < MAX_METRICS && metric->parts >> metric_count)
            return false;
    vector_for_each (expression, &profile->expressions)
        if (expression->operand_count > MAX_OPERANDS ||
            (size_t)expression->first_operand + expression->operand_count > profile->operands.count)
            return false;
    vector_for_each (blocks, &rows->track_blocks)
        if (!block_range_is_sane(blocks->sums) || !block_range_is_sane(blocks->samples))
            return false;
    return true;
}

static struct series stored_series(struct block_range range) {
    return (struct series){.first_stored = range.first, .stored_count = range.count};
}

static void adopt_measurements(struct profile *profile, const struct measurements *rows) {
    struct profile_data *data = profile->data;
    const struct run_row *run = rows->run.items;
    profile->default_metric = run->default_metric;
    profile->start_realtime_ns = run->start_realtime_ns;
    profile->has_stacks = run->has_stacks;
    data->end_ns = run->end_ns;
    data->has_untimed_sums = run->has_untimed_sums;
    data->has_events = run->has_events;
    data->spans_are_unread = true;
    vector_for_each (sum, &rows->node_sums)
        *amount_map_at(&data->node_sums[sum->metric], sum->node) = sum->amount;
    vector_reserve(&data->tracks, rows->track_blocks.count);
    vector_for_each (blocks, &rows->track_blocks)
        vector_push(&data->tracks, (struct track_data){.sums = stored_series(blocks->sums),
                                                       .samples = stored_series(blocks->samples),
                                                       .shift_ns = blocks->shift_ns,
                                                       .is_finished = true});
}

// A column or table that a file's version lacks reads as zero or empty (see added_in_version).
// Where that is not its right value, migrations[N] mends a profile of version N into one of N + 1.
static void (*const migrations[DATABASE_SCHEMA_VERSION])(struct profile *profile) = {NULL};

static struct error *read_profile(struct open_database *database, int version,
                                  struct profile *profile) {
    database->connection = sqlite_open_descriptor(database->fd, false);
    if (!database->connection ||
        !table_reader_init(&database->reader, database->connection, version))
        return error_in_table(database, "tables");
    if (!table_read_strings(&database->reader, &profile->strings))
        return error_in_table(database, "names");
    SCOPED(measurements_deinit) struct measurements measurements = {0};
    TRY(read_tables(database, profile_tables, profile));
    TRY(read_tables(database, measurement_tables, &measurements));
    if (!is_consistent(profile, &measurements))
        return error_damaged(database->source.name, "its tables contradict each other");
    adopt_measurements(profile, &measurements);
    vector_for_each (metric, &profile->metrics)
        metric_classify(&profile->strings, metric);
    for (; version < DATABASE_SCHEMA_VERSION; version++)
        if (migrations[version])
            migrations[version](profile);
    return NULL;
}

struct error *database_open_descriptor(int fd, const char *name, enum database_fault *fault,
                                       struct profile **profile) {
    enum database_fault ignored;
    fault = fault ? fault : &ignored;
    struct open_database *database = NEW(struct open_database);
    *database = (struct open_database){
        .source = {string_copy(name), read_block, read_spans, close_database},
        .fd = fd,
        .lock = PTHREAD_MUTEX_INITIALIZER,
    };
    SCOPED_PROFILE *opened = profile_create();
    opened->data->source = &database->source;
    int version = 0;
    *fault = DATABASE_DAMAGED;
    TRY(check_header(fd, name, &version, fault));
    TRY(read_profile(database, version, opened));
    *fault = DATABASE_SOUND;
    *profile = TAKE(opened);
    return NULL;
}

struct error *database_open(const char *path, enum database_fault *fault,
                            struct profile **profile) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd >= 0)
        return database_open_descriptor(fd, path, fault, profile);
    if (fault)
        *fault = DATABASE_UNREADABLE;
    return error_create("cannot open %s (%s): check its name and permissions", path,
                        strerror(errno));
}
