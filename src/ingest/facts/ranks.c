// Which rank each process is, from what its launcher told it.
#include "ingest/steps.h"

#include "base/launcher.h"
#include "base/rank_list.h"
#include "base/wildcards.h"
#include "profile/model/facts.h"
#include "profile/model/notes.h"
#include "stream/properties.h"

static const char *read_variable(const char *name, void *stream) {
    SCOPED_FREE char *key = string_format(PROPERTY_VARIABLE_PREFIX "%s", name);
    return stream_property(stream, key);
}

// When auger stands around the launcher, only the launcher's own children are sampled.
static void note_unseen_ranks(struct ingest *ingest, size_t seen_count, int32_t rank_count) {
    const char *command = stream_property(&ingest->run, PROPERTY_COMMAND);
    SCOPED_FREE char *program = string_copy_bytes(command ?: "", strcspn(command ?: "", " "));
    if (seen_count < (size_t)rank_count)
        profile_add_note(ingest->profile, NOTE_RANK_MISSING,
                         "only %zu of the job's %d ranks ran on this host for long enough to be "
                         "sampled: for all hosts, write `mpirun auger record -o DIR -- PROGRAM`",
                         seen_count, rank_count);
    else if (!seen_count && string_equals(path_base_name(program), "srun"))
        profile_add_note(ingest->profile, NOTE_RANK_MISSING,
                         "Slurm's daemon starts the ranks, so only srun itself was sampled: write "
                         "`srun auger record -o DIR -- PROGRAM`");
}

static void describe_snapshot(struct ingest *ingest, size_t seen_count, int32_t rank_count) {
    profile_set_fact_number(ingest->profile, FACT_IS_SNAPSHOT, 1);
    if (rank_count)
        profile_set_fact_number(ingest->profile, FACT_RANK_COUNT, rank_count);
    vector_for_each (process, &ingest->profile->processes) {
        const char *name = profile_string(ingest->profile, process->name);
        if (!seen_count && !stream_property(&ingest->run, PROPERTY_IGNORES_CHILDREN) &&
            name_matches(name, NAMES("srun", "mpirun*", "mpiexec*")))
            profile_add_note(ingest->profile, NOTE_RANK_MISSING,
                             "no rank is shown: those of this %s run on other hosts, or under a "
                             "scheduler's daemon. `auger help stacks` says how to reach them",
                             name);
    }
}

void ingest_add_ranks(struct ingest *ingest) {
    double number = stream_number(&ingest->run, PROPERTY_RANK);
    int32_t own_rank = number >= 0 && number < INT32_MAX ? (int32_t)number : NO_RANK;
    int32_t rank_count = 0;
    SCOPED_LIST(rank_list) seen = {0};
    vector_for_each (stream, &ingest->streams) {
        struct launch launch = launch_from_variables(read_variable, stream);
        ingest->profile->processes.items[stream->process].rank =
            launch.launcher ? launch.rank : own_rank;
        if (launch.launcher)
            rank_list_add(&seen, launch.rank);
        rank_count = MAX(rank_count, launch.rank_count);
    }
    rank_list_normalize(&seen);
    if (stream_property(&ingest->run, PROPERTY_IS_SNAPSHOT))
        describe_snapshot(ingest, rank_list_size(&seen), rank_count);
    if (own_rank == NO_RANK && ingest->run.path && !ingest->run.is_cut &&
        stream_property(&ingest->run, PROPERTY_COMMAND_PID))
        note_unseen_ranks(ingest, rank_list_size(&seen), rank_count);
}
