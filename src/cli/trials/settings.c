#include "cli/trials/settings.h"

#include "analysis/run/whole_run.h"
#include "base/file.h"
#include "base/wildcards.h"
#include "findings/threading.h"
#include "profile/model/facts.h"

#include <gnu/libc-version.h>
#include <math.h>
#include <wordexp.h>

// Of the CPU time. A setting seldom removes all of its share, and a smaller gain cannot be seen.
#define MIN_OVERHEAD_PCT 8.0
#define MIN_TEAM_WORK_PCT 30.0
// From here on a program outgrows what the processor keeps of its table of pages.
#define LARGE_MEMORY_BYTES 256e6
#define MIN_COMBINED_SPEEDUP 1.05

struct promising {
    struct trial trial;
    double pct; // of the time that it may change
};

struct chooser {
    const struct profile *profile;
    const double *pct; // by enum tunable
    struct trials *trials;
    VECTOR(struct promising) list;
};

// It takes the variables, but drops a trial that would change nothing.
static void offer(struct chooser *chooser, struct trial trial, double pct, const char *purpose) {
    bool is_new = false;
    vector_for_each (variable, &trial.variables) {
        SCOPED_FREE char *name = string_copy_bytes(*variable, strcspn(*variable, "="));
        is_new |= !getenv(name) || strcasecmp(getenv(name), *variable + strlen(name) + 1) != 0;
    }
    if (!is_new) {
        trial_deinit(&trial);
        return;
    }
    trial.purpose = string_copy(purpose);
    vector_push(&chooser->list, (struct promising){trial, pct});
}

static struct trial trial_of(enum setting_group group, const char *const *variables) {
    struct trial trial = {.group = group};
    for (; *variables; variables++)
        vector_push(&trial.variables, string_copy(*variables));
    return trial;
}

// For a variable that holds a list.
static char *extended(const char *name, const char *item) {
    const char *old = getenv(name) ?: "";
    return string_format("%s=%s%s%s", name, old, *old ? ":" : "", item);
}

static const char *loaded_module(const struct profile *profile, const char *const *names) {
    vector_for_each (module, &profile->modules)
        if (name_matches(path_base_name(profile_string(profile, module->path)), names))
            return profile_string(profile, module->path);
    return NULL;
}

// Where the loader, conda or a module system would have it. NULL if it is not installed.
static char *find_library(const struct profile *profile, const char *const *names) {
    SCOPED_TEXT folders = {0};
    text_printf(&folders, "%s:", getenv("LD_LIBRARY_PATH") ?: "");
    if (getenv("CONDA_PREFIX"))
        text_printf(&folders, "%s/lib:", getenv("CONDA_PREFIX"));
    const char *libc = loaded_module(profile, NAMES("libc.so*", "libc-2*")) ?: "";
    text_printf(&folders, "%.*s:/usr/local/lib", (int)(path_base_name(libc) - libc), libc);
    for (char *rest = folders.bytes, *folder; (folder = strsep(&rest, ":"));)
        for (const char *const *name = names; *folder == '/' && *name; name++) {
            SCOPED_FREE char *path = path_join(folder, *name);
            if (access(path, R_OK) == 0 && !strchr(path, ' ')) // LD_PRELOAD splits there
                return TAKE(path);
        }
    return NULL;
}

struct replacement {
    const char *purpose;
    const char *const *files;
};

static void offer_libraries(struct chooser *chooser, enum setting_group group, double pct,
                            const struct replacement *libraries, const char *if_none) {
    bool has_any = false;
    for (; libraries->purpose; libraries++) {
        SCOPED_FREE char *path = find_library(chooser->profile, libraries->files);
        if (!path)
            continue;
        SCOPED_FREE char *variable = extended("LD_PRELOAD", path);
        offer(chooser, trial_of(group, NAMES(variable)), pct, libraries->purpose);
        has_any = true;
    }
    if (!has_any)
        vector_push(&chooser->trials->notes,
                    string_format("%.0f %% of the time is %s", pct, if_none));
}

// With "always", malloc has them already.
static bool can_ask_for_huge_pages(void) {
    SCOPED_TEXT mode = {0};
    return strverscmp(gnu_get_libc_version(), "2.35") >= 0 &&
           read_file("/sys/kernel/mm/transparent_hugepage/enabled", &mode) &&
           strstr(text_string(&mode), "[madvise]") &&
           !strstr(getenv("GLIBC_TUNABLES") ?: "", "glibc.malloc.hugetlb");
}

static void offer_memory(struct chooser *chooser) {
    const struct replacement allocators[] = {
        {"the allocator mimalloc", NAMES("libmimalloc.so.3", "libmimalloc.so.2")},
        {"the allocator tcmalloc", NAMES("libtcmalloc_minimal.so.4")},
        {"the allocator jemalloc", NAMES("libjemalloc.so.2")},
        {0}};
    double fresh_pct = chooser->pct[TUNABLE_FRESH_MEMORY];
    double allocator_pct = chooser->pct[TUNABLE_ALLOCATOR];
    // Before glibc 2.35 a threshold for mmap above 32 MB is ignored, so mmap is forbidden instead.
    if (fresh_pct >= MIN_OVERHEAD_PCT)
        offer(chooser,
              trial_of(GROUP_MEMORY,
                       NAMES("MALLOC_MMAP_MAX_=0", "MALLOC_TRIM_THRESHOLD_=2000000000")),
              fresh_pct, "malloc keeps freed memory");
    bool is_large =
        profile_fact_number(chooser->profile, FACT_PEAK_MEMORY_BYTES) >= LARGE_MEMORY_BYTES;
    if ((fresh_pct >= MIN_OVERHEAD_PCT || is_large) && can_ask_for_huge_pages()) {
        SCOPED_FREE char *variable = extended("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");
        offer(chooser, trial_of(GROUP_PAGES, NAMES(variable)), fresh_pct / 2,
              "malloc asks for huge pages");
    }
    if (allocator_pct >= MIN_OVERHEAD_PCT)
        offer_libraries(chooser, GROUP_MEMORY, allocator_pct, allocators,
                        "in malloc and free, but there is no other allocator to try: install "
                        "mimalloc, jemalloc or gperftools' tcmalloc.");
}

static void offer_blas(struct chooser *chooser) {
    const struct replacement libraries[] = {
        {"OpenBLAS", NAMES("libopenblas.so.0")},
        {"MKL as the BLAS", NAMES("libmkl_rt.so.2", "libmkl_rt.so")},
        {"BLIS as the BLAS", NAMES("libblis.so.4")},
        {0}};
    if (chooser->pct[TUNABLE_REFERENCE_BLAS] >= MIN_OVERHEAD_PCT)
        offer_libraries(chooser, GROUP_BLAS, chooser->pct[TUNABLE_REFERENCE_BLAS], libraries,
                        "in the reference BLAS, but there is no faster one to try: install or load "
                        "OpenBLAS, MKL or BLIS.");
}

struct job_shape {
    int processes, threads; // that are busy at once; the threads are those of one process
};

static struct job_shape shape_of(const struct profile *profile) {
    int64_t most_ns = 0;
    vector_for_each (track, &profile->tracks)
        most_ns = MAX(most_ns, track->cpu_ns);
    SCOPED_VECTOR(track_id) busy = {0};
    SCOPED_VECTOR(track_id) one_for_each_process = {0};
    SCOPED_FREE bool *is_listed = NEW_ARRAY(bool, profile->processes.count);
    vector_for_each (track, &profile->tracks) {
        if (track->kind != TRACK_THREAD || track->cpu_ns < most_ns / 20)
            continue;
        vector_push(&busy, track - profile->tracks.items);
        if (!is_listed[track->process])
            vector_push(&one_for_each_process, track - profile->tracks.items);
        is_listed[track->process] = true;
    }
    size_t processes =
        MAX(most_alive_at_once(profile, one_for_each_process.items, one_for_each_process.count), 1);
    size_t threads = most_alive_at_once(profile, busy.items, busy.count);
    return (struct job_shape){(int)processes, (int)MAX((threads + processes / 2) / processes, 1)};
}

// Each BLAS heeds OMP_NUM_THREADS, unless its own variable is set.
static const char *const thread_counts[] = {"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS",
                                            "MKL_NUM_THREADS", "BLIS_NUM_THREADS"};

static void offer_thread_count(struct chooser *chooser, int count, double pct) {
    struct trial trial = {.group = GROUP_THREADS};
    for (size_t i = 0; i < ARRAY_COUNT(thread_counts); i++)
        if (i == 0 || getenv(thread_counts[i]))
            vector_push(&trial.variables, string_format("%s=%d", thread_counts[i], count));
    SCOPED_FREE char *purpose = string_format("%d thread%s", count, count == 1 ? "" : "s");
    offer(chooser, trial, pct, purpose);
}

static void offer_thread_counts(struct chooser *chooser, struct job_shape shape, double waiting_pct,
                                double work_pct) {
    bool is_limited = false;
    for (size_t i = 0; i < ARRAY_COUNT(thread_counts); i++) {
        is_limited |= getenv(thread_counts[i]) != NULL;
        if (getenv(thread_counts[i]) || !profile_has_setting(chooser->profile, thread_counts[i]))
            continue;
        vector_push(&chooser->trials->notes,
                    string_format("The command sets %s itself, so other numbers of threads were "
                                  "not tried: set it before `auger try` instead.",
                                  thread_counts[i]));
        return;
    }
    double cores = fmax(profile_fact_number(chooser->profile, FACT_CPU_COUNT), 1);
    int fitting = MAX((int)cores / shape.processes, 1), half = MIN(shape.threads, fitting) / 2;
    if (shape.threads > fitting || (shape.threads < fitting && is_limited))
        offer_thread_count(chooser, fitting, fmax(chooser->pct[TUNABLE_CROWDING], work_pct / 2));
    // Half of them is one on each core, where a core runs two.
    if (half > 1)
        offer_thread_count(chooser, half, waiting_pct);
    if (shape.threads > 1 && fitting > 1 && waiting_pct >= MIN_OVERHEAD_PCT)
        offer_thread_count(chooser, 1, waiting_pct);
}

static void offer_threads(struct chooser *chooser) {
    const double *pct = chooser->pct;
    double waiting_pct = pct[TUNABLE_OPENMP_WAITING] + pct[TUNABLE_BLAS_WAITING];
    double work_pct = fmax(pct[TUNABLE_OPENMP_WORK], pct[TUNABLE_BLAS_WORK]);
    if (waiting_pct < MIN_OVERHEAD_PCT && work_pct < MIN_TEAM_WORK_PCT)
        return;
    struct job_shape shape = shape_of(chooser->profile);
    offer_thread_counts(chooser, shape, waiting_pct, work_pct);
    if (shape.threads < 2)
        return;
    if (pct[TUNABLE_BLAS_WAITING] >= MIN_OVERHEAD_PCT &&
        pct[TUNABLE_OPENMP_WORK] >= MIN_OVERHEAD_PCT)
        offer(chooser, trial_of(GROUP_THREADS, NAMES("OPENBLAS_NUM_THREADS=1")), waiting_pct,
              "1 thread in OpenBLAS alone");
    if (pct[TUNABLE_OPENMP_WAITING] >= MIN_OVERHEAD_PCT) {
        offer(chooser, trial_of(GROUP_THREADS, NAMES("OMP_WAIT_POLICY=passive")), waiting_pct / 2,
              "idle threads sleep");
        if (!pct[TUNABLE_CROWDING])
            offer(chooser, trial_of(GROUP_THREADS, NAMES("OMP_WAIT_POLICY=active")),
                  waiting_pct / 2, "idle threads spin");
    }
    // Several processes would all bind their threads to the same cores.
    if (pct[TUNABLE_OPENMP_WORK] >= MIN_TEAM_WORK_PCT && shape.processes == 1 &&
        !getenv("OMP_PROC_BIND"))
        offer(chooser, trial_of(GROUP_BINDING, NAMES("OMP_PROC_BIND=spread", "OMP_PLACES=cores")),
              MIN_OVERHEAD_PCT, "threads stay on their cores");
}

static int compare_promise(const void *left, const void *right) {
    const struct promising *a = left, *b = right;
    return COMPARE(b->pct, a->pct) ?: strcmp(a->trial.purpose, b->trial.purpose);
}

void settings_choose(const struct profile *profile, const struct findings *findings,
                     struct trials *trials) {
    struct chooser chooser = {profile, findings->tunable_pct, trials};
    offer_memory(&chooser);
    offer_blas(&chooser);
    offer_threads(&chooser);
    vector_sort(&chooser.list, compare_promise);
    vector_for_each (each, &chooser.list)
        vector_push(&trials->list, each->trial);
    vector_deinit(&chooser.list);
}

struct error *settings_add_given(const char *words, struct trials *trials) {
    wordexp_t split;
    if (wordexp(words, &split, WRDE_NOCMD) != 0)
        return error_usage("--with '%s' cannot be split into words: quote it as for a shell",
                           words);
    bool are_variables = split.we_wordc > 0;
    for (size_t i = 0; i < split.we_wordc; i++)
        are_variables &= strchr(split.we_wordv[i], '=') > split.we_wordv[i];
    if (are_variables) {
        vector_push(&trials->list, trial_of(GROUP_NONE, (const char *const *)split.we_wordv));
        vector_last(&trials->list)->purpose = string_copy(words);
    }
    wordfree(&split);
    return are_variables ? NULL
                         : error_usage("--with '%s' is no setting: write it as in --with "
                                       "'OMP_SCHEDULE=dynamic OMP_NUM_THREADS=4'",
                                       words);
}

// Two lists of one name, each with its own last item, become one.
static void add_variable(struct trial *trial, const char *variable) {
    size_t name_length = strcspn(variable, "=") + 1;
    vector_for_each (other, &trial->variables)
        if (strncmp(*other, variable, name_length) == 0) {
            SCOPED_FREE char *first = *other;
            const char *item = strrchr(variable, ':') ?: variable + name_length - 1;
            *other = string_format("%s:%s", first, item + 1);
            return;
        }
    vector_push(&trial->variables, string_copy(variable));
}

void settings_combine(struct trials *trials) {
    const struct trial *best[GROUP_COUNT] = {0};
    vector_for_each (trial, &trials->list)
        if (trial->group && trial->speedup >= MIN_COMBINED_SPEEDUP &&
            (!best[trial->group] || trial->speedup > best[trial->group]->speedup))
            best[trial->group] = trial;
    struct trial together = {.is_combination = true};
    size_t count = 0;
    for (size_t group = 0; group < GROUP_COUNT; group++) {
        for (size_t i = 0; best[group] && i < best[group]->variables.count; i++)
            add_variable(&together, best[group]->variables.items[i]);
        count += best[group] != NULL;
    }
    together.purpose = string_format("%zu of these together", count);
    if (count > 1)
        vector_push(&trials->list, together);
    else
        trial_deinit(&together);
}
