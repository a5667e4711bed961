#include "toolchain/types/virtuals.h"

#include "base/containers.h"
#include "toolchain/names.h"
#include "toolchain/types/answers.h"

#include <string.h>

const char *gp_arguments_in(const char *function) {
    const char *const end = function + strlen(function);
    const char *close = strrchr(function, ')');
    if (!close || strpbrk(close, ":>") || g_str_has_suffix(function, "operator()"))
        return end;
    int depth = 0;
    for (const char *c = close + 1; c > function; c--) {
        depth += (c[-1] == ')') - (c[-1] == '(');
        if (!depth)
            return c - 1;
    }
    return end;
}

static void add_implemented(GPtrArray *names, const gp_cubin *cubin, const gp_symbol *vtable) {
    for (guint i = 0; vtable->relocations && i < vtable->relocations->len; i++) {
        const guint target = g_array_index(vtable->relocations, gp_relocation, i).target;
        g_autofree char *name = gp_demangle(cubin->symbols[target].name);
        // A thunk leads to a function that has an entry of its own.
        if (strstr(name, "::") && !strstr(name, "thunk to ") && !strstr(name, "::gpuplug_last("))
            gp_strings_add(names, "%s", name);
    }
}

// "area" for "Shape::area". Which class overrides a function is no part of a layout.
static const char *unqualified(const char *name) {
    const char *colons = strstr(name, "::operator");
    colons = colons ? colons : g_strrstr(name, "::");
    return colons ? colons + 2 : name;
}

// "float area(int) const" for "float (Shape::*)(int) const{16,8}".
static char *write_signature(const char *name, const char *pointer) {
    g_autofree char *spelt = gp_interface_type(pointer);
    g_autofree char *type = gp_canonical_type_name(spelt);
    const char *star = strstr(type, "::*)");
    if (!star)
        return g_strconcat(type, " ", name, NULL);
    const char *after = star + strlen("::*)");
    g_autofree char *before = g_strndup(type, (size_t)(after - type));
    return g_strdup_printf("%.*s%s%s", (int)(gp_arguments_in(before) - before), before, name,
                           after);
}

// Describes one virtual function. FALSE if the answer to its probe is still to come.
static gboolean describe(gp_probes *probes, const gp_debug_info *info, const char *function,
                         gp_virtual *described) {
    *described = (gp_virtual){.slot = GP_UNKNOWN_SLOT, .signature = "the destructor"};
    if (strstr(function, "::~"))
        return TRUE;
    g_autoptr(GString) whole = g_string_new(function);
    g_string_replace(whole, "<unnamed>::", "", 0);
    const char *arguments = gp_arguments_in(whole->str);
    g_autofree char *name = g_strndup(whole->str, (size_t)(arguments - whole->str));
    const gp_probe *probe =
        *arguments ? gp_probes_ask(probes, "METHOD_OVERLOAD (&%s), %s", name, arguments)
                   : gp_probes_ask(probes, "METHOD (&%s)", name);
    const gp_symbol *pointer = gp_answer_symbol(info, probe, "method");
    const char *type = gp_answer_text(gp_answer_symbol(info, probe, "text"));
    if (!pointer || !pointer->data || pointer->size < sizeof(guint64) || !type) {
        g_autofree char *known = g_strconcat(unqualified(name), arguments, NULL);
        described->signature = gp_debug_info_keep(info, gp_canonical_type_name(known));
        return probe->refusal != NULL;
    }
    guint64 offset = 0; // in the vtable, plus one
    memcpy(&offset, pointer->data, sizeof offset);
    described->slot = (unsigned)(offset / sizeof(guint64));
    described->signature = gp_debug_info_keep(info, write_signature(unqualified(name), type));
    described->type = gp_answer_function(info, probe);
    described->expression = gp_debug_info_keep(info, gp_answer_function_type(probe));
    return TRUE;
}

// The sort is stable, so functions whose slots are unknown stay in the compiler's order.
static int by_slot(const void *first, const void *second) {
    const gp_virtual *a = first;
    const gp_virtual *b = second;
    if (a->slot != b->slot)
        return a->slot < b->slot ? -1 : 1;
    return a->slot == GP_UNKNOWN_SLOT ? 0 : strcmp(a->signature, b->signature);
}

static void add_once(GArray *virtuals, gp_virtual function) {
    GP_EACH(const gp_virtual, known, virtuals) {
        if (known->slot == function.slot && g_str_equal(known->signature, function.signature))
            return;
    }
    g_array_append_val(virtuals, function);
}

GArray *gp_virtuals_of(gp_probes *probes, const gp_debug_info *info, const char *type,
                       const gp_symbol *own) {
    const gp_probe *concrete = gp_probes_ask(probes, "CONCRETE %s", type);
    const gp_probe *derived = gp_probes_ask(probes, "VTABLE %s", type);
    const gp_symbol *vtable = derived->refusal ? own : gp_answer_vtable(info, derived);
    if (!vtable)
        return NULL;
    g_autoptr(GPtrArray) names = gp_strings_new();
    add_implemented(names, info->cubin, vtable);
    gp_probe_pure_virtuals(concrete, names);

    g_autoptr(GArray) virtuals = g_array_new(FALSE, FALSE, sizeof(gp_virtual));
    gboolean answered = TRUE;
    for (guint i = 0; i < names->len; i++) {
        gp_virtual function;
        answered &= describe(probes, info, names->pdata[i], &function);
        add_once(virtuals, function);
    }
    g_array_sort(virtuals, by_slot);
    return answered ? g_steal_pointer(&virtuals) : NULL;
}
