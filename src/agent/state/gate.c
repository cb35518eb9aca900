// Runs in the signal handler: no lock, no allocation, no exit.
//
// The clocks go on during a pause, and their signals are dropped. So nobody has to be woken to
// resume, and a program may pause a thousand times a second and still be sampled fairly.
#include "agent/state/gate.h"

#include "agent/state/kernel.h"

#include <fcntl.h>
#include <string.h>

static struct stream_control own_control;
struct stream_control *gate_control = &own_control;
static bool is_read_only;
static bool (*_Atomic filter)(void); // atomic, so that its caller sees what it was set up with

// A later recording's page takes the place of the last one's, which other threads may be reading.
static void *map_first_page(const char *path, bool writes) {
    static void *place;
    long fd = raw_syscall(SYS_openat, AT_FDCWD, path, (writes ? O_RDWR : O_RDONLY) | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    void *page = NULL;
    if (raw_syscall(SYS_lseek, fd, 0, SEEK_END) >= (long)(CONTROL_OFFSET + sizeof own_control))
        page = mapping_or_null(raw_syscall(SYS_mmap, place, page_bytes(),
                                           PROT_READ | (writes ? PROT_WRITE : 0),
                                           MAP_SHARED | (place ? MAP_FIXED : 0), fd, 0));
    raw_syscall(SYS_close, fd);
    place = page ? page : place;
    return page;
}

static void *map_control(const char *folder, bool *is_writable) {
    char buffer[PATH_MAX];
    struct short_text path = short_text_over(buffer, sizeof buffer);
    short_text_add(&path, folder);
    short_text_add(&path, "/" RUN_STREAM_NAME);
    void *page = map_first_page(buffer, true);
    // A process that runs as another user obeys, but has no say.
    *is_writable = page != NULL;
    return page ? page : map_first_page(buffer, false);
}

void gate_open(void) {
    bool is_writable;
    void *page = map_control(agent.settings.folder, &is_writable);
    if (!page && agent.settings.spare_folder[0]) // a copy, a few seconds behind
        page = map_control(agent.settings.spare_folder, &is_writable);
    struct stream_control *control = page ? control_in_page(page) : NULL;
    filter = NULL;
    is_read_only = control && !is_writable;
    gate_control = control ? control : &own_control;
}

bool gate_is_shared_and_open(void) {
    return gate_control != &own_control && !gate_is_stopped();
}

void gate_change(enum control_state state) {
    if (agent_is_sampling() && !is_read_only && control_state(gate_control) != state)
        control_change(gate_control, state, agent_clock_ns(CLOCK_MONOTONIC));
}

void gate_set_filter(bool (*keeps)(void)) {
    filter = keeps;
    if (keeps && !is_read_only)
        __atomic_fetch_or(&gate_control->word, CONTROL_HAS_FILTER, __ATOMIC_RELAXED);
}

bool gate_chooses_region(const char *name) {
    const char *names = gate_control->regions, *end = names + sizeof gate_control->regions;
    for (; names < end && *names; names += strlen(names) + 1)
        if (strcmp(names, name) == 0)
            return true;
    return false;
}

bool gate_keeps(uint32_t label_flags, int64_t event) {
    bool (*keeps)(void) = filter;
    return control_keeps(gate_control, label_flags, event) && (!keeps || keeps());
}
