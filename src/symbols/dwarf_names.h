// Names for functions to which DWARF gives no linkage name, built from their scopes and types in
// the style of the demangler. gcc gives none to a static function or a lambda, and an inlined
// function has no symbol to fall back on.
#pragma once

#include "base/table.h"
#include "base/text.h"
#include "base/vector.h"

#include <elfutils/libdw.h>

// DWARF has no link from an entry to its parent: this remembers the children of the scopes that
// were searched. A zeroed one is ready.
struct scope_index {
    struct id_map list_of_scope;
    VECTOR(struct child_list) lists;
    VECTOR(void *) children;
};

void scope_index_deinit(struct scope_index *index);

// Appends namespace::class::name, or module::procedure.
void dwarf_append_qualified_name(struct scope_index *index, Dwarf_Die *entry, struct text *name);
// Appends "(int, char const*) const".
void dwarf_append_parameters(struct scope_index *index, Dwarf_Die *function, struct text *name);
// Whether a C++ function without a linkage name is extern "C".
bool dwarf_has_c_linkage(struct scope_index *index, Dwarf_Die *function);
// The class that a lambda's operator() belongs to.
bool dwarf_find_closure(struct scope_index *index, Dwarf_Die *function, Dwarf_Die *closure);

// These look through abstract origins and specifications. NULL or 0 if absent.
Dwarf_Attribute *dwarf_attribute_of(Dwarf_Die *entry, unsigned attribute, Dwarf_Attribute *value);
bool dwarf_has(Dwarf_Die *entry, unsigned attribute);
const char *dwarf_string_of(Dwarf_Die *entry, unsigned attribute);
uint64_t dwarf_number_of(Dwarf_Die *entry, unsigned attribute);
const char *dwarf_linkage_name_of(Dwarf_Die *entry);
// The entry that all the inlined and compiled copies of a function refer to.
Dwarf_Die dwarf_origin_of(Dwarf_Die *entry);
