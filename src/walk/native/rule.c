// Runs in the signal handler: no lock, no allocation, no exit.
#include "walk/native/rule.h"

_Static_assert(sizeof(union unwind_rule) == sizeof(uint64_t), "a rule is one word");
_Static_assert(MAX_MODULES <= 1 << RULE_MODULE_BITS, "a module's id fits in a rule");

enum { WORD_BYTES = sizeof(uint64_t) };

// How far below the CFA the register is saved; 0 if that does not fit a rule.
static uint64_t saved_words(const struct cfi_rule *saved) {
    uint64_t depth = -(uint64_t)saved->offset;
    bool fits = saved->kind == CFI_AT_CFA_OFFSET && depth % WORD_BYTES == 0 &&
                depth < WORD_BYTES << RULE_WORDS_BITS;
    return fits ? depth / WORD_BYTES : 0;
}

static enum rule_kind simplify(const struct cfi_row *row, union unwind_rule *rule) {
    const struct cfi_rule *cfa = &row->cfa, *pc = &row->registers[REGISTER_RETURN];
    const struct cfi_rule *fp = &row->registers[REGISTER_FP];
    if (pc->kind == CFI_UNDEFINED)
        return RULE_ROOT;
    uint64_t return_depth = WORD_BYTES * saved_words(pc);
    bool is_in_register = HAS_LINK_REGISTER && pc->kind == CFI_UNCHANGED;
    if (cfa->kind != CFI_IS_REGISTER_OFFSET || cfa->offset < (is_in_register ? 0 : 1) ||
        cfa->offset >> RULE_OFFSET_BITS || (!return_depth && !is_in_register) ||
        return_address_depth(return_depth) != return_depth ||
        (fp->kind != CFI_UNCHANGED && !saved_words(fp)) ||
        row->registers[REGISTER_SP].kind != CFI_UNCHANGED)
        return RULE_COMPLEX;
    rule->saved_fp_words = saved_words(fp);
    rule->saved_return_words = saved_words(pc);
    rule->cfa_offset = cfa->offset;
    if (cfa->base_register == REGISTER_SP)
        return RULE_FROM_SP;
    return cfa->base_register == REGISTER_FP ? RULE_FROM_FP : RULE_COMPLEX;
}

// On aarch64 the PLT pushes a pair of words for glibc's lazy binder, whose rules leave them out of
// its frame. No other function keeps its return address above the CFA.
static bool is_lazy_binder(const struct cfi_row *row) {
    const struct cfi_rule *pc = &row->registers[REGISTER_RETURN];
    return HAS_LINK_REGISTER && pc->kind == CFI_AT_CFA_OFFSET && pc->offset == WORD_BYTES &&
           row->cfa.kind == CFI_IS_REGISTER_OFFSET && row->cfa.base_register == REGISTER_SP;
}

static void include_pushed_pair(struct cfi_row *row) {
    row->cfa.offset += 2 * WORD_BYTES;
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        if (row->registers[number].kind == CFI_AT_CFA_OFFSET)
            row->registers[number].offset -= 2 * WORD_BYTES;
    if (row->cfa.offset == 0) // it has popped the pair again
        row->registers[REGISTER_RETURN].kind = CFI_UNCHANGED;
}

static bool read_true_row(const struct fde *fde, uint64_t address, struct cfi_row *row) {
    // The binder's rules may begin only after its landing pad.
    bool is_at_pad = HAS_LINK_REGISTER && address == fde->start &&
                     cfi_row_at(fde, address + sizeof(uint32_t), row) && is_lazy_binder(row) &&
                     row->cfa.offset == 0;
    if (!is_at_pad && !cfi_row_at(fde, address, row))
        return false;
    if (is_lazy_binder(row))
        include_pushed_pair(row);
    return true;
}

static bool is_entry_stub(struct address_space *space, const struct eh_frame *tables, uint64_t pc) {
    struct fde fde;
    uint64_t target;
    return eh_frame_find(tables, pc, &fde) && fde.start == pc &&
           !follows_call(space->memory, pc, &target);
}

static const struct eh_frame *tables_for(const struct address_space *space, union unwind_rule rule,
                                         uint64_t address) {
    const struct eh_frame *registered =
        rule.module == GENERATED_CODE && space->find_generated_tables
            ? space->find_generated_tables(space, address)
            : NULL;
    return registered ? registered : &space->modules[rule.module].tables;
}

static enum rule_kind read_epilogue(struct memory *memory, uint64_t pc, union unwind_rule *rule) {
    bool restores_fp = false;
    rule->cfa_offset = epilogue_frame_bytes(memory, pc, &restores_fp);
    rule->saved_return_words = 1;
    rule->saved_fp_words = restores_fp ? 2 : 0;
    return rule->cfa_offset ? RULE_FROM_SP : RULE_NONE;
}

static enum rule_kind read_plt_header(struct memory *memory, uint64_t pc, union unwind_rule *rule) {
    rule->cfa_offset = plt_header_frame_bytes(memory, pc);
    return rule->cfa_offset ? RULE_FROM_SP : RULE_NONE;
}

union unwind_rule rule_compute(struct address_space *space, uint64_t pc, bool is_return_address) {
    uint64_t address = instruction_address(pc, is_return_address);
    union unwind_rule rule = {.kind = RULE_NONE, .module = space->find_module(space, address)};
    const struct eh_frame *tables = tables_for(space, rule, address);
    struct fde fde;
    struct cfi_row row;
    bool has_fde = eh_frame_find(tables, address, &fde);
    if (has_fde ? fde.is_signal_frame : is_signal_return(space->memory, pc))
        rule.kind = RULE_SIGNAL_RETURN;
    else if (is_return_address && (!has_fde || fde.end == pc) && is_entry_stub(space, tables, pc))
        rule.kind = RULE_ENTRY_STUB;
    else if (has_fde && read_true_row(&fde, address, &row))
        rule.kind = simplify(&row, &rule);
    else if (is_return_address && rule.module == GENERATED_CODE)
        rule.kind = read_epilogue(space->memory, pc, &rule);
    else if (!is_return_address && rule.module != GENERATED_CODE)
        rule.kind = read_plt_header(space->memory, pc, &rule);
    return rule;
}

bool rule_read_row(const struct address_space *space, union unwind_rule rule, uint64_t address,
                   struct cfi_row *row) {
    struct fde fde;
    return eh_frame_find(tables_for(space, rule, address), address, &fde) &&
           read_true_row(&fde, address, row);
}
