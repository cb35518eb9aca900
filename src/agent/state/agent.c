// The one file that changes `agent`. Safe in a signal handler: no lock, no allocation, no exit.
#include "agent/state/kernel.h"
#include "agent/state/variables.h"
#include "stream/properties.h"

#include <sys/auxv.h>

struct agent_state agent_storage;

void agent_describe(const char *own_path, char *const *arguments, char *const *environment) {
    agent_storage.own_path = own_path;
    agent_storage.program_path = (const char *)getauxval(AT_EXECFN);
    struct short_text text = short_text_over(agent_storage.command, sizeof agent_storage.command);
    for (char *const *argument = arguments; *argument && !text.overflowed; argument++) {
        short_text_add(&text, argument == arguments ? "" : " ");
        short_text_add(&text, *argument);
    }
    static const char *const names[] = {LAUNCHER_VARIABLES, THREAD_VARIABLES};
    // Three spare NULs end a key, a value and the list, wherever the text is cut.
    text = short_text_over(agent_storage.launcher_variables,
                           sizeof agent_storage.launcher_variables - 3);
    for (size_t i = 0; i < ARRAY_COUNT(names); i++) {
        const char *value = environment_get(environment, names[i]);
        if (!value)
            continue;
        short_text_add(&text, PROPERTY_VARIABLE_PREFIX);
        short_text_add(&text, names[i]);
        short_text_add_char(&text, '\0');
        short_text_add(&text, value);
        short_text_add_char(&text, '\0');
    }
}

void agent_take_settings(const char *text) {
    if (!agent_settings_parse(text, &agent_storage.settings))
        agent_storage.settings = (struct agent_settings){0};
}

void agent_stand_alone(uint64_t flags, uint64_t rate_hz, pid_t command_pid, const char *folder) {
    struct agent_settings *settings = &agent_storage.settings;
    settings->flags = flags | SETTING_STANDS_ALONE | SETTING_FOLLOWS_CHILDREN;
    settings->rate_hz = rate_hz ? rate_hz : DEFAULT_RATE_HZ;
    settings->command_pid = command_pid;
    settings->spare_folder[0] = '\0';
    memcpy(settings->folder, folder, strlen(folder) + 1);
}

void agent_activate(struct sampled_process *process) {
    struct timespec tick = {0};
    raw_syscall(SYS_clock_getres, CLOCK_MONOTONIC_COARSE, &tick);
    agent_storage.tick_ns = tick_from_resolution(tick);
    agent_storage.image_id = stream_image_id(getauxval(AT_RANDOM), getauxval(AT_ENTRY));
    agent_storage.process = process;
}

void agent_add_filter(bool allows_reading_links, bool allows_module_calls) {
    agent_storage.forbids_module_calls |= !allows_module_calls;
    agent_storage.forbids_reading_links |= !allows_reading_links;
    uint64_t tried = SETTING_FILTER_ALLOWS_PERF | SETTING_FILTER_ALLOWS_COPYING;
    agent_storage.has_changed_settings |= (agent.settings.flags & tried) != 0;
    agent_storage.settings.flags &= ~tried;
}

bool agent_may_call(enum settings_flag tried) {
    return (agent.settings.flags & tried) || raw_syscall(SYS_prctl, PR_GET_SECCOMP) <= 0;
}

void agent_enter_sandbox(void) {
    agent_storage.settings.flags &= ~SETTING_FOLLOWS_CHILDREN;
    agent_storage.is_in_sandbox = true;
}
