#include "toolchain/link/image_symbols.h"

#include "base/error.h"
#include "toolchain/names.h"

#include <gpuplug/detail/abi.h>

typedef struct checker {
    const gp_image *image;
    GHashTable *defined; // the linked code's variables and kernels, by name
    const gp_source **culprit;
    GError **error;
} checker;

static const gp_part *part_at(const checker *c, guint part) {
    return &g_array_index(c->image->parts, gp_part, part);
}

static const gp_symbol *find(const checker *c, guint part, const char *symbol) {
    g_autofree char *name = gp_image_symbol(c->image, part, symbol);
    return g_hash_table_lookup(c->defined, name);
}

static gboolean refuse(const checker *c, guint part, const char *symbol, const char *problem) {
    const gp_source *source = *c->culprit = part_at(c, part)->source;
    g_autofree char *name = gp_demangle(symbol);
    if (part_at(c, part)->lto)
        return gp_fail(c->error, PLUGIN_ERROR_UNSUPPORTED, "LTO would lose or merge %s of %s", name,
                       source->name);
    const gp_location place = gp_source_locate(source, name);
    return gp_fail_at(c->error, PLUGIN_ERROR_SOURCE, &place, "'%s' %s", name, problem);
}

// Checks that the linked code has a variable, of which `size` bytes are read or written.
static gboolean has_data(const checker *c, guint part, const char *symbol, size_t size) {
    const gp_symbol *found = find(c, part, symbol);
    if (!found || (found->kind != GP_SYMBOL_GLOBAL && found->kind != GP_SYMBOL_CONSTANT))
        return refuse(c, part, symbol, "is not a variable of the linked code");
    return found->size >= size ||
           refuse(c, part, symbol, "is also defined with a smaller size, which the linker chose");
}

static gboolean has_kernel(const checker *c, guint part, const gp_symbol *kernel) {
    const gp_symbol *found = find(c, part, kernel->name);
    return (found && found->kind == GP_SYMBOL_KERNEL) ||
           refuse(c, part, kernel->name, "is not a kernel of the linked code");
}

static gboolean check_part(const checker *c, guint index) {
    const gp_part *part = part_at(c, index);
    const gp_addresses *addresses = c->image->addresses;
    GP_EACH(const gp_variable, variable, part->object->variables) {
        const gp_storage *storage = &g_array_index(addresses->storage, gp_storage,
                                                   gp_addresses_of_variable(addresses, variable));
        if (!storage->home.key &&
            !has_data(c, index, storage->definition->name, variable->shape.size))
            return FALSE;
        if (storage->definition->size < variable->shape.size)
            return refuse(c, index, variable->symbol, "is also defined with a smaller size");
    }
    GP_EACH(const gp_kernel_name, kernel, part->object->kernels) {
        if (part->source->dispatcher && !has_kernel(c, index, kernel->symbol))
            return FALSE;
    }
    return TRUE;
}

static gboolean check_addresses(const checker *c) {
    const gp_addresses *addresses = c->image->addresses;
    GP_EACH(const gp_storage, storage, addresses->storage) {
        if (!storage->home.key &&
            !has_data(c, storage->part, storage->definition->name, storage->definition->size))
            return FALSE;
    }
    // The words of one symbol follow each other, so its last word tells how large it must be.
    for (guint i = 0; i < addresses->loaded_words->len; i++) {
        const gp_loaded_word *word = &g_array_index(addresses->loaded_words, gp_loaded_word, i);
        if (i + 1 < addresses->loaded_words->len && word[1].symbol == word->symbol &&
            word[1].offset > word->offset)
            continue;
        if (!has_data(c, word->part, word->symbol, word->offset + sizeof(guint64)))
            return FALSE;
    }
    GP_EACH(const gp_word_array, words, addresses->word_arrays) {
        if (!has_data(c, words->part, words->symbol, words->pointers->len * sizeof(guint64)))
            return FALSE;
    }
    return TRUE;
}

static gboolean check_table(const checker *c) {
    GP_EACH(const gp_slot_plan, plan, c->image->slots) {
        if (plan->export && plan->export->kernel &&
            !has_kernel(c, plan->part, plan->export->kernel))
            return FALSE;
    }
    GP_EACH(const gp_numbering, numbering, c->image->numberings) {
        if (!has_data(c, numbering->part, numbering->record, GPUPLUG_RECORD_TEXT_OFFSET))
            return FALSE;
    }
    return has_data(c, 0, "gpuplug_module", sizeof(gpuplug_state));
}

gboolean gp_check_image_symbols(const gp_image *image, const gp_source **culprit, GError **error) {
    g_autoptr(GHashTable) defined = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < image->linked->count; i++) {
        gp_symbol *symbol = &image->linked->symbols[i];
        if (symbol->defined && symbol->kind != GP_SYMBOL_OTHER &&
            symbol->kind != GP_SYMBOL_FUNCTION)
            g_hash_table_insert(defined, (char *)symbol->name, symbol);
    }
    const checker c = {image, defined, culprit, error};
    for (guint part = 0; part < image->parts->len; part++) {
        if (!check_part(&c, part))
            return FALSE;
    }
    return check_addresses(&c) && check_table(&c);
}
