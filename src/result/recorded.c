#include "result/recorded.h"

#include "base/progress.h"
#include "ingest/ingest.h"
#include "profile/model/notes.h"
#include "profile/model/samples.h"
#include "profile/store/database.h"
#include "record/output/spool.h"
#include "stream/folder.h"

enum freshness {
    DATABASE_IS_FRESH,
    DATABASE_IS_STALE,
    DATABASE_HAS_MORE, // than raw/, which has lost something since
};

bool result_has_raw_data(const char *folder) {
    SCOPED_FREE char *raw = path_join(folder, RAW_FOLDER_NAME);
    SCOPED_STRING_LIST names = stream_folder_list(raw);
    return names.count > 0;
}

char *result_database_path(const char *folder) {
    return path_join(folder, DATABASE_FILE_NAME);
}

static enum freshness compare_with_streams(struct profile *profile, const char *raw_folder,
                                           const char **shrunk_name) {
    SCOPED_STRING_LIST names = stream_folder_list(raw_folder);
    bool is_same = names.count == profile->inputs.count;
    vector_for_each (then, &profile->inputs) {
        *shrunk_name = profile_string(profile, then->name);
        SCOPED_FREE char *path = path_join(raw_folder, path_base_name(*shrunk_name));
        SCOPED_STREAM_READER reader;
        if (stream_reader_open(&reader, path) == STREAM_TOO_NEW)
            return DATABASE_IS_STALE;
        struct input now = stream_as_input(profile, *shrunk_name, &reader);
        if (now.length_bytes < then->length_bytes)
            return DATABASE_HAS_MORE;
        is_same &= now.length_bytes == then->length_bytes && now.fingerprint == then->fingerprint;
    }
    return is_same ? DATABASE_IS_FRESH : DATABASE_IS_STALE;
}

static bool can_be_used(struct profile *stored, const char *raw_folder,
                        const struct result_options *options) {
    if (!stored || !may_reuse_database(options))
        return false;
    const char *shrunk_name;
    enum freshness freshness = compare_with_streams(stored, raw_folder, &shrunk_name);
    if (freshness == DATABASE_HAS_MORE)
        profile_add_note(stored, NOTE_STREAM_DAMAGED,
                         "raw/%s has been cut short or removed, so the profile is shown as it was "
                         "parsed before: keep " DATABASE_FILE_NAME,
                         shrunk_name);
    return freshness != DATABASE_IS_STALE;
}

void result_keep_database(const char *folder, const struct result_options *options,
                          struct profile *profile) {
    if (options->writes_nothing || access(folder, W_OK) != 0)
        return;
    progress_step("writing the database", 0, 0);
    SCOPED_FREE char *database = result_database_path(folder);
    SCOPED_ERROR struct error *error = database_save(profile, database);
    if (error)
        profile_add_note(profile, NOTE_DATABASE_UNSAVED, "%s", error->message);
}

struct error *recorded_result_open(const char *folder, const struct result_options *options,
                                   struct profile **profile) {
    SCOPED_FREE char *raw_folder = path_join(folder, RAW_FOLDER_NAME);
    SCOPED_FREE char *database = result_database_path(folder);
    SCOPED_PROFILE *stored = NULL;
    enum database_fault fault = DATABASE_SOUND;
    SCOPED_ERROR struct error *error = database_open(database, &fault, &stored);
    if (fault == DATABASE_TOO_NEW)
        return TAKE(error);
    SCOPED_FREE char *live_folder = spool_collect(folder);
    struct ingest_options ingest = options->ingest;
    ingest.live_folder = live_folder;
    if (!live_folder && can_be_used(stored, raw_folder, options)) {
        *profile = TAKE(stored);
        return NULL;
    }
    TRY(ingest_streams(raw_folder, &ingest, stored, profile));
    result_keep_database(folder, options, *profile);
    if (fault == DATABASE_DAMAGED || fault == DATABASE_FOREIGN)
        profile_add_note(*profile, NOTE_DATABASE_REBUILT,
                         "%s was damaged, and has been made again from raw/: nothing is lost",
                         database);
    return NULL;
}
