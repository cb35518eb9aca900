// The rule that leads from an address to its caller, small enough to cache as one word. Runs in the
// signal handler: no lock, no allocation, no exit.
//
// Nearly all compiled code needs only sp, the frame pointer and pc: the caller's sp (the CFA) is sp
// or fp plus a constant, and the return address and fp are unchanged or saved at fixed places
// below it. Anything else is read from .eh_frame again on each use.
#pragma once

#include "walk/address_space.h"
#include "walk/native/cfi.h"

enum rule_kind {
    RULE_FROM_SP = 1,
    RULE_FROM_FP,
    RULE_ROOT,
    RULE_ENTRY_STUB, // a root whose "return address" is its first instruction (makecontext)
    RULE_SIGNAL_RETURN,
    RULE_COMPLEX,
    RULE_NONE,
};

enum { RULE_WORDS_BITS = 12, RULE_MODULE_BITS = 12, RULE_OFFSET_BITS = 24 };

union unwind_rule {
    uint64_t word;
    struct {
        unsigned kind : 4;
        unsigned module : RULE_MODULE_BITS;
        // Below the CFA; 0 if the register is unchanged.
        uint64_t saved_fp_words : RULE_WORDS_BITS;
        uint64_t saved_return_words : RULE_WORDS_BITS;
        uint64_t cfa_offset : RULE_OFFSET_BITS;
    };
};

static inline uint64_t rule_return_slot(union unwind_rule rule, uint64_t cfa) {
    return cfa - return_address_depth(sizeof(uint64_t) * rule.saved_return_words);
}

union unwind_rule rule_compute(struct address_space *space, uint64_t pc, bool is_return_address);
// The whole row, for RULE_COMPLEX or to follow every register.
bool rule_read_row(const struct address_space *space, union unwind_rule rule, uint64_t address,
                   struct cfi_row *row);

static inline bool rule_returns_by_register(union unwind_rule rule) {
    return HAS_LINK_REGISTER && rule.kind <= RULE_FROM_FP && !rule.saved_return_words;
}

// A return address is looked up one byte earlier, since a last call returns into the next function.
static inline uint64_t instruction_address(uint64_t pc, bool is_return_address) {
    return pc - is_return_address;
}

static inline uint64_t rule_key(const struct address_space *space, uint64_t pc,
                                bool is_return_address) {
    return 2 * pc + (is_return_address + space->rule_generation * 0xff51afd7ed558ccdu);
}

static inline union unwind_rule rule_find(struct address_space *space, uint64_t pc,
                                          bool is_return_address) {
    uint64_t key = rule_key(space, pc, is_return_address);
    union unwind_rule rule = {.word =
                                  space->rule_cache ? word_cache_get(space->rule_cache, key) : 0};
    if (LIKELY(rule.word))
        return rule;
    rule = rule_compute(space, pc, is_return_address);
    // A module may yet be loaded where there is none now.
    if (space->rule_cache && rule.module != GENERATED_CODE)
        word_cache_put(space->rule_cache, key, rule.word);
    return rule;
}
