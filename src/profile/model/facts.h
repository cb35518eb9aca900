// Facts about a whole run. Any of them may be absent.
#pragma once

#include "profile/model/profile.h"

// Text.
#define FACT_ORIGIN "origin"   // see enum origin; else an imported format's name
#define FACT_COMMAND "command" // as a shell would take it
#define FACT_WORKING_FOLDER "working_folder"
#define FACT_VISITED_FOLDERS "visited_folders" // where its processes worked, one on each line
#define FACT_CLOCK "clock"                     // see enum sampling_clock
#define FACT_CLOCK_REASON "clock_reason"       // why the timer ran alone, as a clause
#define FACT_ENDING "ending"                   // see enum ending
#define FACT_SETTINGS "settings" // of threads: "OMP_NUM_THREADS=2 OMP_SCHEDULE=static", or "none"
#define FACT_PYTHON_VERSION "python_version"
#define FACT_RECORDED_FILTER "recorded_filter" // record's --region and --events, as they were given

// Numbers.
#define FACT_EXIT_STATUS "exit_status" // with ENDING_EXITED
#define FACT_EXIT_SIGNAL "exit_signal" // with ENDING_SIGNALLED
#define FACT_ELAPSED_SECONDS "elapsed_seconds"
#define FACT_PAUSED_SECONDS "paused_seconds" // of the elapsed time, with sampling off
#define FACT_USER_SECONDS "user_seconds"     // the kernel's count, for the command and its children
#define FACT_SYSTEM_SECONDS "system_seconds"
#define FACT_PEAK_MEMORY_BYTES "peak_memory_bytes" // resident, of the largest process
#define FACT_RATE_HZ "rate_hz"                     // at the start
#define FACT_TICK_HZ "tick_hz"                     // the kernel's, which limits the timer
#define FACT_HANDLER_SECONDS "handler_seconds"     // what taking the samples cost the program
#define FACT_DELIVERY_SECONDS "delivery_seconds"   // and the kernel's part: interrupts, signals
#define FACT_QUEUED_SECONDS "queued_seconds"       // runnable, but waiting for a CPU
#define FACT_CPU_COUNT "cpu_count"                 // that the program could use
#define FACT_CPU_QUOTA "cpu_quota" // in cores, where a control group sets that count
#define FACT_PREEMPTED_SECONDS "preempted_seconds" // of `wait`, what has only a borrowed stack
#define FACT_VECTOR_BITS "vector_bits"             // the widest that the processor has
#define FACT_MACHINE_CPU_COUNT "machine_cpu_count"
#define FACT_MACHINE_BUSY_SECONDS "machine_busy_seconds"     // CPU time of all programs, meanwhile
#define FACT_MACHINE_STOLEN_SECONDS "machine_stolen_seconds" // of that, what a hypervisor took
#define FACT_IS_SNAPSHOT "is_snapshot"   // 1 if it is one sample of each thread, from `stacks`
#define FACT_SAMPLE_COUNT "sample_count" // behind the costs of a profile without stacks

// Of all processes at once, with shared pages counted once; and when that was.
#define FACT_JOB_PEAK_BYTES "job_peak_bytes"
#define FACT_PEAK_SECONDS "peak_seconds"
#define FACT_MEMORY_LIMIT_BYTES "memory_limit_bytes" // the control group's, or the machine's memory
#define FACT_ADDRESS_LIMIT_BYTES "address_limit_bytes" // `ulimit -v`, if a process came near it
#define FACT_MEMORY_KILLS "memory_kills"               // by the kernel, in the run's control group

// Under a launcher such as mpirun or srun, and after merging.
#define FACT_JOB "job"                               // text that all ranks of one launch share
#define FACT_RANK "rank"                             // of a result that is one rank's
#define FACT_RANK_COUNT "rank_count"                 // that the launcher started
#define FACT_RECORDED_RANKS "recorded_ranks"         // text: the value of --ranks
#define FACT_MERGED_COUNT "merged_count"             // how many runs or ranks were added up
#define FACT_RUN_COUNT "run_count"                   // that were added up, from `record --repeat`
#define FACT_FILE_MTIME_SECONDS "file_mtime_seconds" // of an imported file, since 1970

// Of imported files. Text:
#define FACT_LISTING_ORDER "listing_order" // as the report words it, such as "standard name"
#define FACT_ADDRESS_KIND "address_kind"   // see enum address_kind
// Numbers:
#define FACT_WAS_SYMBOLIZED "was_symbolized" // 1 if the file held addresses, which auger named
#define FACT_COLLECTION_SECONDS "collection_seconds" // garbage collection that no row shows

void profile_set_fact_text(struct profile *profile, const char *key, const char *text);
void profile_set_fact_number(struct profile *profile, const char *key, double number);
// NULL if absent.
const char *profile_fact_text(const struct profile *profile, const char *key);
// NAN if absent.
double profile_fact_number(const struct profile *profile, const char *key);
// Of "NAME=value", in any case, or "NAME" with any value.
bool profile_has_setting(const struct profile *profile, const char *setting);

// The end of `path`, past the run's working folder if it lies there.
const char *path_as_typed(const struct profile *profile, const char *path);

// Facts that are one of a few things. The first of each stands for an absent fact.

enum origin {
    ORIGIN_OTHER,
    ORIGIN_RECORDING,
    ORIGIN_PSTATS,
    ORIGIN_CPROFILE_TEXT,
    ORIGIN_RACKET_JSON,
    ORIGIN_RACKET_TEXT
};

enum sampling_clock {
    SAMPLED_OTHERWISE,
    SAMPLED_BY_PERF, // with the timer for kernel time
    SAMPLED_BY_TIMER,
    SAMPLED_BY_PTRACE,
};

enum ending {
    ENDING_NONE,
    ENDING_EXITED,
    ENDING_SIGNALLED,
    ENDING_RUNNING,
    ENDING_DETACHED,
    ENDING_UNKNOWN,
    ENDING_COUNT
};

// What the addresses of frames that are yet to be named count from.
enum address_kind { ADDRESS_NAMED, ADDRESS_IN_FILE, ADDRESS_IN_IMAGE };

enum origin profile_origin(const struct profile *profile);
enum sampling_clock profile_clock(const struct profile *profile);
enum ending profile_ending(const struct profile *profile);
enum address_kind profile_address_kind(const struct profile *profile);
// Makes the profile a recording.
void profile_set_clock(struct profile *profile, enum sampling_clock clock);
void profile_set_ending(struct profile *profile, enum ending ending);
void profile_set_address_kind(struct profile *profile, enum address_kind kind);

static inline bool profile_is_recording(const struct profile *profile) {
    return profile_origin(profile) == ORIGIN_RECORDING;
}

static inline bool origin_is_racket(enum origin origin) {
    return origin == ORIGIN_RACKET_JSON || origin == ORIGIN_RACKET_TEXT;
}
