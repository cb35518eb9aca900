/* The interface of gperftools' CPU profiler, as auger's libprofiler.so.0 provides it.
 * MIT licence, like the rest of auger. docs/reference/drop-in.md has the details. */
#ifndef AUGER_GPERFTOOLS_PROFILER_H
#define AUGER_GPERFTOOLS_PROFILER_H

#include <time.h>

#ifdef __cplusplus
extern "C" {
#endif

struct ProfilerOptions {
    /* Optional. It is called in a signal handler, on the sampled thread: 0 drops the sample. */
    int (*filter_in_thread)(void *argument);
    void *filter_in_thread_arg;
};

struct ProfilerState {
    int enabled;
    time_t start_time;
    char profile_name[1024];
    int samples_gathered;
};

/* Both return 0 if a profile is already being taken, or if the file cannot be made. */
int ProfilerStart(const char *name);
int ProfilerStartWithOptions(const char *name, const struct ProfilerOptions *options);
/* Fills the file. This also happens when the program exits. */
void ProfilerStop(void);
/* Fills the file with what there is so far, and goes on. */
void ProfilerFlush(void);

int ProfilingIsEnabledForAllThreads(void);
void ProfilerGetCurrentState(struct ProfilerState *state);
/* Never needed: every thread is found by itself. It spares a new thread the wait. */
void ProfilerRegisterThread(void);
/* From a signal handler's ucontext, or with NULL from the caller. Returns the depth. */
int ProfilerGetStackTrace(void **result, int max_depth, int skip_count, const void *context);

/* These do nothing, as in gperftools. */
void ProfilerEnable(void);
void ProfilerDisable(void);

#ifdef __cplusplus
}
#endif

#endif
