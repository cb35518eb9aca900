// Capstone is loaded at its first use: its 77,000 relocations would slow the start of every
// command.
#include "arch/aarch64/code/notation.h"

#include <capstone/capstone.h>
#include <dlfcn.h>
#include <stdio.h>

static struct {
    bool is_tried;
    csh handle;
    __typeof__(cs_disasm_iter) *disassemble; // NULL if the library is missing
} capstone;

static void load_capstone(void) {
    char name[32];
    snprintf(name, sizeof name, "libcapstone.so.%d", CS_API_MAJOR);
    void *library = dlopen(name, RTLD_NOW);
    __typeof__(cs_open) *open_handle = library ? dlsym(library, "cs_open") : NULL;
    if (open_handle && open_handle(CS_ARCH_ARM64, CS_MODE_ARM, &capstone.handle) == CS_ERR_OK)
        capstone.disassemble = dlsym(library, "cs_disasm_iter");
    capstone.is_tried = true;
}

bool aarch64_format(const uint8_t *code, size_t size, uint64_t address, char *text,
                    size_t text_size) {
    if (!capstone.is_tried)
        load_capstone();
    cs_insn decoded = {0};
    if (!capstone.disassemble ||
        !capstone.disassemble(capstone.handle, &code, &size, &address, &decoded))
        return false;
    snprintf(text, text_size, "%s%s%s", decoded.mnemonic, *decoded.op_str ? " " : "",
             decoded.op_str);
    return true;
}
