#include "device/gpu/identities.h"

// A key's variants are in a GArray, with the one that was found last at the end.
typedef struct variant {
    gp_digest type; // empty if it is unknown
    void *value;
} variant;

GHashTable *gp_identities_new(void) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)g_array_unref);
}

void gp_identities_add(GHashTable *table, gp_identity identity, void *value) {
    GArray *variants = g_hash_table_lookup(table, identity.key);
    if (!variants) {
        variants = g_array_new(FALSE, FALSE, sizeof(variant));
        g_hash_table_insert(table, g_strdup(identity.key), variants);
    }
    variant added = {.value = value};
    g_strlcpy(added.type.text, identity.type ? identity.type : "", sizeof added.type.text);
    g_array_append_val(variants, added);
}

void *gp_identities_find(GHashTable *table, gp_identity identity) {
    GArray *variants = g_hash_table_lookup(table, identity.key);
    for (guint i = variants ? variants->len : 0; i > 0; i--) {
        const variant found = g_array_index(variants, variant, i - 1);
        if (!identity.type)
            return found.value;
        if (*found.type.text && !g_str_equal(found.type.text, identity.type))
            continue;
        g_array_remove_index(variants, i - 1);
        gp_identities_add(table, identity, found.value);
        return found.value;
    }
    return NULL;
}

void gp_identities_remove(GHashTable *table, const char *key, const void *value) {
    GArray *variants = g_hash_table_lookup(table, key);
    for (guint i = variants->len; i > 0; i--) {
        if (g_array_index(variants, variant, i - 1).value == value)
            g_array_remove_index(variants, i - 1);
    }
    if (!variants->len)
        g_hash_table_remove(table, key);
}
