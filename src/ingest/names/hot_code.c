#include "ingest/names/hot_code.h"

#include "arch/instruction_set.h"
#include "profile/model/ownership.h"
#include "stream/properties.h"
#include "symbols/code_ranges.h"

static void add_heat(struct ingest *ingest, const struct raw_tree *tree, double sample_count) {
    SCOPED_FREE double *totals = NEW_ARRAY(double, tree->nodes.count);
    for (size_t id = tree->nodes.count; id-- > RAW_ROOT + 1;) {
        const struct raw_node *node = &tree->nodes.items[id];
        totals[node->parent] += totals[id] += node->sample_count;
        struct binary *binary =
            node->frame.kind == RAW_NATIVE ? &ingest->binaries.items[node->frame.owner] : NULL;
        if (binary && totals[id] > 0 && !(binary->flags & MODULE_IS_PYTHON))
            vector_push(&binary->heat,
                        (struct address_heat){node->frame.address,
                                              (float)(node->sample_count / sample_count),
                                              (float)(totals[id] / sample_count)});
    }
}

void ingest_measure_heat(struct ingest *ingest) {
    if (stream_property(&ingest->run, PROPERTY_NO_SOURCE) || ingest_is_of_first_format(ingest))
        return;
    double sample_count = 0;
    vector_for_each (part, &ingest->parts)
        vector_for_each (node, &part->tree.nodes)
            sample_count += node->sample_count;
    vector_for_each (part, &ingest->parts)
        add_heat(ingest, &part->tree, sample_count);
}

// The innermost that is not from a library's header, whose iterators and operators say little.
static const struct symbol_frame *telling_frame(const struct symbol_result *result,
                                                uint64_t address, struct id_map *is_library_file) {
    const uint32_t *first =
        &result->first_frame
             .items[addresses_below(result->addresses.items, result->addresses.count, address)];
    const struct symbol_frame *frame = &result->frames.items[first[1] - 1];
    for (uint32_t is_library; frame > &result->frames.items[first[0]]; frame--) {
        if (!id_map_get(is_library_file, (uintptr_t)frame->file, &is_library))
            id_map_set(is_library_file, (uintptr_t)frame->file,
                       is_library = path_looks_like_library(frame->file));
        if (!is_library)
            break;
    }
    return frame;
}

static string_id copy_string(struct ingest *ingest, string_id earlier) {
    return profile_intern(ingest->profile, profile_string(ingest->earlier, earlier));
}

static bool is_same_module(struct ingest *ingest, module_id earlier, module_id now) {
    const struct module *a = &ingest->earlier->modules.items[earlier],
                        *b = &ingest->profile->modules.items[now];
    return a->size_bytes == b->size_bytes && a->mtime_ns == b->mtime_ns &&
           string_equals(profile_string(ingest->earlier, a->path),
                         profile_string(ingest->profile, b->path));
}

static void copy_earlier_code(struct ingest *ingest, module_id module) {
    struct profile *profile = ingest->profile;
    vector_for_each (code, &ingest->earlier->machine_code)
        if (is_same_module(ingest, code->module, module))
            vector_push(&profile->machine_code,
                        (struct machine_code){module, code->architecture, code->address,
                                              copy_string(ingest, code->bytes)});
    vector_for_each (line, &ingest->earlier->instruction_lines)
        if (is_same_module(ingest, line->module, module))
            vector_push(&profile->instruction_lines,
                        (struct instruction_line){module, line->address,
                                                  copy_string(ingest, line->function),
                                                  copy_string(ingest, line->file), line->line,
                                                  copy_string(ingest, line->callee)});
}

void ingest_keep_hot_code(struct ingest *ingest, const struct binary *binary,
                          const struct symbol_result *result) {
    struct profile *profile = ingest->profile;
    if (result->status != BINARY_FOUND && ingest->earlier)
        copy_earlier_code(ingest, binary->module);
    vector_for_each (function, &result->functions)
        vector_push(&profile->machine_code,
                    (struct machine_code){binary->module, function->elf_machine, function->address,
                                          profile_intern(profile, function->digits)});
    struct instruction_line last = {0};
    const struct symbol_frame *last_frame = NULL;
    SCOPED(id_map_deinit) struct id_map is_library_file = {0};
    vector_for_each (instruction, &result->instructions) {
        const struct symbol_frame *frame =
            telling_frame(result, instruction->address, &is_library_file);
        bool is_in_same_code =
            last_frame && frame->name == last_frame->name && frame->file == last_frame->file;
        last_frame = frame;
        struct instruction_line line = {
            binary->module,
            instruction->address,
            is_in_same_code ? last.function : profile_intern(profile, frame->name),
            is_in_same_code ? last.file : profile_intern(profile, frame->file),
            frame->line,
            profile_intern(profile, instruction->callee)};
        if (line.function != last.function || line.file != last.file || line.line != last.line ||
            line.callee || line.address < last.address ||
            line.address > last.address + LONGEST_INSTRUCTION_BYTES)
            vector_push(&profile->instruction_lines, line);
        last = line;
    }
}
