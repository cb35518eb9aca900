#include "cli/recording/answer.h"

#include "base/parallel.h"
#include "base/progress.h"
#include "cli/options/reading.h"
#include "cli/summary.h"
#include "profile/store/database.h"
#include "result/recorded.h"

// After a short run the files take as long as the summary, so another core writes them.
struct keeper {
    struct recording *recording;
    struct side_job job;
    struct database_draft *draft;
    struct profile *snapshot;
    struct error *error;
};

static void begin_files(void *context) {
    struct keeper *keeper = context;
    SCOPED_FREE char *path = result_database_path(keeper->recording->folder);
    keeper->error = database_draft_create(path, &keeper->draft);
    recording_pack_aside(keeper->recording);
}

static void finish_database(void *context) {
    struct keeper *keeper = context;
    if (keeper->draft)
        keeper->error = database_draft_finish(keeper->draft, keeper->snapshot);
}

static void keeper_deinit(struct keeper *keeper) {
    side_job_wait(&keeper->job);
    if (keeper->error)
        print_warning("%s", keeper->error->message);
    error_destroy(keeper->error);
    database_draft_destroy(keeper->draft);
    profile_destroy(keeper->snapshot);
}

static struct error *report(const struct invocation *call, const struct recording *recording,
                            const struct rank_place *place, struct profile *profile) {
    if (place->is_silent)
        return NULL;
    if (option_given(call, "quiet")) {
        print_profile_notes(profile);
        return NULL;
    }
    if (place->job_folder && string_equals(place->folder, recording->folder))
        return rank_print_summary(call, place, profile, recording->wait_status);
    return print_result_summary(profile, recording->folder, stderr);
}

struct error *answer_recording(const struct invocation *call, struct recording *recording,
                               const struct rank_place *place) {
    bool is_quiet = option_given(call, "quiet") || place->is_silent;
    bool overlaps = recording->binaries && !is_quiet;
    SCOPED_PROFILE *profile = NULL;
    SCOPED(keeper_deinit) struct keeper keeper = {recording};
    if (overlaps)
        side_job_start(&keeper.job, begin_files, &keeper);
    if (!is_quiet)
        progress_begin();
    SCOPED_RESULT_OPTIONS options = result_options_of_recording(call, recording);
    options.writes_nothing |= overlaps;
    struct error *error = recorded_result_open(recording->folder, &options, &profile);
    progress_end();
    side_job_wait(&keeper.job);
    if (overlaps && !error) {
        keeper.snapshot = profile_snapshot(profile);
        side_job_start(&keeper.job, finish_database, &keeper);
    }
    error = error ?: report(call, recording, place, profile);
    recording_pack(recording);
    return error;
}
