#include "toolchain/link/addresses.h"

#include "base/error.h"
#include "toolchain/link/definitions.h"
#include "toolchain/names.h"

#include <string.h>

// What the driver aligns every allocation to.
enum { USUAL_ALIGNMENT = 256 };

typedef struct planner {
    gp_addresses *result;
    gp_definitions definitions;
    GHashTable *indices;       // of storage and functions, plus 1, by the defining gp_symbol
    GHashTable *address_words; // of loaded words, plus 1, by the gp_symbol that names the target
    GHashTable *keys;          // how often each was wanted
    GArray *defined_by;        // a gp_definition for each storage
} planner;

static const gp_part *part_at(const planner *p, guint part) {
    return &g_array_index(p->definitions.parts, gp_part, part);
}

static const char *keep_and_free(const planner *p, char *text) {
    g_autofree char *owned = text;
    return g_string_chunk_insert(p->result->strings, owned);
}

static guint add_loaded_word(const planner *p, gp_loaded_word word) {
    g_array_append_val(p->result->loaded_words, word);
    return p->result->loaded_words->len - 1;
}

// What other code can name is the same wherever in the dispatcher it is defined. All else belongs
// to its unit, and is known by its C++ name, since the symbols change with each edit.
static GString *start_key(const planner *p, const gp_definition *d, const char *name) {
    const gp_source *source = part_at(p, d->part)->source;
    const gboolean visible = source->dispatcher && !(d->original ? d->original : d->symbol)->local;
    GString *key = g_string_new(visible ? "" : source->name);
    g_string_append_printf(key, "\n%s", name);
    return key;
}

// Two private symbols of a unit can have one C++ name, and are then told apart by their order.
static const char *finish_key(const planner *p, GString *key) {
    const guint earlier = GPOINTER_TO_UINT(g_hash_table_lookup(p->keys, key->str));
    g_hash_table_insert(p->keys, g_strdup(key->str), GUINT_TO_POINTER(earlier + 1));
    if (earlier)
        g_string_append_printf(key, "\n#%u", earlier);
    return keep_and_free(p, g_string_free(key, FALSE));
}

static const char *type_of(const planner *p, const gp_definition *d) {
    const gp_types *types = part_at(p, d->part)->types;
    const gp_symbol_type *type =
        types && d->original ? gp_types_symbol(types, d->original->name) : NULL;
    return type && type->layout
               ? g_string_chunk_insert(p->result->strings,
                                       gp_layout_digest_without_enumerators(type->layout).text)
               : NULL;
}

static void append_contents(GString *key, const gp_definition *d) {
    const gp_symbol *symbol = d->symbol;
    size_t used = symbol->data_size;
    while (used && !symbol->data[used - 1])
        used--;
    g_string_append_printf(key, "\n%s",
                           gp_digest_of(used ? symbol->data : (const guint8 *)"", used).text);
    for (guint i = 0; symbol->relocations && i < symbol->relocations->len; i++) {
        const gp_relocation *pointer = &g_array_index(symbol->relocations, gp_relocation, i);
        g_autofree char *target = gp_demangle(d->object->cubin->symbols[pointer->target].name);
        g_string_append_printf(key, "\n%zu %s", pointer->offset, target);
    }
}

// A variable keeps its home while its size does. Nothing ever restarts what the compiler has made,
// so that is known by its contents.
static gp_identity identify_home(const planner *p, const gp_definition *d,
                                 const gp_variable *variable) {
    const gp_symbol *symbol = d->symbol;
    const gboolean literal = !variable && gp_is_literal(symbol) && !symbol->relocations;
    g_autofree char *name = variable ? g_strdup(variable->name) : gp_demangle(symbol->name);
    GString *key = literal ? g_string_new("literal") : start_key(p, d, name);
    g_string_append_printf(key, "\n%zu %zu %d", symbol->size,
                           MAX(symbol->alignment, USUAL_ALIGNMENT), symbol->managed);
    if (!variable)
        append_contents(key, d);
    return (gp_identity){literal ? keep_and_free(p, g_string_free(key, FALSE)) : finish_key(p, key),
                         gp_is_vtable(symbol) ? type_of(p, d) : NULL};
}

// A namesake belongs to one kernel, which runs only in a generation, so a home of its own serves.
static gboolean is_programs(const planner *p, const gp_definition *d) {
    const gp_program_object *object = part_at(p, d->part)->source->program;
    return object && !g_strv_contains((const char *const *)object->namesakes, d->symbol->name);
}

// `variable` is NULL for what is not state.
static guint storage_for(const planner *p, const gp_definition *d, const gp_variable *variable) {
    const guint known = GPOINTER_TO_UINT(g_hash_table_lookup(p->indices, d->symbol));
    if (known)
        return known - 1;
    const gp_storage storage = {d->symbol->home ? identify_home(p, d, variable) : (gp_identity){0},
                                d->symbol, d->part, variable && is_programs(p, d),
                                g_array_new(FALSE, FALSE, sizeof(gp_pointer))};
    g_array_append_val(p->result->storage, storage);
    g_array_append_vals(p->defined_by, d, 1);
    g_hash_table_insert(p->indices, (gp_symbol *)d->symbol,
                        GUINT_TO_POINTER(p->result->storage->len));
    return p->result->storage->len - 1;
}

static guint address_word(const planner *p, const gp_symbol *symbol) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(p->address_words, symbol)) - 1;
}

static guint add_function(const planner *p, gp_function function) {
    g_array_append_val(p->result->functions, function);
    return p->result->functions->len - 1;
}

// `symbol` is how the object that takes the address knows the function.
static guint function_for(const planner *p, const gp_definition *d, const gp_symbol *symbol) {
    const guint known = GPOINTER_TO_UINT(g_hash_table_lookup(p->indices, d->symbol));
    if (known)
        return known - 1;
    g_autofree char *name = gp_demangle(symbol->name);
    GString *key = start_key(p, d, name);
    g_string_append_printf(key, "\n%s", symbol->taken_as ? symbol->taken_as : "");
    const gp_function function = {
        {d->symbol->defined ? finish_key(p, key) : keep_and_free(p, g_string_free(key, FALSE)),
         type_of(p, d)},
        g_string_chunk_insert(p->result->strings, name),
        d->part,
        FALSE,
        address_word(p, symbol)};
    const guint index = add_function(p, function);
    g_hash_table_insert(p->indices, (gp_symbol *)d->symbol, GUINT_TO_POINTER(index + 1));
    return index;
}

// The target that rewritten code of `object` means by one of its symbols.
static gp_pointer point_at(const planner *p, const gp_object *object, guint part,
                           guint symbol_index) {
    const gp_symbol *symbol = &object->cubin->symbols[symbol_index];
    const gp_definition d = gp_definition_of(&p->definitions, object, part, symbol);
    if (symbol->home)
        return (gp_pointer){.kind = GP_TARGET_STORAGE, .index = storage_for(p, &d, NULL)};
    if (symbol->kind == GP_SYMBOL_FUNCTION)
        return (gp_pointer){.kind = GP_TARGET_FUNCTION, .index = function_for(p, &d, symbol)};
    return (gp_pointer){.kind = GP_TARGET_LOADED_WORD, .index = address_word(p, symbol)};
}

static gp_pointer vtable_entry(const planner *p, const gp_storage *vtable, size_t offset,
                               const gp_symbol *symbol) {
    g_autofree char *name = gp_demangle(symbol->name);
    const gp_function function = {
        {keep_and_free(p, g_strdup_printf("%s\nentry %zu", vtable->home.key, offset)),
         vtable->home.type},
        g_string_chunk_insert(p->result->strings, name),
        vtable->part,
        TRUE,
        address_word(p, symbol)};
    return (gp_pointer){.kind = GP_TARGET_FUNCTION, .index = add_function(p, function)};
}

// Planning an initialiser can add storage and so move the array, which is why this works on copies.
static void plan_initialiser(const planner *p, guint index) {
    const gp_storage storage = g_array_index(p->result->storage, gp_storage, index);
    const gp_definition d = g_array_index(p->defined_by, gp_definition, index);
    for (guint i = 0; d.symbol->relocations && i < d.symbol->relocations->len; i++) {
        const gp_relocation *each = &g_array_index(d.symbol->relocations, gp_relocation, i);
        const gp_symbol *target = &d.object->cubin->symbols[each->target];
        gp_pointer pointer = {.kind = GP_TARGET_LOADED_WORD};
        if (!d.symbol->runtime_filled)
            pointer.index =
                add_loaded_word(p, (gp_loaded_word){d.symbol->name, each->offset, d.part, FALSE});
        else if (storage.home.key && gp_is_vtable(d.symbol) && target->kind == GP_SYMBOL_FUNCTION)
            pointer = vtable_entry(p, &storage, each->offset, target);
        else
            pointer = point_at(p, d.object, d.part, each->target);
        pointer.offset = each->offset;
        pointer.addend = each->addend;
        g_array_append_val(storage.pointers, pointer);
    }
}

static void plan_object(const planner *p, const gp_object *object, guint part) {
    const gp_rewritten *rewritten = object->rewritten;
    p->result->plain_code |=
        !rewritten && (object == p->definitions.merged || !part_at(p, part)->source->ours);
    p->result->looks_up_functions |= object->looks_up_functions;
    if (!rewritten)
        return;
    for (guint i = 0; i < rewritten->addresses->len; i++) {
        gp_symbol *symbol = &object->cubin->symbols[g_array_index(rewritten->addresses, guint, i)];
        const guint word =
            add_loaded_word(p, (gp_loaded_word){rewritten->addresses_symbol, i * sizeof(guint64),
                                                part, symbol->kind == GP_SYMBOL_FUNCTION});
        g_hash_table_insert(p->address_words, symbol, GUINT_TO_POINTER(word + 1));
        const gp_definition d = gp_definition_of(&p->definitions, object, part, symbol);
        char **held = part_at(p, d.part)->source->held_functions;
        g_autofree char *name = held ? gp_demangle(symbol->name) : NULL;
        if (held && symbol->kind == GP_SYMBOL_FUNCTION &&
            g_strv_contains((const char *const *)held, name))
            function_for(p, &d, symbol);
    }
    GP_EACH_SYMBOL(symbol, object->cubin) {
        if (!symbol->runtime_filled || symbol->home)
            continue;
        const gp_definition d = gp_definition_of(&p->definitions, object, part, symbol);
        storage_for(p, &d, NULL);
    }
    if (!rewritten->words->len)
        return;
    const gp_word_array words = {rewritten->words_symbol, part,
                                 g_array_new(FALSE, FALSE, sizeof(gp_pointer))};
    g_array_append_val(p->result->word_arrays, words);
    for (guint i = 0; i < rewritten->words->len; i++) {
        gp_pointer pointer = point_at(p, object, part, g_array_index(rewritten->words, guint, i));
        pointer.offset = i * sizeof(guint64);
        g_array_append_val(words.pointers, pointer);
    }
}

static gboolean plan_variables(const planner *p, guint part, GError **error) {
    GP_EACH(const gp_variable, variable, part_at(p, part)->object->variables) {
        const gp_definition d = gp_definition_of_variable(&p->definitions, part, variable);
        const char *unit = part_at(p, part)->source->name;
        if (!d.symbol)
            return gp_fail(error, PLUGIN_ERROR_UNSUPPORTED, "LTO would lose or merge %s of %s",
                           variable->name, unit);
        if (!d.symbol->home && variable->definition->home)
            return gp_fail(error, PLUGIN_ERROR_UNSUPPORTED,
                           "%s of %s would lose its address to code that has no PTX",
                           variable->name, unit);
        g_hash_table_insert(p->result->by_variable, (gp_variable *)variable,
                            GUINT_TO_POINTER(storage_for(p, &d, variable)));
    }
    return TRUE;
}

static void plan_exports(const planner *p, guint index) {
    const gp_part *part = part_at(p, index);
    GP_EACH(const gp_export, export, gp_part_form(part)->exports) {
        const char *record =
            part->lto ? keep_and_free(p, gp_without_suffix(export->record)) : export->record;
        const guint word = add_loaded_word(p, (gp_loaded_word){record, 0, index, !export->kernel});
        add_loaded_word(p, (gp_loaded_word){record, sizeof(guint64), index, TRUE});
        g_hash_table_insert(p->result->by_export, (gp_export *)export, GUINT_TO_POINTER(word));
    }
}

// Variables come first, so that whatever is found later is known not to be state.
static gboolean plan(const planner *p, GError **error) {
    const guint parts = p->definitions.parts->len;
    for (guint part = 0; part < parts; part++) {
        if (!plan_variables(p, part, error))
            return FALSE;
        plan_exports(p, part);
    }
    for (guint part = 0; part < parts; part++) {
        if (!part_at(p, part)->lto)
            plan_object(p, part_at(p, part)->object, part);
    }
    if (p->definitions.merged)
        plan_object(p, p->definitions.merged, 0);
    for (guint i = 0; i < p->result->storage->len; i++)
        plan_initialiser(p, i);
    GP_EACH(const gp_storage, storage, p->result->storage) {
        if (storage->definition->defined)
            continue;
        g_autofree char *name = gp_demangle(storage->definition->name);
        return gp_fail(error, PLUGIN_ERROR_SOURCE, "'%s' is used, but not defined", name);
    }
    return TRUE;
}

static void clear_storage(void *storage) {
    g_array_unref(((gp_storage *)storage)->pointers);
}

static void clear_word_array(void *words) {
    g_array_unref(((gp_word_array *)words)->pointers);
}

gp_addresses *gp_addresses_new(const GArray *parts, const gp_object *merged, GError **error) {
    g_autoptr(gp_addresses) addresses = g_new(gp_addresses, 1);
    *addresses = (gp_addresses){
        .loaded_words = g_array_new(FALSE, FALSE, sizeof(gp_loaded_word)),
        .storage = g_array_new(FALSE, FALSE, sizeof(gp_storage)),
        .functions = g_array_new(FALSE, FALSE, sizeof(gp_function)),
        .word_arrays = g_array_new(FALSE, FALSE, sizeof(gp_word_array)),
        .by_variable = g_hash_table_new(NULL, NULL),
        .by_export = g_hash_table_new(NULL, NULL),
        .strings = g_string_chunk_new(1024),
    };
    g_array_set_clear_func(addresses->storage, clear_storage);
    g_array_set_clear_func(addresses->word_arrays, clear_word_array);
    g_auto(gp_definitions) definitions = gp_definitions_new(parts, merged);
    g_autoptr(GHashTable) indices = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) address_words = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) keys = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GArray) defined_by = g_array_new(FALSE, FALSE, sizeof(gp_definition));
    const planner p = {addresses, definitions, indices, address_words, keys, defined_by};
    return plan(&p, error) ? g_steal_pointer(&addresses) : NULL;
}

void gp_addresses_free(gp_addresses *addresses) {
    g_array_unref(addresses->loaded_words);
    g_array_unref(addresses->storage);
    g_array_unref(addresses->functions);
    g_array_unref(addresses->word_arrays);
    g_hash_table_unref(addresses->by_variable);
    g_hash_table_unref(addresses->by_export);
    g_string_chunk_free(addresses->strings);
    g_free(addresses);
}

guint gp_addresses_of_variable(const gp_addresses *addresses, const gp_variable *variable) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(addresses->by_variable, variable));
}

guint gp_addresses_of_export(const gp_addresses *addresses, const gp_export *export) {
    return GPOINTER_TO_UINT(g_hash_table_lookup(addresses->by_export, export));
}

GPtrArray *gp_addresses_find_lost(const gp_addresses *addresses, const gp_addresses *other) {
    GPtrArray *lost = g_ptr_array_new();
    g_autoptr(GHashTable) kept = g_hash_table_new(g_str_hash, g_str_equal);
    GP_EACH(const gp_function, function, other->functions)
        g_hash_table_add(kept, (char *)function->identity.key);
    GP_EACH(const gp_function, function, addresses->functions) {
        if (!g_hash_table_contains(kept, function->identity.key))
            g_ptr_array_add(lost, (gp_function *)function);
    }
    return lost;
}
