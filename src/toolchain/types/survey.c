#include "toolchain/types/survey.h"

#include "base/words.h"
#include "toolchain/object/names.h"
#include "toolchain/types/answers.h"
#include "toolchain/types/virtuals.h"

#include <string.h>

#define PLAIN "::gpuplug::probe::plain"
#define TARGET "::gpuplug::probe::target"

typedef struct walk {
    const gp_survey *survey;
    GHashTable *visited;     // the layouts of classes and enums
    const char *context;     // a demangled symbol, from which qualified names are guessed
    gboolean shared;         // the types are data that other code may hold, so all are completed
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
    return gp_answer_text(gp_answer_symbol(s->info, probe, "text"), 0);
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

static void visit(const walk *w, gp_layout *layout, const char *type);

static void visit_class(const walk *w, gp_layout *layout, const char *type) {
    const gp_survey *s = w->survey;
    if (!layout->size && w->shared)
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
    GP_EACH(const gp_member, member, layout->members) {
        g_autofree char *its_type = member_type(type, member);
        visit(&inner, member->type, its_type);
    }
}

// `type` is an expression for the layout's type, or NULL to guess one.
static void visit(const walk *w, gp_layout *layout, const char *type) {
    if (layout->kind == GP_LAYOUT_FUNCTION) {
        visit(w, layout->target, NULL);
        GP_EACH(const gp_member, argument, layout->members)
            visit(w, argument->type, NULL);
    } else if (layout->target) {
        g_autofree char *target =
            type ? g_strdup_printf("%s<%s>", layout->kind == GP_LAYOUT_REFERENCE ? PLAIN : TARGET,
                                   type)
                 : NULL;
        visit(w, layout->target, target);
    } else if (layout->kind != GP_LAYOUT_SCALAR && g_hash_table_add(w->visited, layout)) {
        g_autofree char *guess = type ? NULL : guess_name(w->context, layout);
        g_autofree char *plain = g_strdup_printf(PLAIN "<%s>", type ? type : guess);
        if (w->shared && layout->kind == GP_LAYOUT_ENUM)
            layout->underlying = spelling_of(w->survey, layout, plain);
        else if (w->shared && strchr(layout->name, '<'))
            layout->instance = spelling_of(w->survey, layout, plain);
        if (layout->kind == GP_LAYOUT_CLASS)
            visit_class(w, layout, type ? type : guess);
    }
}

// Whether no part of a const value is mutable. A part that cannot be asked about may be.
static gboolean stays_const(const gp_survey *s, const gp_layout *layout, const char *type) {
    if (layout->kind == GP_LAYOUT_ARRAY) {
        g_autofree char *element = type ? g_strdup_printf(TARGET "<%s>", type) : NULL;
        return stays_const(s, layout->target, element);
    }
    if (layout->kind != GP_LAYOUT_CLASS)
        return TRUE;
    gboolean all = type || names(s, layout->name, layout);
    type = type ? type : layout->name;
    GP_EACH(const gp_member, member, layout->members) {
        if (member->type->kind == GP_LAYOUT_REFERENCE || g_str_equal(member->name, "__vptr"))
            continue;
        if (!member->base && *member->name) {
            const gp_probe *probe = gp_probes_ask(s->probes, "CONST %s, %s", member->name, type);
            const gp_symbol *flag = gp_answer_symbol(s->info, probe, "flag");
            all &= flag && flag->data && flag->size && *flag->data;
        }
        g_autofree char *its_type = member_type(type, member);
        all &= stays_const(s, member->type, its_type);
    }
    return all;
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

static const gp_debug_symbol *look_up(const gp_debug_info *info, const char *symbol) {
    return info ? g_hash_table_lookup(info->symbols, symbol) : NULL;
}

// The type of a record's first member is a pointer to that of the static.
static gp_debug_symbol read_local(const gp_debug_info *info, const gp_symbol *record) {
    const gp_debug_symbol *described = record ? look_up(info, record->name) : NULL;
    if (!described || described->layout->members->len < 3)
        return (gp_debug_symbol){0};
    const gp_layout *pointer = g_array_index(described->layout->members, gp_member, 0).type;
    const gp_member *flag = &g_array_index(described->layout->members, gp_member, 1);
    return (gp_debug_symbol){pointer->target, record->data && record->data[flag->offset]};
}

static char *declared_type(const char *name, gboolean managed) {
    return g_strdup_printf(managed ? "::gpuplug::probe::managed<decltype((%s))>" : "decltype(%s)",
                           name);
}

// `elements` is "12 float", or NULL.
static gp_shape read_shape(size_t size, const char *elements) {
    char *rest = NULL;
    const size_t count = elements ? g_ascii_strtoull(elements, &rest, 10) : 0;
    return (gp_shape){size, count, rest ? rest + (*rest == ' ') : NULL};
}

void gp_survey_shapes(const gp_survey *survey, const gp_object *object) {
    GP_EACH(const gp_variable, variable, object->variables) {
        g_autofree char *type = declared_type(variable->name, variable->managed);
        const char *elements = variable->nameable ? elements_of(survey, type) : NULL;
        if (!elements)
            continue;
        g_autofree char *bare = gp_without_suffix(variable->symbol);
        gp_symbol_type *added = add_symbol(survey, bare, NULL);
        added->shape = read_shape(variable->shape.size, elements);
        const char *element = added->shape.element;
        added->immutable = g_str_has_suffix(element, "* const") ||
                           (g_str_has_prefix(element, "const ") && !strpbrk(element, "{*&"));
    }
}

static void survey_variable(walk w, const gp_symbol *symbol, const char *bare) {
    const gp_survey *s = w.survey;
    const char *there = debug_name(s->info, bare, w.context);
    g_autofree char *type = NULL;
    const char *elements = NULL;
    gp_debug_symbol found = {0};
    if (can_be_named(bare, w.context)) {
        type = declared_type(w.context, symbol->managed);
        elements = elements_of(s, type);
    } else {
        const gp_symbol *record = gp_answer_local(s->info, there);
        elements = gp_answer_text(record, sizeof(guint64) + 1);
        found = read_local(s->info, record);
    }
    const gp_debug_symbol *described = look_up(s->info, there);
    found = described ? *described : found;
    if (!found.layout)
        return;
    visit(&w, found.layout, type);
    gp_symbol_type *added = add_symbol(s, bare, found.layout);
    added->immutable = found.is_const && stays_const(s, found.layout, type);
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
    g_hash_table_remove(w.visited, layout); // a final class needs its own vtable
    visit(&w, layout, type);
    add_symbol(s, bare, layout);
}

// The names that the compiler and the device runtime supply.
static gboolean is_built_in(const char *symbol) {
    return !*symbol || strchr(".$", *symbol) || g_str_has_prefix(symbol, "__") ||
           g_str_has_prefix(symbol, "cuda") || g_str_has_prefix(symbol, "gpuplug_") ||
           g_strv_contains((const char *[]){"vprintf", "malloc", "free", NULL}, symbol);
}

static gp_layout *declared_function(const gp_survey *s, const char *name) {
    const char *arguments = gp_arguments_in(name);
    const gp_probe *probe = *arguments ? gp_probes_ask(s->probes, "OVERLOAD (&%.*s), %s",
                                                       (int)(arguments - name), name, arguments)
                                       : gp_probes_ask(s->probes, "FUNCTION (&%s)", name);
    return gp_answer_function(s->info, probe);
}

static void survey_function(walk w, const gp_symbol *symbol, const char *bare) {
    const gp_survey *s = w.survey;
    const gp_debug_symbol *described = look_up(s->info, debug_name(s->info, bare, w.context));
    gp_layout *layout = described ? described->layout : NULL;
    const char *destructor = g_strrstr(w.context, "::~");
    if (!layout && destructor) // the forms that the compiler writes itself are not described
        layout =
            gp_answer_function(s->info, gp_probes_ask(s->probes, "FUNCTION ((void (*)(%.*s *))0)",
                                                      (int)(destructor - w.context), w.context));
    else if (!layout && !symbol->defined && !is_built_in(bare))
        layout = declared_function(s, w.context);
    if (!layout)
        return;
    w.shared = !symbol->defined;
    visit(&w, layout, NULL);
    add_symbol(s, bare, layout);
}

static gboolean holds_state(const gp_object *object, const gp_symbol *symbol) {
    GP_EACH(const gp_variable, variable, object->variables) {
        if (variable->symbol == symbol->name)
            return TRUE;
    }
    return !symbol->defined && !is_built_in(symbol->name);
}

static void survey_symbols(walk w, const gp_object *object, gboolean functions) {
    for (guint i = 0; i < object->cubin->count; i++) {
        const gp_symbol *symbol = &object->cubin->symbols[i];
        if (functions != (symbol->kind == GP_SYMBOL_FUNCTION || symbol->kind == GP_SYMBOL_KERNEL))
            continue;
        g_autofree char *bare = gp_without_suffix(symbol->name);
        g_autofree char *name = gp_demangle(bare);
        w.context = name;
        if (functions)
            survey_function(w, symbol, bare);
        else if (g_str_has_prefix(bare, "_ZTV"))
            survey_vtable(w, bare);
        else if (holds_state(object, symbol))
            survey_variable(w, symbol, bare);
    }
}

GPtrArray *gp_signature_types(const char *spelling) {
    GPtrArray *types = gp_strings_new();
    for (const char *end = strchr(spelling, '{'); end; end = strchr(end + 1, '{')) {
        const char *start = end;
        for (int depth = 0; start > spelling && (depth > 0 || !strchr("(,}", start[-1])); start--)
            depth += !!strchr(">)", start[-1]) - !!strchr("<(", start[-1]);
        start += strspn(start, " ");
        start += g_str_has_prefix(start, "const ") ? strlen("const ") : 0;
        g_autoptr(GString) type = g_string_new_len(start, MAX(end - start, 0));
        g_string_replace(type, "<unnamed>::", "", 0);
        gp_strings_add(types, "%s", type->str);
    }
    return types;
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
        visit(&w, layout, type);
        g_hash_table_insert(s->named, gp_canonical_type_name(type), layout);
    }
}

// A class is asked about under the first expression that reaches it, so guesses come last.
void gp_survey_run(const gp_survey *survey, const gp_object *object) {
    g_autoptr(GHashTable) visited = g_hash_table_new(NULL, NULL);
    const walk w = {survey, visited, .shared = TRUE};
    GP_EACH(const gp_export, export, object->exports)
        survey_signature(w, export->interface);
    GP_EACH(const gp_declaration, slot, object->slots)
        survey_signature(w, slot->interface);
    GP_EACH(const gp_declaration, interface, object->interfaces)
        survey_signature(w, interface->interface);
    survey_symbols(w, object, FALSE);
    survey_symbols(w, object, TRUE);
}
