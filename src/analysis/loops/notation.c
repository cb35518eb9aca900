// Capstone learnt SVE only in version 5, and Arm adds to it every year. So what it does not know is
// asked of objdump, which is as new as the compiler that it came with.
#include "analysis/loops/notation.h"

#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum { LONGEST_WORDS_BYTES = 200 };

void notation_deinit(struct notation *notation) {
    text_deinit(&notation->listing);
}

static bool run_objdump(const char *program, const struct routine *routine, struct text *listing) {
    SCOPED_FD int code_fd = memfd_create("code", MFD_CLOEXEC);
    SCOPED_FD int listing_fd = memfd_create("listing", MFD_CLOEXEC);
    if (write(code_fd, routine->bytes.items, routine->bytes.count) != (ssize_t)routine->bytes.count)
        return false;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, code_fd, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, listing_fd, STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    SCOPED_FREE char *start = string_format("--adjust-vma=0x%" PRIx64, routine->code->address);
    const char *words[] = {program,
                           "-Dz",
                           "-bbinary",
                           "-m",
                           routine->set->binutils_name,
                           start,
                           "--no-show-raw-insn",
                           "/proc/self/fd/0",
                           NULL};
    pid_t pid;
    int status = posix_spawnp(&pid, program, &actions, NULL, (char **)words, environ);
    posix_spawn_file_actions_destroy(&actions);
    while (!status && waitpid(pid, &status, 0) < 0 && errno == EINTR)
        continue;
    return !status && lseek(listing_fd, 0, SEEK_SET) == 0 && read_to_end(listing_fd, listing);
}

static bool append_from_objdump(struct notation *notation, uint64_t address, struct text *text) {
    const struct routine *routine = notation->routine;
    if (!notation->has_asked_objdump && routine->set->binutils_name) {
        SCOPED_FREE char *cross =
            string_format("%s-linux-gnu-objdump", routine->set->binutils_name);
        if (!run_objdump(cross, routine, &notation->listing))
            run_objdump("objdump", routine, &notation->listing);
    }
    notation->has_asked_objdump = true;
    SCOPED_FREE char *label = string_format("%" PRIx64 ":\t", address);
    const char *listing = text_string(&notation->listing);
    const char *words = strstr(listing + notation->listing_offset, label);
    if (!words)
        return false;
    words += strlen(label);
    notation->listing_offset = words - listing;
    if (*words == '.') // it does not know it either
        return false;
    // Tabs stand before the operands, and before a comment.
    int name_length = (int)strcspn(words, "\t\n");
    const char *operands = words + name_length + (words[name_length] == '\t');
    int length = (int)strcspn(operands, "\t\n");
    while (length && operands[length - 1] == ' ')
        length--;
    text_printf(text, "%.*s%s%.*s", name_length, words, length ? " " : "", length, operands);
    return true;
}

void notation_append(struct notation *notation, const struct routine_step *step,
                     struct text *text) {
    const struct routine *routine = notation->routine;
    uint64_t address = step->instruction.address;
    const uint8_t *code = routine->bytes.items + (address - routine->code->address);
    char words[LONGEST_WORDS_BYTES];
    if (routine->set->format(code, step->instruction.size_bytes, address, words, sizeof words)) {
        text_append(text, words);
    } else if (!append_from_objdump(notation, address, text)) {
        notation->unknown_count++;
        for (size_t i = 0; i < step->instruction.size_bytes; i++)
            text_printf(text, "%s0x%02x", i ? ", " : ".byte ", code[i]);
    }
}
