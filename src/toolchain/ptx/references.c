#include "toolchain/ptx/references.h"

#include "base/containers.h"
#include "toolchain/ptx/indirect_call.h"

#include <string.h>

typedef struct references {
    GHashTable *names;
    gboolean indirect;
} references;

// `callee` is the token, if any, that is called and so is not taken as an address.
static void add_tokens(references *found, gp_ptx_range tokens, const gp_ptx_token *callee,
                       const gp_ptx_symbol *own) {
    for (const gp_ptx_token *t = tokens.first; t < tokens.end; t++) {
        const gp_ptx_symbol *s = t->symbol;
        if (!s || s == own)
            continue;
        g_hash_table_add(found->names, s->name);
        const gboolean code = s->kind == GP_PTX_ITEM_FUNCTION || s->kind == GP_PTX_ITEM_KERNEL;
        found->indirect |= (code && t != callee) || g_str_has_prefix(s->name, "__cudaCDP") ||
                           g_str_has_prefix(s->name, "cudaLaunchDevice") ||
                           g_str_equal(s->name, "gpuplug_module") ||
                           strstr(s->name, "gpuplug_record") != NULL;
    }
}

static void add_item(references *found, const gp_ptx_item *item) {
    if (!item->statements) {
        add_tokens(found, item->tokens, NULL, item->symbol);
        return;
    }
    GP_EACH(const gp_ptx_statement, each, item->statements) {
        const gp_ptx_token *callee = gp_ptx_callee(each);
        found->indirect |= callee && !callee->symbol;
        add_tokens(found, each->tokens, callee, NULL);
    }
}

GVariant *gp_ptx_references(const char *ptx) {
    g_auto(gp_ptx_module) m = gp_ptx_read(ptx);
    GVariantBuilder all;
    g_variant_builder_init(&all, G_VARIANT_TYPE(GP_REFERENCES_TYPE));
    for (guint i = 0; i < m.symbols->len; i++) {
        const gp_ptx_symbol *s = m.symbols->pdata[i];
        if (!s->defined)
            continue;
        g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
        references found = {names, FALSE};
        GP_EACH(const guint, index, s->items)
            add_item(&found, &g_array_index(m.items, gp_ptx_item, *index));
        g_autofree void **listed = g_hash_table_get_keys_as_array(names, NULL);
        g_variant_builder_add(&all, "(su^as)", s->name,
                              (s->kind == GP_PTX_ITEM_KERNEL ? GP_REFERENCE_KERNEL : 0) |
                                  (s->local ? GP_REFERENCE_LOCAL : 0) |
                                  (found.indirect ? GP_REFERENCE_INDIRECT : 0),
                              listed);
    }
    return g_variant_builder_end(&all);
}
