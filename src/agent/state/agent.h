// The agent's state. Used in the signal handler: no lock, no allocation, no exit.
#pragma once

#include "stream/settings.h"
#include "stream/writer.h"
#include "walk/word_cache.h"

#include <pthread.h>
#include <signal.h>

// It never queues and is ignored by default, so one that is blocked, late or inherited is harmless.
#define SAMPLING_SIGNAL SIGURG
#define EXPORTED __attribute__((visibility("default")))

// What a forked child must forget. It lives in pages that the kernel wipes on any fork, so a child
// made behind libc's back finds `pid` 0 and leaves it alone.
struct sampled_process {
    struct word_cache rule_cache;
    struct word_cache code_cache;
    pid_t pid; // 0 while this process is not being sampled
    pid_t parent_pid;
    int64_t start_ns;

    atomic_bool tried_stream;
    struct stream_writer stream;
    _Atomic uint64_t sample_count; // roughly: threads add theirs in batches
    atomic_bool perf_is_refused;
    atomic_bool locks_future_memory; // by mlockall
    uint64_t *_Atomic label_faults;  // in the stream; NULL until there is one

    _Atomic pid_t threads_lock;
    struct thread *_Atomic arrived_threads; // not yet among the live ones
    struct thread *live_threads;
    struct thread *spare_threads;
    uint32_t spare_thread_count;
    _Atomic uint32_t live_thread_count;

    struct module_table *modules;
    atomic_bool has_noted_all_modules;
    _Atomic uint32_t unloading_count; // dlclose calls under way
    _Atomic uint32_t guessing_count;
    _Atomic uint64_t module_generation;
};

// What a forked child keeps.
struct agent_state {
    struct sampled_process *process; // NULL if the agent is idle
    struct agent_settings settings;
    int64_t tick_ns;
    bool is_in_sandbox;         // one that a new process would not survive the agent in
    bool forbids_reading_links; // a filter of the program's own does
    bool forbids_module_calls;  // likewise
    bool has_changed_settings;  // so those in the environment will not do for a new program
    const char *own_path;
    const char *program_path;
    uint64_t image_id;
    // Copied at the start, since a program may write over its arguments and environment.
    char command[1024];
    char launcher_variables[1024]; // pairs of property key and value, then an empty key
};

// Read-only everywhere but in agent.c, whose functions follow.
extern __attribute__((visibility("hidden"))) struct agent_state agent_storage;
#define agent (*(const struct agent_state *)&agent_storage)

void agent_describe(const char *own_path, char *const *arguments, char *const *environment);
void agent_take_settings(const char *text);
// Settings of the agent's own choice, where no `record` gave any.
void agent_stand_alone(uint64_t flags, uint64_t rate_hz, pid_t command_pid, const char *folder);
// Ends the agent's idleness. `process` is zeroed, and wiped on fork.
void agent_activate(struct sampled_process *process);
// The program installs a filter: what was tried under the earlier ones no longer holds.
void agent_add_filter(bool allows_reading_links, bool allows_module_calls);
void agent_enter_sandbox(void);
// Whether no filter can kill the program for the calls that this flag is about.
bool agent_may_call(enum settings_flag tried);

static inline bool agent_is_sampling(void) {
    return agent.process && agent.process->pid;
}

// False too in a vfork child, which shares its parent's memory and must change none of it.
bool agent_owns_process(void);

// Makes the stream unless that has been tried. False if there is none.
bool agent_open_stream(void);
// Makes a new one, in place of one that has been closed or was never made.
bool agent_replace_stream(void);
