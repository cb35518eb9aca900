// Timed runs of one command under several settings, and whether each is surely faster than none.
// docs/reference/settings.md has the test.
#pragma once

#include "analysis/diff/diff.h"
#include "analysis/trials/printed.h"

// Fewer runs say nothing of their spread.
enum { LEAST_ROUNDS = 3 };

// Settings of one group exclude each other.
enum setting_group {
    GROUP_NONE,
    GROUP_MEMORY,
    GROUP_PAGES,
    GROUP_BLAS,
    GROUP_THREADS,
    GROUP_BINDING,
    GROUP_COUNT
};

struct timed_run {
    size_t round;
    double elapsed_seconds, cpu_seconds;
    double peak_bytes; // of its largest process
};

struct trial {
    VECTOR(char *) variables; // each NAME=value; none for the plain command
    char *purpose;
    enum setting_group group;
    bool is_combination;

    VECTOR(struct timed_run) runs;
    printed_list printed;
    char *failure;          // what happened to its last run, as "exited with status 3"; or NULL
    double overran_seconds; // if a run took so long that it was ended: when
    bool is_over;           // it gets no more runs
    bool lacked_time;       // and that is why

    // Set by trials_judge(). Against the plain runs of the same rounds; NAN where unknown.
    double speedup, speedup_low, speedup_high;
    enum change verdict;
    bool is_settled; // more runs would hardly change the verdict
};

struct trials {
    char *const *command;
    VECTOR(struct trial) list; // the plain command, then the settings, the most promising first
    VECTOR(char *) notes;      // sentences
    bool was_interrupted;
    bool was_machine_busy;
};

void trials_deinit(struct trials *trials);
void trial_deinit(struct trial *trial);

void trials_judge(struct trials *trials);
// The one to recommend, or NULL.
const struct trial *trials_best(const struct trials *trials);
// Of its runs: the geometric mean of the elapsed times, and the mean of the rest. NAN without runs.
struct timed_run trial_typical_run(const struct trial *trial);
// Whether it needs clearly more memory than the plain command.
bool trial_needs_more_memory(const struct trials *trials, const struct trial *trial);
