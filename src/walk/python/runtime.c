// Runs in the signal handler: no lock, no allocation, no exit.
#include "walk/python/runtime.h"

#include "walk/native/cfi.h"

static uint32_t detect_version(const struct elf_exports *exports) {
    // Before Py_Version, each release is told by a function that it was the first to export.
    static const struct {
        char symbol[32];
        uint32_t version;
    } firsts[] = {{"Py_NewRef", 0x030a0000},
                  {"PyFrame_GetCode", 0x03090000},
                  {"PyCode_NewWithPosOnlyArgs", 0x03080000}};
    uint64_t published = elf_exports_find(exports, "Py_Version");
    if (published)
        return memory_u32(exports->memory, published);
    for (size_t i = 0; i < ARRAY_COUNT(firsts); i++)
        if (elf_exports_find(exports, firsts[i].symbol))
            return firsts[i].version;
    return 0;
}

static bool continues_a_frame(const struct fde *fde, uint64_t address) {
    struct cfi_row row;
    return cfi_row_at(fde, address, &row) &&
           (row.cfa.base_register != REGISTER_SP || row.cfa.offset != ENTRY_FRAME_BYTES);
}

// The cold part has no exported name, but the loop branches into it often. Scanning bytes meets a
// false branch now and then, so the destination needs several.
static struct address_range find_cold_part(struct memory *memory, const struct eh_frame *tables,
                                           struct address_range loop) {
    enum { BRANCHES_NEEDED = 3 };
    const uint8_t *code = memory_view(memory, loop.start, loop.end - loop.start);
    struct address_range candidate = {0};
    int branches = 0;
    for (uint64_t at = loop.start; code && at + LONG_BRANCH_BYTES <= loop.end; at++) {
        uint64_t target = long_branch_target(code + (at - loop.start), at);
        struct fde fde;
        if (!target || (target >= loop.start && target < loop.end) ||
            !eh_frame_find(tables, target, &fde) || !continues_a_frame(&fde, target))
            continue;
        branches = fde.start == candidate.start ? branches + 1 : 1;
        candidate = (struct address_range){fde.start, fde.end};
        if (branches == BRANCHES_NEEDED)
            return candidate;
    }
    return (struct address_range){0};
}

enum python_presence python_runtime_detect(struct memory *memory, const struct elf_image *image,
                                           const struct eh_frame *tables,
                                           struct python_runtime *runtime) {
    struct elf_exports exports;
    if (!elf_exports_open(memory, image, &exports) ||
        !elf_exports_find(&exports, "PyEval_EvalFrameEx"))
        return PYTHON_ABSENT;
    *runtime = (struct python_runtime){.address = elf_exports_find(&exports, "_PyRuntime"),
                                       .code_type = elf_exports_find(&exports, "PyCode_Type"),
                                       .data = {image->data_start, image->data_end},
                                       .version = detect_version(&exports)};
    uint32_t major = runtime->version >> 24, minor = runtime->version >> 16 & 0xff;
    if (major != 3 || !runtime->address || !runtime->code_type ||
        !python_layout_find(memory, runtime->address, minor, &runtime->layout,
                            &runtime->is_free_threaded))
        return PYTHON_UNSUPPORTED;

    struct fde loop;
    if (!runtime->layout.frame_owner &&
        eh_frame_find(tables, elf_exports_find(&exports, "_PyEval_EvalFrameDefault"), &loop)) {
        runtime->interpreter_loop[0] = (struct address_range){loop.start, loop.end};
        runtime->interpreter_loop[1] = find_cold_part(memory, tables, runtime->interpreter_loop[0]);
    }
    return PYTHON_SUPPORTED;
}
