// The collector behind Intel's ITT API, which its static library finds by INTEL_LIBITTNOTIFY64.
// The layouts are those of ittapi 3.26, unchanged since 2011.
#include "agent/compat/tools/tools.h"

#include <pthread.h>
#include <string.h>

struct api_entry {
    const char *name; // NULL ends the list
    void **pointer;
    void *first_call, *does_nothing;
    int group;
};

struct itt_global {
    unsigned char magic[8];
    unsigned long version[3];
    long api_is_ready, mutex_is_ready, counter;
    pthread_mutex_t mutex;
    void *library, *error_handler, *library_path;
    struct api_entry *entries;
};

// The static library makes some of these two itself, before it has loaded us.
struct domain {
    volatile int is_enabled;
    const char *name;
    void *wide_name;
    unsigned frame_count; // left to the collector
    void *extra, *next;
};

struct string_handle {
    const char *name;
    void *wide_name;
    int number;
    void *extra, *next;
};

struct id {
    uint64_t words[3];
};

static void fill_domain(void *block, const char *name) {
    *(struct domain *)block = (struct domain){.is_enabled = 1, .name = name};
}

static struct domain *domain_create(const char *name) {
    static struct name_set domains;
    return name ? name_set_get(&domains, name, sizeof(struct domain), fill_domain) : NULL;
}

static void fill_string_handle(void *block, const char *name) {
    ((struct string_handle *)block)->name = name;
}

static struct string_handle *string_handle_create(const char *name) {
    static struct name_set handles;
    return name ? name_set_get(&handles, name, sizeof(struct string_handle), fill_string_handle)
                : NULL;
}

enum { SCOPE_HOST = 1 };

static void pause_scoped(int scope) {
    if (scope & SCOPE_HOST)
        auger_pause();
}

static void resume_scoped(int scope) {
    if (scope & SCOPE_HOST)
        auger_resume();
}

static void detach(void) {
    agent_tools()->stop();
}

static void thread_set_name(const char *name) {
    agent_tools()->name_thread(name);
}

static void task_begin(UNUSED const struct domain *domain, UNUSED struct id task,
                       UNUSED struct id parent, const struct string_handle *name) {
    auger_region_begin(name ? name->name : NULL);
}

// The function's name would cost a search at every call: the samples under it show it anyway.
static void task_begin_fn(const struct domain *domain) {
    auger_region_begin(domain ? domain->name : NULL);
}

static void task_begin_ex(const struct domain *domain, UNUSED void *clock, UNUSED uint64_t time,
                          struct id task, struct id parent, const struct string_handle *name) {
    task_begin(domain, task, parent, name);
}

// ITT allows a begin that follows a begin, and an end without one, and says to ignore them.
static __thread const struct domain *frame_domain;

static void frame_begin(struct domain *domain) {
    if (frame_domain || !domain)
        return;
    frame_domain = domain;
    auger_event_begin(__atomic_fetch_add(&domain->frame_count, 1, __ATOMIC_RELAXED));
}

static void frame_end(const struct domain *domain) {
    if (!domain || frame_domain != domain)
        return;
    frame_domain = NULL;
    auger_event_end();
}

// A function may take fewer arguments than it is called with.
static const struct {
    const char *name;
    void *function;
} handlers[] = {
    {"__itt_domain_create", domain_create},
    {"__itt_string_handle_create", string_handle_create},
    {"__itt_pause", auger_pause},
    {"__itt_resume", auger_resume},
    {"__itt_pause_scoped", pause_scoped},
    {"__itt_resume_scoped", resume_scoped},
    {"__itt_detach", detach},
    {"__itt_thread_set_name", thread_set_name},
    {"__itt_task_begin", task_begin},
    {"__itt_task_begin_ex", task_begin_ex},
    {"__itt_task_begin_fn", task_begin_fn},
    {"__itt_task_begin_fn_ex", task_begin_fn},
    {"__itt_task_end", auger_region_end},
    {"__itt_task_end_ex", auger_region_end},
    {"__itt_frame_begin_v3", frame_begin},
    {"__itt_frame_end_v3", frame_end},
};

void __itt_api_init(struct itt_global *global, int groups);
EXPORTED void __itt_api_init(struct itt_global *global, UNUSED int groups) {
    bool has_agent = agent_tools();
    for (struct api_entry *entry = global->entries; entry->name; entry++) {
        void *function = entry->does_nothing;
        for (size_t i = 0; has_agent && i < ARRAY_COUNT(handlers); i++)
            if (strcmp(entry->name, handlers[i].name) == 0)
                function = handlers[i].function;
        *entry->pointer = function;
    }
}
