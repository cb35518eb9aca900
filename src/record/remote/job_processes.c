#include "record/remote/job_processes.h"

#include "base/launcher.h"

#include <ctype.h>

static const char *read_variable(const char *name, void *variables) {
    for (char **variable = variables; *variable; variable++)
        if (string_starts_with(*variable, name) && (*variable)[strlen(name)] == '=')
            return *variable + strlen(name) + 1;
    return NULL;
}

// The step that `srun` makes for auger is part of the job too.
static bool leads_to_auger(pid_t pid) {
    for (pid_t own = getpid(); own > 0; own = (pid_t)proc_stat_field(own, STAT_PARENT))
        if (own == pid)
            return true;
    return false;
}

void find_ranks_of_job(const char *job, pid_list *pids) {
    SCOPED_DIR DIR *entries = opendir("/proc");
    SCOPED_TEXT environment = {0};
    for (struct dirent *entry; entries && (entry = readdir(entries));) {
        pid_t pid = isdigit((unsigned char)*entry->d_name) ? strtol(entry->d_name, NULL, 10) : 0;
        if (!pid || (geteuid() != 0 && proc_status_number(pid, "Uid", 0) != getuid()) ||
            !proc_read(pid, "environ", &environment))
            continue;
        SCOPED_FREE char **variables = proc_split_words(&environment);
        if (variables_are_of_job(read_variable, variables, job) &&
            launch_from_variables(read_variable, variables).launcher && !leads_to_auger(pid))
            vector_push(pids, pid);
    }
}
