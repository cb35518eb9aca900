#include "symbols/dwarf_names.h"

#include "base/demangle.h"

#include <dwarf.h>

// Damaged DWARF can refer in circles.
enum { MAX_LINKS = 16, MAX_SCOPE_DEPTH = 64, MAX_STEPS_PER_NAME = 400 };

struct child_list {
    size_t first;
    size_t count;
};

struct namer {
    struct scope_index *index;
    struct text *text;
    int steps_left;
};

void scope_index_deinit(struct scope_index *index) {
    id_map_deinit(&index->list_of_scope);
    vector_deinit(&index->lists);
    vector_deinit(&index->children);
}

// libdw looks for the target of dwz -5's references in the file that they are in.
static bool find_target(Dwarf_Attribute *reference, Dwarf_Die *target) {
    if (!reference || (reference->form != DW_FORM_ref_sup4 && reference->form != DW_FORM_ref_sup8))
        return dwarf_formref_die(reference, target) != NULL;
    Dwarf_Attribute as_number = *reference;
    as_number.form = reference->form == DW_FORM_ref_sup4 ? DW_FORM_data4 : DW_FORM_data8;
    Dwarf_Word offset;
    return dwarf_formudata(&as_number, &offset) == 0 &&
           dwarf_offdie(dwarf_getalt(dwarf_cu_getdwarf(reference->cu)), offset, target);
}

static bool follow(Dwarf_Die *entry, unsigned attribute, Dwarf_Die *target) {
    Dwarf_Attribute value;
    Dwarf_Die found;
    if (!find_target(dwarf_attr(entry, attribute, &value), &found))
        return false;
    *target = found;
    return true;
}

Dwarf_Attribute *dwarf_attribute_of(Dwarf_Die *entry, unsigned attribute, Dwarf_Attribute *value) {
    Dwarf_Die holder = *entry;
    for (int i = 0; i < MAX_LINKS; i++) {
        if (dwarf_attr(&holder, attribute, value))
            return value;
        if (!follow(&holder, DW_AT_abstract_origin, &holder) &&
            !follow(&holder, DW_AT_specification, &holder))
            break;
    }
    return NULL;
}

bool dwarf_has(Dwarf_Die *entry, unsigned attribute) {
    Dwarf_Attribute value;
    return dwarf_attribute_of(entry, attribute, &value) != NULL;
}

const char *dwarf_string_of(Dwarf_Die *entry, unsigned attribute) {
    Dwarf_Attribute value;
    return dwarf_formstring(dwarf_attribute_of(entry, attribute, &value));
}

uint64_t dwarf_number_of(Dwarf_Die *entry, unsigned attribute) {
    Dwarf_Attribute value;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attribute_of(entry, attribute, &value), &number) ? 0 : number;
}

const char *dwarf_linkage_name_of(Dwarf_Die *entry) {
    return dwarf_string_of(entry, DW_AT_linkage_name)
               ?: dwarf_string_of(entry, DW_AT_MIPS_linkage_name);
}

Dwarf_Die dwarf_origin_of(Dwarf_Die *entry) {
    Dwarf_Die origin = *entry;
    for (int i = 0; i < MAX_LINKS && follow(&origin, DW_AT_abstract_origin, &origin);)
        i++;
    return origin;
}

// The entry that stands inside its namespace or class.
static Dwarf_Die declaration_of(Dwarf_Die *entry) {
    Dwarf_Die found = *entry;
    for (int i = 0; i < MAX_LINKS; i++)
        if (!follow(&found, DW_AT_abstract_origin, &found) &&
            !follow(&found, DW_AT_specification, &found) &&
            !follow(&found, DW_AT_signature, &found))
            break;
    return found;
}

static struct child_list children_of(struct scope_index *index, Dwarf_Die *scope) {
    uint32_t id;
    if (id_map_get(&index->list_of_scope, (uintptr_t)scope->addr, &id))
        return index->lists.items[id];
    struct child_list list = {.first = index->children.count};
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child))
        vector_push(&index->children, child.addr);
    list.count = index->children.count - list.first;
    id_map_set(&index->list_of_scope, (uintptr_t)scope->addr, index->lists.count);
    vector_push(&index->lists, list);
    return list;
}

// The nearest scope around the entry that is not a block; false if that is its unit. Entries lie in
// the order of a walk, so each step down takes the last child that is not past the entry.
static bool find_parent(struct scope_index *index, Dwarf_Die *entry, Dwarf_Die *parent) {
    Dwarf_Die scope;
    bool has_parent = false;
    if (!dwarf_diecu(entry, &scope, NULL, NULL))
        return false;
    for (int depth = 0; depth < MAX_SCOPE_DEPTH; depth++) {
        struct child_list list = children_of(index, &scope);
        size_t low = list.first + count_leading(child, index->children.items + list.first,
                                                list.count, *child <= entry->addr);
        if (low == list.first)
            break;
        scope = (Dwarf_Die){.addr = index->children.items[low - 1], .cu = entry->cu};
        if (scope.addr == entry->addr)
            return has_parent;
        if (dwarf_tag(&scope) != DW_TAG_lexical_block) {
            *parent = scope;
            has_parent = true;
        }
    }
    return false;
}

static bool is_closure(Dwarf_Die *entry) {
    int tag = dwarf_tag(entry);
    if (tag != DW_TAG_structure_type && tag != DW_TAG_class_type)
        return false;
    const char *name = dwarf_string_of(entry, DW_AT_name);
    if (name)
        return string_starts_with(name, "<lambda") || string_starts_with(name, "._anon_");
    Dwarf_Die child;
    for (int end = dwarf_child(entry, &child); !end; end = dwarf_siblingof(&child, &child)) {
        const char *member = dwarf_string_of(&child, DW_AT_name) ?: "";
        if (string_starts_with(member, "operator()") || strstr(member, "<lambda>"))
            return true;
    }
    return false;
}

bool dwarf_find_closure(struct scope_index *index, Dwarf_Die *function, Dwarf_Die *closure) {
    Dwarf_Die declaration = declaration_of(function);
    return find_parent(index, &declaration, closure) && is_closure(closure);
}

static uint64_t source_position(Dwarf_Die *entry) {
    return key_of_pair(dwarf_number_of(entry, DW_AT_decl_line),
                       dwarf_number_of(entry, DW_AT_decl_column));
}

static unsigned count_earlier_closures(Dwarf_Die *scope, Dwarf_Die *closure, int depth) {
    unsigned count = 0;
    uint64_t position = source_position(closure);
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end; end = dwarf_siblingof(&child, &child)) {
        if (dwarf_tag(&child) == DW_TAG_lexical_block && depth < MAX_SCOPE_DEPTH)
            count += count_earlier_closures(&child, closure, depth + 1);
        else if (is_closure(&child))
            count += (COMPARE(source_position(&child), position)
                          ?: COMPARE(child.addr, closure->addr)) < 0;
    }
    return count;
}

static bool append_demangled(struct namer *namer, Dwarf_Die *function) {
    const char *symbol = dwarf_linkage_name_of(function);
    SCOPED_TEXT name = {0};
    SCOPED_TEXT signature = {0};
    if (!symbol || !demangle(symbol, &name, &signature))
        return false;
    text_append(namer->text, text_string(&name));
    return true;
}

static void append_qualified(struct namer *namer, Dwarf_Die *entry) {
    if (namer->steps_left-- <= 0)
        return;
    int tag = dwarf_tag(entry);
    if (tag == DW_TAG_subprogram && append_demangled(namer, entry))
        return;
    Dwarf_Die declaration = declaration_of(entry), parent;
    bool has_parent = find_parent(namer->index, &declaration, &parent);
    if (has_parent) {
        append_qualified(namer, &parent);
        text_append(namer->text, "::");
    }
    const char *name =
        dwarf_string_of(entry, DW_AT_name) ?: dwarf_string_of(&declaration, DW_AT_name);
    if (is_closure(&declaration))
        text_printf(namer->text, "{lambda#%u}",
                    1 + (has_parent ? count_earlier_closures(&parent, &declaration, 0) : 0));
    else if (name)
        text_append(namer->text, name);
    else
        text_append(namer->text,
                    tag == DW_TAG_namespace ? "(anonymous namespace)" : "{unnamed type}");
}

void dwarf_append_qualified_name(struct scope_index *index, Dwarf_Die *entry, struct text *name) {
    append_qualified(&(struct namer){index, name, MAX_SCOPE_DEPTH}, entry);
}

bool dwarf_has_c_linkage(struct scope_index *index, Dwarf_Die *function) {
    const char *name = dwarf_string_of(function, DW_AT_name) ?: "";
    if (!dwarf_has(function, DW_AT_external) || strchr(name, '<') ||
        string_starts_with(name, "operator"))
        return false;
    Dwarf_Die scope = declaration_of(function), parent;
    for (; find_parent(index, &scope, &parent); scope = parent)
        if (dwarf_tag(&parent) != DW_TAG_namespace || !dwarf_string_of(&parent, DW_AT_name))
            return false;
    return true;
}

static const char *usual_spelling(const char *base_type) {
    static const char *const spellings[][2] = {
        {"long int", "long"},           {"long unsigned int", "unsigned long"},
        {"short int", "short"},         {"short unsigned int", "unsigned short"},
        {"long long int", "long long"}, {"long long unsigned int", "unsigned long long"}};
    for (size_t i = 0; i < ARRAY_COUNT(spellings); i++)
        if (string_equals(base_type, spellings[i][0]))
            return spellings[i][1];
    return base_type;
}

// What a type adds after the one that it refers to, or NULL if it stands alone.
static const char *type_suffix(int tag) {
    switch (tag) {
    case DW_TAG_pointer_type:
        return "*";
    case DW_TAG_reference_type:
        return "&";
    case DW_TAG_rvalue_reference_type:
        return "&&";
    case DW_TAG_const_type:
        return " const";
    case DW_TAG_volatile_type:
        return " volatile";
    case DW_TAG_array_type:
        return " []";
    case DW_TAG_ptr_to_member_type:
        return " ::*";
    case DW_TAG_typedef:
    case DW_TAG_restrict_type:
        return "";
    default:
        return NULL;
    }
}

static bool type_of(Dwarf_Die *entry, Dwarf_Die *type) {
    Dwarf_Attribute value;
    return find_target(dwarf_attribute_of(entry, DW_AT_type, &value), type);
}

static void append_parameter_list(struct namer *namer, Dwarf_Die *function);

// A parameter's own const is no part of a signature.
static void append_type_of(struct namer *namer, Dwarf_Die *entry, bool is_outermost) {
    Dwarf_Die type, target;
    if (namer->steps_left-- <= 0 || !type_of(entry, &type)) {
        text_append(namer->text, "void");
        return;
    }
    int tag = dwarf_tag(&type);
    const char *suffix = type_suffix(tag);
    bool has_target = suffix && type_of(&type, &target);
    if (has_target && tag != DW_TAG_typedef && dwarf_tag(&target) == DW_TAG_subroutine_type) {
        append_type_of(namer, &target, false);
        text_printf(namer->text, " (%s)", suffix);
        append_parameter_list(namer, &target);
    } else if (suffix &&
               !(tag == DW_TAG_typedef && has_target && !dwarf_string_of(&target, DW_AT_name) &&
                 !type_suffix(dwarf_tag(&target)))) {
        bool is_qualifier = !*suffix || tag == DW_TAG_const_type || tag == DW_TAG_volatile_type;
        append_type_of(namer, &type, is_outermost && is_qualifier);
        text_append(namer->text, is_outermost && is_qualifier ? "" : suffix);
    } else if (tag == DW_TAG_base_type) {
        text_append(namer->text, usual_spelling(dwarf_string_of(&type, DW_AT_name) ?: ""));
    } else { // a class, an enum, or the typedef that names a nameless one
        append_qualified(namer, &type);
    }
}

// Of `this`, which is itself const in a method's body.
static bool points_to_const(Dwarf_Die *parameter) {
    Dwarf_Die type = *parameter;
    for (int i = 0; i < MAX_LINKS && type_of(&type, &type); i++)
        if (dwarf_tag(&type) == DW_TAG_pointer_type)
            return type_of(&type, &type) && dwarf_tag(&type) == DW_TAG_const_type;
    return false;
}

struct parameter_list {
    size_t count;
    bool is_const_method;
};

static void append_parameters_in(struct namer *namer, Dwarf_Die *scope,
                                 struct parameter_list *list) {
    Dwarf_Die child;
    for (int end = dwarf_child(scope, &child); !end && namer->steps_left > 0;
         end = dwarf_siblingof(&child, &child)) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_GNU_formal_parameter_pack) {
            namer->steps_left--;
            append_parameters_in(namer, &child, list);
        } else if (tag == DW_TAG_unspecified_parameters) {
            text_append(namer->text, list->count++ ? ", ..." : "...");
        } else if (tag == DW_TAG_formal_parameter && dwarf_hasattr(&child, DW_AT_artificial)) {
            list->is_const_method |= points_to_const(&child);
        } else if (tag == DW_TAG_formal_parameter) {
            text_append(namer->text, list->count++ ? ", " : "");
            append_type_of(namer, &child, true);
        }
    }
}

static void append_parameter_list(struct namer *namer, Dwarf_Die *function) {
    struct parameter_list list = {0};
    text_append(namer->text, "(");
    append_parameters_in(namer, function, &list);
    text_append(namer->text, list.is_const_method ? ") const" : ")");
}

void dwarf_append_parameters(struct scope_index *index, Dwarf_Die *function, struct text *name) {
    append_parameter_list(&(struct namer){index, name, MAX_STEPS_PER_NAME}, function);
}
