#include "base/file.h"
#include "base/progress.h"
#include "cli/files/scratch_folder.h"
#include "cli/options/reading.h"
#include "profile/model/facts.h"
#include "profile/store/database.h"
#include "record/attach.h"
#include "record/remote/job_processes.h"
#include "report/text/thread_stacks.h"
#include "result/new_result.h"
#include "symbols/debuginfod.h"

#include <errno.h>
#include <sys/stat.h>
#include <sys/utsname.h>

static const struct command_option options[] = {
    {"job", 0, "ID", "take the ranks that this job of Slurm, PBS, LSF or Flux has on this host"},
    {"output", 'o', "DIR", "print nothing, and keep the stacks in DIR/HOST.db"},
    {"all", 0, NULL, "of a job of ranks, show every thread whole, and the launchers too"},
    {"no-follow-child", 0, NULL, "leave out the processes that it started"},
    {"all-frames", 0, NULL, "show the Python interpreter's own functions too"},
    {"debug-dir", 0, "DIR", "look here too for separate debug files", .repeatable = true},
    {0},
};

static bool is_number(const char *word) {
    return *word && !word[strspn(word, "0123456789")];
}

static struct error *list_processes(const struct invocation *call, pid_list *pids) {
    vector_for_each (word, &call->operands) {
        long pid = is_number(*word) ? strtol(*word, NULL, 10) : 0;
        if (pid <= 0 || pid > INT32_MAX)
            return error_usage("'%s' is not the number of a process: find that with `ps` or `top`, "
                               "or use `auger export folded` for a recording's stacks",
                               *word);
        vector_push(pids, (pid_t)pid);
    }
    const char *job = option_value(call, "job");
    if (!job && !pids->count)
        return error_usage("stacks needs a PID, or --job ID: for example, auger stacks 4711");
    if (job)
        find_ranks_of_job(job, pids);
    if (!pids->count)
        return error_create("no rank of job %s runs on this host: start auger on the job's own, "
                            "as `auger help stacks` shows",
                            job);
    return NULL;
}

// The stacks take the way of any recording, through streams, to get their names.
static struct error *take_profile(const struct invocation *call, struct profile **profile) {
    SCOPED_PID_LIST pids = {0};
    TRY(list_processes(call, &pids));
    SCOPED_SCRATCH_FOLDER *folder = NULL;
    TRY(make_scratch_folder(&folder));
    struct record_options how = {.output = folder,
                                 .samples_waits = true,
                                 .omits_source = true,
                                 .ignores_children = option_given(call, "no-follow-child")};
    SCOPED(recording_deinit) struct recording recording = {0};
    TRY(record_snapshot(&how, &pids, &recording));
    TRY(open_recording(call, &recording, profile));
    if (option_given(call, "output") || !debuginfod_is_configured())
        return NULL;
    profile_destroy(TAKE(*profile));
    progress_begin();
    struct error *error = open_profile(call, recording.folder, profile);
    progress_end();
    return error;
}

// All hosts do this at once, each to a file of its own.
static struct error *keep_profile(const struct invocation *call, const char *folder) {
    TRY(check_result_name(folder));
    struct utsname system = {0};
    uname(&system);
    SCOPED_FREE char *path = string_format("%s/%s.db", folder, system.nodename);
    if (access(path, F_OK) == 0)
        return error_create("%s exists already: give -o a new folder, and run auger once on each "
                            "host",
                            path);
    SCOPED_PROFILE *profile = NULL;
    TRY(take_profile(call, &profile));
    if (mkdir(folder, 0777) != 0 && errno != EEXIST)
        return error_create("cannot make %s (%s): name another folder with -o", folder,
                            strerror(errno));
    return database_save(profile, path);
}

static int is_database(const struct dirent *entry) {
    return string_ends_with(entry->d_name, ".db");
}

// One host's damaged file must not hide the other hosts.
static struct error *merge_hosts(const char *folder, struct profile **profile) {
    SCOPED_FREE struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_database, versionsort), added_count = 0;
    SCOPED_MERGER *merger = merger_create(NULL);
    SCOPED_ERROR struct error *failure = NULL;
    for (int i = 0; i < count; i++) {
        SCOPED_FREE char *path = path_join(folder, entries[i]->d_name);
        free(entries[i]);
        SCOPED_PROFILE *host = NULL;
        enum database_fault fault;
        SCOPED_ERROR struct error *error =
            database_open(path, &fault, &host) ?: merger_check(merger, host, path);
        if (error) {
            print_warning("%s", error->message);
        } else if (!failure && profile_fact_number(host, FACT_IS_SNAPSHOT) == 1) {
            failure = merger_add(merger, host, path, NO_RANK);
            added_count++;
        }
    }
    TRY(TAKE(failure));
    if (!added_count)
        return error_usage("'%s' is not the number of a process, nor a folder that `stacks -o` "
                           "filled: use `auger export folded` for a recording's stacks",
                           folder);
    return merger_finish(merger, profile);
}

static struct error *run(struct invocation *call) {
    if (option_given(call, "output"))
        return keep_profile(call, option_value(call, "output"));
    const char *sole = call->operands.count == 1 ? operand_at(call, 0) : "";
    SCOPED_PROFILE *profile = NULL;
    TRY(!is_number(sole) && is_folder(sole) ? merge_hosts(sole, &profile)
                                            : take_profile(call, &profile));
    print_profile_notes(profile);
    struct filters filters = {.all_frames = option_given(call, "all-frames")};
    SCOPED_SELECTION *selection = NULL;
    TRY(selection_create(profile, &filters, &selection));
    struct output out = output_for(call);
    return print_thread_stacks(&out, selection, option_given(call, "all"));
}

const struct command stacks_command = {
    .name = "stacks",
    .summary = "show where a running process, or each rank of a job, is now",
    .operands = "PID... | DIR",
    .description = "Prints the stack of each thread of the processes and of their children, Python "
                   "and native frames together, innermost first, and what the thread waits for. "
                   "Threads that are in the same place are shown once. A sleeping thread is not "
                   "woken; a running one is stopped for some microseconds.\n"
                   "Given a launcher such as mpirun, or its ranks, it says which ranks are where, "
                   "the odd ones first. It reads one host. For more, run it on each with -o DIR, "
                   "and then give it DIR.",
    .max_operands = ANY_COUNT,
    .examples =
        {{"auger stacks 4711", "where is my job stuck?"},
         {"auger stacks $(pgrep -u $USER -x mpirun)", "which rank do the others wait for?"},
         {"srun --jobid 42 --overlap --nodes 16 --ntasks-per-node 1 auger stacks --job 42 -o hung",
          "read all 16 hosts of Slurm's job 42"},
         {"auger stacks hung", "then show them together"}},
    .option_groups = {{"Options", options}, OUTPUT_GROUP},
    .run = run,
};
