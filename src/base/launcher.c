#include "base/launcher.h"

#include "base/memory.h"
#include "base/table.h"
#include "base/text.h"
#include "base/wildcards.h"

#include <ctype.h>
#include <sys/socket.h>

struct variables {
    variable_reader *read;
    void *context;
};

static const char *text_of(const struct variables *variables, const char *name) {
    const char *value = name ? variables->read(name, variables->context) : NULL;
    return value && *value ? value : NULL;
}

// -1 unless it is a whole number that fits.
static int32_t number_of(const struct variables *variables, const char *name) {
    const char *value = text_of(variables, name);
    if (!value || !isdigit((unsigned char)*value))
        return -1;
    char *end;
    long long number = strtoll(value, &end, 10);
    return *end || number >= INT32_MAX ? -1 : (int32_t)number;
}

static void set_job(struct launch *launch, const char *id, const char *step) {
    snprintf(launch->job, sizeof launch->job, "%s%s%s", id, step ? "." : "", step ? step : "");
    // Flux writes its ids after a florin sign.
    if (string_starts_with(launch->job, "\u0192"))
        snprintf(launch->job, sizeof launch->job, "f%s", id + strlen("\u0192"));
    for (char *c = launch->job; *c; c++)
        if (!isalnum((unsigned char)*c) && *c != '.')
            *c = '-';
}

static const struct {
    const char *job, *step;
} schedulers[] = {{"FLUX_JOB_ID"},
                  {"SLURM_JOB_ID", "SLURM_STEP_ID"},
                  {"PALS_APID"},
                  {"PBS_JOBID"},
                  {"LSB_JOBID"}};

static void take_job_from_scheduler(const struct variables *variables, struct launch *launch) {
    for (size_t i = 0; i < ARRAY_COUNT(schedulers) && !launch->job[0]; i++)
        if (text_of(variables, schedulers[i].job))
            set_job(launch, text_of(variables, schedulers[i].job),
                    text_of(variables, schedulers[i].step));
}

bool variables_are_of_job(variable_reader *read, void *context, const char *job) {
    struct variables variables = {read, context};
    for (size_t i = 0; i < ARRAY_COUNT(schedulers); i++) {
        const char *id = text_of(&variables, schedulers[i].job);
        // PBS adds its server's name, which people leave out.
        SCOPED_FREE char *whole =
            string_format("%s.%s.", id ?: "", text_of(&variables, schedulers[i].step) ?: "");
        if (id && string_starts_with(whole, job) && whole[strlen(job)] == '.')
            return true;
    }
    return false;
}

// Without --rdzv-id every run is called "none". On one node, the agent's log folder tells them
// apart.
static void take_job_from_torchrun(const struct variables *variables, struct launch *launch) {
    const char *run = text_of(variables, "TORCHELASTIC_RUN_ID");
    const char *log = text_of(variables, "TORCHELASTIC_ERROR_FILE");
    const char *attempt = log ? strstr(log, "/attempt_") : NULL;
    if (run && !string_equals(run, "none")) {
        set_job(launch, run, NULL);
    } else if (attempt && number_of(variables, "LOCAL_WORLD_SIZE") == launch->rank_count) {
        snprintf(launch->job, sizeof launch->job, "%08x", (uint32_t)hash_bytes(log, attempt - log));
    }
}

static void take_job_from_pmix(const struct variables *variables, struct launch *launch) {
    // Slurm's own name for the step is shorter than the one that it gives PMIx.
    const char *name = text_of(variables, "PMIX_NAMESPACE");
    if (name && !string_starts_with(name, "slurm"))
        set_job(launch, name, NULL);
}

// A launcher inside another leaves the outer one's variables in place, so the inner kinds come
// first.
static const struct launcher {
    const char *name;
    const char *rank;
    const char *rank_count;
    const char *proof; // must be set too, where the rank's variable alone could be anything
    void (*take_job)(const struct variables *variables, struct launch *launch);
} launchers[] = {
    {"torchrun", "RANK", "WORLD_SIZE", "LOCAL_RANK", take_job_from_torchrun},
    {"Open MPI", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", NULL, take_job_from_pmix},
    {"PMI", "PMI_RANK", "PMI_SIZE"},
    {"PMI", "PMI_ID", "PMI_SIZE"}, // Hydra, when ranks reach it by a port
    {"Flux", "FLUX_TASK_RANK", "FLUX_JOB_SIZE"},
    {"PMIx", "PMIX_RANK", "SLURM_STEP_NUM_TASKS", NULL, take_job_from_pmix},
    // A batch script has SLURM_PROCID too, but is no step.
    {"srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_STEP_ID"},
};

// The shell of `srun --pty` or `salloc`, or a step of one task, is not a parallel job.
static bool is_lone_slurm_task(const struct variables *variables, const struct launcher *launcher) {
    // Slurm's pmi2 plug-in sets PMI_RANK in such a shell too. Hydra, started there, adds its own.
    if (string_equals(launcher->rank, "PMI_RANK"))
        return text_of(variables, "SLURM_PTY_PORT") && text_of(variables, "PMI_JOBID") &&
               !text_of(variables, "MPI_LOCALNRANKS");
    bool is_slurms = string_equals(launcher->rank_count, "SLURM_STEP_NUM_TASKS");
    return is_slurms && text_of(variables, "SLURM_STEP_ID") &&
           (number_of(variables, "SLURM_STEP_NUM_TASKS") == 1 ||
            number_of(variables, "SLURM_STEP_ID") < 0 || text_of(variables, "SLURM_PTY_PORT"));
}

struct launch launch_from_variables(variable_reader *read, void *context) {
    struct variables variables = {read, context};
    for (const struct launcher *kind = launchers; kind < launchers + ARRAY_COUNT(launchers);
         kind++) {
        int32_t rank = number_of(&variables, kind->rank);
        int32_t count = number_of(&variables, kind->rank_count);
        if (rank < 0 || (kind->proof && !text_of(&variables, kind->proof)) ||
            is_lone_slurm_task(&variables, kind))
            continue;
        struct launch launch = {kind->name, rank, count > rank ? count : 0};
        if (kind->take_job)
            kind->take_job(&variables, &launch);
        take_job_from_scheduler(&variables, &launch);
        return launch;
    }
    return (struct launch){.rank = -1};
}

static const char *read_environment(const char *name, UNUSED void *context) {
    return getenv(name);
}

// Hydra names no job. When all ranks are on one node, one process made the socket of each.
static void take_job_from_hydra(struct launch *launch) {
    struct variables variables = {read_environment};
    int32_t fd = number_of(&variables, "PMI_FD");
    struct ucred maker;
    socklen_t size = sizeof maker;
    char host[64] = "", pid[16];
    if (number_of(&variables, "MPI_LOCALNRANKS") != launch->rank_count || fd < 0 ||
        getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &maker, &size) != 0 || maker.pid <= 0)
        return;
    gethostname(host, sizeof host - 1);
    host[strcspn(host, ".")] = '\0';
    snprintf(pid, sizeof pid, "%d", maker.pid);
    set_job(launch, host, pid);
}

struct launch launch_of_this_process(void) {
    struct launch launch = launch_from_variables(read_environment, NULL);
    if (launch.launcher && string_equals(launch.launcher, "PMI"))
        take_job_from_hydra(&launch);
    return launch;
}

bool launch_is_restart(void) {
    struct variables variables = {read_environment};
    return number_of(&variables, "TORCHELASTIC_RESTART_COUNT") > 0 ||
           number_of(&variables, "SLURM_RESTART_COUNT") > 0;
}

enum program_kind program_kind_of(const char *file_name) {
    if (name_matches(file_name,
                     NAMES("mpirun*", "mpiexec*", "orterun", "orted", "prterun", "prte", "prted",
                           "hydra_*", "pmi_proxy", "srun", "slurmstepd*", "flux-*", "aprun",
                           "jsrun", "palsd", "torchrun", "ssh", "auger", "signal-witness")))
        return PROGRAM_LAUNCHER;
    return name_matches(file_name, NAMES("sh", "bash", "dash", "zsh", "ksh", "csh", "tcsh", "time",
                                         "timeout", "starter*", "Apptainer", "Singularity"))
               ? PROGRAM_WRAPPER
               : PROGRAM_OTHER;
}
