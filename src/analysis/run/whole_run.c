#include "analysis/run/whole_run.h"

#include "profile/model/facts.h"

#include <math.h>

double run_threads_cpu_seconds(const struct profile *profile) {
    double ns = 0;
    vector_for_each (track, &profile->tracks)
        ns += (double)track->cpu_ns;
    return ns > 0 ? ns / NS_PER_SECOND : NAN;
}

// The command's count lacks the processes that nobody waited for, such as the workers of Python's
// fork server; the threads' lacks those that were not followed.
double run_cpu_seconds(const struct profile *profile) {
    double of_command = profile_fact_number(profile, FACT_USER_SECONDS) +
                        profile_fact_number(profile, FACT_SYSTEM_SECONDS);
    double of_threads = run_threads_cpu_seconds(profile);
    return of_threads > of_command ? of_threads : of_command;
}

double run_sampled_seconds(const struct profile *profile) {
    return profile_fact_number(profile, FACT_ELAPSED_SECONDS) -
           fmax(profile_fact_number(profile, FACT_PAUSED_SECONDS), 0);
}

double run_other_cores(const struct profile *profile) {
    double seconds =
        profile_fact_number(profile, FACT_MACHINE_BUSY_SECONDS) - run_cpu_seconds(profile);
    return (seconds < 0 ? 0 : seconds) / profile_fact_number(profile, FACT_ELAPSED_SECONDS);
}

double run_stretch(const struct profile *profile) {
    double stretch =
        1 + profile_fact_number(profile, FACT_QUEUED_SECONDS) / run_cpu_seconds(profile);
    return isfinite(stretch) ? stretch : 1;
}

bool run_has_ranks(const struct profile *profile) {
    return profile_fact_number(profile, FACT_RANK_COUNT) > 1 || run_size_of(profile).ranks > 1;
}

bool run_was_held_up(const struct profile *profile) {
    double cpu = run_cpu_seconds(profile), others = run_other_cores(profile);
    double queued = profile_fact_number(profile, FACT_QUEUED_SECONDS);
    double used_cores = others + cpu / profile_fact_number(profile, FACT_ELAPSED_SECONDS);
    if (isnan(queued))
        return others > 0.25 &&
               used_cores > 0.9 * profile_fact_number(profile, FACT_MACHINE_CPU_COUNT);
    // A sum of runs cannot tell who had the cores, and for ranks that makes no difference.
    return queued > fmax(0.25 * cpu, 0.05) && (!(others <= 0.25) || run_has_ranks(profile));
}

bool run_failed(const struct profile *profile) {
    return profile_fact_number(profile, FACT_EXIT_STATUS) > 0 ||
           profile_fact_number(profile, FACT_EXIT_SIGNAL) > 0;
}

bool run_is_partly_sampled(const struct profile *profile) {
    return profile_fact_number(profile, FACT_PAUSED_SECONDS) > 0 ||
           profile_fact_text(profile, FACT_RECORDED_FILTER);
}

bool run_has_waits(const struct profile *profile) {
    metric_id wait;
    return profile_find_metric(profile, METRIC_WAIT, &wait);
}

bool run_mostly_waited(const struct profile *profile) {
    double elapsed = profile_fact_number(profile, FACT_ELAPSED_SECONDS);
    double queued = fmax(profile_fact_number(profile, FACT_QUEUED_SECONDS), 0);
    return elapsed > 0.1 && run_cpu_seconds(profile) + queued < 0.5 * elapsed;
}

bool run_workers_mostly_waited(const struct profile *profile) {
    const double least_cpu_fraction = 0.05, least_life_ns = 5e8;
    double cpu_ns = 0, life_ns = 0, longest_ns = 0;
    double least_ns = least_cpu_fraction * run_cpu_seconds(profile) * NS_PER_SECOND;
    // A main thread that starts the workers and joins them is meant to wait.
    for (track_id id = 0; id < profile->tracks.count; id++) {
        const struct track *track = &profile->tracks.items[id];
        if (!((double)track->cpu_ns >= least_ns) || track_is_main(profile, id))
            continue;
        cpu_ns += (double)track->cpu_ns;
        life_ns += (double)(track->end_ns - track->start_ns);
        longest_ns = fmax(longest_ns, (double)(track->end_ns - track->start_ns));
    }
    return longest_ns > least_life_ns && life_ns > 1.5 * longest_ns &&
           !run_is_partly_sampled(profile) && cpu_ns * run_stretch(profile) < 0.5 * life_ns;
}

// A process that execs is several in the profile, with the same threads.
struct run_size run_size_of(const struct profile *profile) {
    SCOPED(id_map_deinit) struct id_map threads = {0}, processes = {0}, ranks = {0};
    vector_for_each (track, &profile->tracks) {
        const struct process *process = &profile->processes.items[track->process];
        uint64_t key = hash_combine(hash_combine(process->host, process->pid), process->rank);
        if (track->kind != TRACK_THREAD || track->tid == NO_THREAD)
            continue;
        id_map_set(&processes, key, 0);
        id_map_set(&threads, hash_combine(key, track->tid), 0);
        if (process->rank != NO_RANK)
            id_map_set(&ranks, process->rank, 0);
    }
    return (struct run_size){threads.count, processes.count, ranks.count};
}

// A thread with less of the busiest one's CPU time is a helper.
#define LEAST_WORKER_FRACTION 0.1

struct life_event {
    int64_t time_ns;
    int change;
};

static int compare_events(const void *left, const void *right) {
    const struct life_event *a = left, *b = right;
    return COMPARE(a->time_ns, b->time_ns) ?: COMPARE(a->change, b->change);
}

size_t run_worker_count(const struct profile *profile) {
    int64_t most_ns = 0, alive = 0, most_alive = 1;
    vector_for_each (track, &profile->tracks)
        most_ns = MAX(most_ns, track->cpu_ns);
    SCOPED_VECTOR(struct life_event) events = {0};
    vector_for_each (track, &profile->tracks)
        if ((double)track->cpu_ns > LEAST_WORKER_FRACTION * (double)most_ns) {
            vector_push(&events, (struct life_event){track->start_ns, 1});
            vector_push(&events, (struct life_event){track->end_ns, -1});
        }
    vector_sort(&events, compare_events);
    vector_for_each (event, &events) {
        alive += event->change;
        most_alive = MAX(most_alive, alive);
    }
    return MAX((size_t)most_alive, run_size_of(profile).ranks);
}
