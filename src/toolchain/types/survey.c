#include "toolchain/types/survey.h"

#include "base/words.h"
#include "toolchain/names.h"
#include "toolchain/types/answers.h"
#include "toolchain/types/spellings.h"
#include "toolchain/types/virtuals.h"

#include <string.h>

#define PLAIN "::gpuplug::probe::plain"
#define TARGET "::gpuplug::probe::target"

typedef struct walk {
    const gp_survey *survey;
    GHashTable *surveyed;    // the layouts of classes and enums
    const char *context;     // a demangled symbol, from which qualified names are guessed
    const gp_symbol *vtable; // of the class that the walk starts at, or NULL
} walk;

// Debug information has "Shape" for "ns::Shape", which `context` may mention.
static char *guess_name(const char *context, const gp_layout *layout) {
    while (layout->target)
        layout = layout->target;
    g_autofree char *word = g_strndup(layout->name, strcspn(layout->name, "<"));
    for (const char *at = *word ? strstr(context, word) : NULL; at; at = strstr(at + 1, word)) {
        const char *start = at;
        const char *end = at + strlen(word);
        if ((at > context && gp_is_identifier_char(at[-1])) || gp_is_identifier_char(*end))
            continue;
        while (start > context && (gp_is_identifier_char(start[-1]) || start[-1] == ':'))
            start--;
        for (int depth = 0; *end && (depth || *end == '<'); end++)
            depth += (*end == '<') - (*end == '>');
        if (*start != ':')
            return g_strndup(start, (size_t)(end - start));
    }
    return g_strdup(layout->name);
}

// Whether `type` is known to name `layout`. It may be a guess, and asking completes the class.
static gboolean names(const gp_survey *s, const char *type, const gp_layout *layout) {
    const gp_layout *named = gp_answer_type(s->info, gp_probes_ask(s->probes, "TYPE %s", type));
    // Debug information describes some classes twice.
    return named &&
           (named == layout || layout->subobject ||
            (named->size == layout->size && gp_layout_agrees(named, "", layout, "", NULL)));
}

// An expression for the type of a member of the class `type`. The members of an anonymous union
// are named as its owner's.
static char *member_type(const char *type, const gp_member *member) {
    if (member->base || !*member->name)
        return g_strdup(member->base ? member->name : type);
    return g_strdup_printf("decltype(" PLAIN "<%s>::%s)", type, member->name);
}

static const char *elements_of(const gp_survey *s, const char *type) {
    const gp_probe *probe = gp_probes_ask(s->probes, "ELEMENTS %s", type);
    return gp_answer_text(gp_answer_symbol(s->info, probe, "text"));
}

// What `elements` in spelling.cuh makes of a type that is no array: an enum's underlying type, or a
// class's qualified name. NULL unless `type` is known to name `layout`.
static const char *spelling_of(const gp_survey *s, const gp_layout *layout, const char *type) {
    const char *text = elements_of(s, type);
    if (!names(s, type, layout) || !text || !g_str_has_prefix(text, "1 "))
        return NULL;
    g_autofree char *spelt = gp_interface_type(text + strlen("1 "));
    return gp_debug_info_keep(s->info, gp_canonical_type_name(spelt));
}

static void survey_type(const walk *w, gp_layout *layout, const char *type);

static void survey_class(const walk *w, gp_layout *layout, const char *type) {
    const gp_survey *s = w->survey;
    if (!layout->size)
        names(s, type, layout);
    if (layout->dynamic && !layout->virtuals) {
        const gboolean right = names(s, type, layout);
        GArray *virtuals = gp_virtuals_of(s->probes, s->info, type, w->vtable);
        if (right)
            layout->virtuals = virtuals;
        else if (virtuals)
            g_array_unref(virtuals);
    }
    walk inner = *w;
    inner.vtable = NULL;
    for (guint i = 0; layout->virtuals && i < layout->virtuals->len; i++) {
        const gp_virtual *function = &g_array_index(layout->virtuals, gp_virtual, i);
        if (function->type)
            survey_type(&inner, function->type, function->expression);
    }
    GP_EACH(const gp_member, member, layout->members) {
        g_autofree char *its_type = member_type(type, member);
        survey_type(&inner, member->type, its_type);
    }
}

// Part 0 of a function is its result, and the rest are its arguments.
static void survey_function_type(const walk *w, const gp_layout *layout, const char *type) {
    for (guint i = 0; i <= layout->members->len; i++) {
        g_autofree char *part =
            type ? g_strdup_printf("::gpuplug::probe::part<%u, %s>", i, type) : NULL;
        survey_type(w, i ? g_array_index(layout->members, gp_member, i - 1).type : layout->target,
                    part);
    }
}

// Completes a layout and those that it leads to. `type` is an expression for its type, or NULL to
// guess one.
static void survey_type(const walk *w, gp_layout *layout, const char *type) {
    if (layout->kind == GP_LAYOUT_FUNCTION) {
        survey_function_type(w, layout, type);
    } else if (layout->target) {
        g_autofree char *target =
            type ? g_strdup_printf("%s<%s>", layout->kind == GP_LAYOUT_REFERENCE ? PLAIN : TARGET,
                                   type)
                 : NULL;
        survey_type(w, layout->target, target);
    } else if (layout->kind != GP_LAYOUT_SCALAR && g_hash_table_add(w->surveyed, layout)) {
        g_autofree char *guess = type ? NULL : guess_name(w->context, layout);
        g_autofree char *plain = g_strdup_printf(PLAIN "<%s>", type ? type : guess);
        if (layout->kind == GP_LAYOUT_ENUM)
            layout->underlying = spelling_of(w->survey, layout, plain);
        else if (strchr(layout->name, '<'))
            layout->instance = spelling_of(w->survey, layout, plain);
        if (layout->kind == GP_LAYOUT_CLASS)
            survey_class(w, layout, type ? type : guess);
    }
}

// Whether some part of a value is known to be mutable.
static gboolean has_mutable(const gp_survey *s, const gp_layout *layout, const char *type) {
    if (layout->kind == GP_LAYOUT_ARRAY) {
        g_autofree char *element = g_strdup_printf(TARGET "<%s>", type);
        return has_mutable(s, layout->target, element);
    }
    gboolean any = FALSE;
    GP_EACH(const gp_member, member, layout->members) {
        if (member->type->kind == GP_LAYOUT_REFERENCE || g_str_equal(member->name, "__vptr"))
            continue;
        if (!member->base && *member->name) {
            const gp_probe *probe = gp_probes_ask(s->probes, "CONST %s, %s", member->name, type);
            const gp_symbol *flag = gp_answer_symbol(s->info, probe, "flag");
            any |= flag && flag->size && !(flag->data && *flag->data);
        }
        g_autofree char *its_type = member_type(type, member);
        any |= has_mutable(s, member->type, its_type);
    }
    return any;
}

static gp_symbol_type *add_symbol(const gp_survey *s, const char *symbol, const gp_layout *layout) {
    gp_symbol_type *added = g_new0(gp_symbol_type, 1);
    added->layout = layout;
    g_hash_table_insert(s->symbols, g_strdup(symbol), added);
    return added;
}

static gboolean can_be_named(const char *symbol, const char *name) {
    return !g_str_has_prefix(symbol, "_ZZ") && !g_str_has_prefix(name, "_Z") &&
           !strpbrk(name, "($");
}

// The scope that stands for a file has the name of its first external symbol in it, and that can
// be one that the object lacks.
static const char *debug_name(const gp_debug_info *info, const char *symbol, const char *name) {
    if (!info || g_hash_table_contains(info->defined, symbol) ||
        (!strstr(symbol, "_INTERNAL_") && !strstr(symbol, "_GLOBAL__N_")))
        return symbol;
    const char *found = NULL;
    for (guint i = 0; i < info->cubin->count; i++) {
        const char *candidate = info->cubin->symbols[i].name;
        g_autofree char *its_name = gp_demangle(candidate);
        if (!g_str_equal(its_name, name))
            continue;
        if (found)
            return symbol;
        found = candidate;
    }
    return found ? found : symbol;
}

static gp_layout *look_up(const gp_debug_info *info, const char *symbol) {
    return info ? g_hash_table_lookup(info->symbols, symbol) : NULL;
}

// The type of a record's first member is a pointer to that of the static.
static gp_layout *read_local(const gp_debug_info *info, const gp_symbol *record) {
    const gp_layout *described = record ? look_up(info, record->name) : NULL;
    return described && described->members->len
               ? g_array_index(described->members, gp_member, 0).type->target
               : NULL;
}

// `elements` is "12 float", or NULL.
static gp_shape read_shape(size_t size, const char *elements) {
    char *rest = NULL;
    const size_t count = elements ? g_ascii_strtoull(elements, &rest, 10) : 0;
    return (gp_shape){size, count, rest ? rest + (*rest == ' ') : NULL};
}

static void survey_variable(walk w, const gp_symbol *symbol, const char *bare) {
    const gp_survey *s = w.survey;
    const char *there = debug_name(s->info, bare, w.context);
    g_autofree char *type = NULL;
    const char *elements = NULL;
    gp_layout *layout = look_up(s->info, there);
    if (can_be_named(bare, w.context)) {
        type = g_strdup_printf("GPUPLUG_TYPE_OF(%s)", w.context);
        elements = elements_of(s, type);
    } else {
        layout = layout ? layout : read_local(s->info, gp_answer_local(s->info, there));
    }
    if (!layout)
        return;
    survey_type(&w, layout, type);
    gp_symbol_type *added = add_symbol(s, bare, layout);
    added->has_mutable = elements && strstr(elements, " const ") && has_mutable(s, layout, type);
    added->shape = read_shape(symbol->size, elements);
}

static void survey_vtable(walk w, const char *bare) {
    const gp_survey *s = w.survey;
    g_autofree char *type = gp_demangle_type(bare + strlen("_ZTV"));
    // The vtable of a base under construction has a name that does not demangle.
    if (g_str_equal(type, bare + strlen("_ZTV")))
        return;
    gp_layout *layout = gp_answer_type(s->info, gp_probes_ask(s->probes, "TYPE %s", type));
    if (s->info)
        w.vtable = g_hash_table_lookup(s->info->defined, debug_name(s->info, bare, w.context));
    if (!layout) {
        gp_probes_ask(s->probes, "CONCRETE %s", type); // now, to save a compile
        gp_probes_ask(s->probes, "VTABLE %s", type);
        return;
    }
    g_hash_table_remove(w.surveyed, layout); // a final class needs its own vtable
    survey_type(&w, layout, type);
    add_symbol(s, bare, layout);
}

// The names that the compiler, the driver and this library supply. The device runtime has only
// functions, so a variable such as `cudaScale` is the user's.
static gboolean is_built_in(const char *symbol, gp_symbol_kind kind) {
    if (gp_is_device_runtime(symbol))
        return kind == GP_SYMBOL_FUNCTION || kind == GP_SYMBOL_KERNEL;
    return !*symbol || *symbol == '$' || gp_is_drivers_name(symbol) ||
           g_str_has_prefix(symbol, "gpuplug_");
}

gboolean gp_is_imported(const gp_symbol *symbol) {
    return !symbol->defined && symbol->kind != GP_SYMBOL_OTHER &&
           symbol->kind != GP_SYMBOL_SHARED && !is_built_in(symbol->name, symbol->kind);
}

gboolean gp_is_offered(const gp_symbol *symbol) {
    return symbol->kind == GP_SYMBOL_FUNCTION && symbol->defined && !symbol->local &&
           !is_built_in(symbol->name, symbol->kind) && !strstr(symbol->name, "7gpuplug6detail");
}

// The length of "ns::Shape" in the name of a constructor or destructor of it; otherwise 0.
static int owner_of_special(const char *symbol, const char *name) {
    const char *colons = g_strrstr(name, "::");
    if (!colons)
        return 0;
    g_autofree char *owner = g_strndup(name, (size_t)(colons - name));
    g_autofree char *word = gp_last_identifier(owner);
    const gboolean constructor =
        g_str_equal(colons + 2, word) && (strstr(symbol, "C1E") || strstr(symbol, "C2E"));
    return constructor || colons[2] == '~' ? (int)(colons - name) : 0;
}

// Asks for the type of a function by its name. NULL for one that no expression reaches.
static const gp_probe *ask_for_function(const gp_survey *s, const char *symbol, const char *full) {
    const char *arguments = gp_arguments_in(full);
    g_autofree char *name = g_strndup(full, (size_t)(arguments - full));
    if (is_built_in(symbol, GP_SYMBOL_FUNCTION) || gp_is_library_name(name) ||
        g_str_has_prefix(symbol, "_ZZ") || g_str_has_prefix(symbol, "_ZT") || strchr(name, '$') ||
        (g_str_has_suffix(name, ">") && !strstr(name, "operator")))
        return NULL;
    if (!*arguments)
        return gp_probes_ask(s->probes, "FUNCTION (&%s)", name);
    const int owner = owner_of_special(symbol, name);
    if (owner)
        return gp_probes_ask(s->probes, "FUNCTION ((void (*)(%.*s *%s%s)0)", owner, name,
                             arguments[1] == ')' ? "" : ", ", arguments + 1);
    return gp_probes_ask(s->probes, "%s (&%s), %s",
                         g_str_has_suffix(arguments, ")") ? "OVERLOAD" : "MEMBER", name, arguments);
}

// A probe is preferred to the function's own description, since it also serves where the function
// is only declared, and gives an expression for each type in it.
static void survey_function(walk w, const char *bare) {
    const gp_survey *s = w.survey;
    const gp_probe *probe = ask_for_function(s, bare, w.context);
    gp_layout *layout = probe ? gp_answer_function(s->info, probe) : NULL;
    g_autofree char *type = layout ? gp_answer_function_type(probe) : NULL;
    layout = layout ? layout : look_up(s->info, debug_name(s->info, bare, w.context));
    if (!layout)
        return;
    if (!strstr(bare, "7gpuplug6detail")) // whose types are those of the interfaces
        survey_type(&w, layout, type);
    add_symbol(s, bare, layout);
}

static gboolean holds_state(const gp_object *object, const gp_symbol *symbol) {
    GP_EACH(const gp_variable, variable, object->variables) {
        if (variable->symbol == symbol->name)
            return TRUE;
    }
    return gp_is_imported(symbol);
}

static void survey_symbols(walk w, const gp_object *object, gboolean functions) {
    GP_EACH_SYMBOL(symbol, object->cubin) {
        if (functions != (symbol->kind == GP_SYMBOL_FUNCTION || symbol->kind == GP_SYMBOL_KERNEL))
            continue;
        g_autofree char *bare = gp_without_suffix(symbol->name);
        g_autofree char *name = gp_demangle(bare);
        w.context = name;
        if (functions)
            survey_function(w, bare);
        else if (g_str_has_prefix(bare, "_ZTV"))
            survey_vtable(w, bare);
        else if (holds_state(object, symbol))
            survey_variable(w, symbol, bare);
    }
}

static void survey_signature(walk w, const char *spelling) {
    const gp_survey *s = w.survey;
    g_autoptr(GPtrArray) types = gp_signature_types(spelling);
    w.context = spelling;
    for (guint i = 0; i < types->len; i++) {
        const char *type = types->pdata[i];
        gp_layout *layout = gp_answer_type(s->info, gp_probes_ask(s->probes, "TYPE %s", type));
        if (!layout)
            continue;
        survey_type(&w, layout, type);
        g_hash_table_insert(s->named, gp_canonical_type_name(type), layout);
    }
}

// A class is asked about under the first expression that reaches it, so guesses come last.
void gp_survey_run(const gp_survey *survey, const gp_object *object) {
    g_autoptr(GHashTable) surveyed = g_hash_table_new(NULL, NULL);
    const walk w = {.survey = survey, .surveyed = surveyed};
    GP_EACH(const gp_export, export, object->exports)
        survey_signature(w, export->interface);
    GP_EACH(const gp_declaration, slot, object->slots)
        survey_signature(w, slot->interface);
    GP_EACH(const gp_declaration, interface, object->interfaces)
        survey_signature(w, interface->interface);
    survey_symbols(w, object, FALSE);
    survey_symbols(w, object, TRUE);
}
