#include "toolchain/reach.h"

#include "base/containers.h"
#include "toolchain/ptx/references.h"

// A symbol of the linked program.
typedef struct node {
    GPtrArray *users;
    gboolean reaches;
} node;

typedef struct graph {
    GHashTable *nodes; // by name, after its object's number if it is local
    GPtrArray *found;  // the nodes that reach a plugin, as they come to light
} graph;

static void free_node(void *data) {
    g_ptr_array_unref(((node *)data)->users);
    g_free(data);
}

// An object's own local symbol hides any other of that name.
static node *node_for(const graph *g, guint object, const char *name, gboolean is_local) {
    g_autofree char *local = g_strdup_printf("%u %s", object, name);
    node *found = g_hash_table_lookup(g->nodes, local);
    if (!found && !is_local)
        found = g_hash_table_lookup(g->nodes, name);
    if (!found) {
        found = g_memdup2(&(node){g_ptr_array_new(), FALSE}, sizeof(node));
        g_hash_table_insert(g->nodes, is_local ? g_steal_pointer(&local) : g_strdup(name), found);
    }
    return found;
}

static void mark(const graph *g, node *n) {
    if (!n->reaches)
        g_ptr_array_add(g->found, n);
    n->reaches = TRUE;
}

static void add_object(const graph *g, guint object, GVariant *references) {
    GVariantIter each;
    const char *name = NULL;
    guint flags = 0;
    g_variant_iter_init(&each, references);
    while (g_variant_iter_next(&each, "(&suas)", &name, &flags, NULL)) {
        node *n = node_for(g, object, name, (flags & GP_REFERENCE_LOCAL) != 0);
        if (flags & GP_REFERENCE_INDIRECT)
            mark(g, n);
    }
    const char **used = NULL;
    g_variant_iter_init(&each, references);
    while (g_variant_iter_loop(&each, "(&su^a&s)", &name, &flags, &used)) {
        node *user = node_for(g, object, name, FALSE);
        for (const char **other = used; *other; other++)
            g_ptr_array_add(node_for(g, object, *other, FALSE)->users, user);
    }
}

static GPtrArray *list_kernels(const graph *g, guint object, GVariant *references, gboolean all) {
    GPtrArray *kernels = gp_strings_new();
    for (size_t i = 0; references && i < g_variant_n_children(references); i++) {
        const char *name = NULL;
        guint flags = 0;
        g_variant_get_child(references, i, "(&suas)", &name, &flags, NULL);
        const node *n = flags & GP_REFERENCE_KERNEL ? node_for(g, object, name, FALSE) : NULL;
        if (n && (all || n->reaches || n->users->len))
            gp_strings_add(kernels, "%s", name);
    }
    return kernels;
}

GPtrArray *gp_kernels_in_reach(const GPtrArray *references, gboolean all) {
    g_autoptr(GHashTable) nodes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_node);
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    const graph g = {nodes, found};
    for (guint i = 0; i < references->len; i++) {
        if (references->pdata[i])
            add_object(&g, i, references->pdata[i]);
    }
    for (guint next = 0; next < found->len; next++) {
        const GPtrArray *users = ((const node *)found->pdata[next])->users;
        for (guint i = 0; i < users->len; i++)
            mark(&g, users->pdata[i]);
    }
    GPtrArray *lists = g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref);
    for (guint i = 0; i < references->len; i++)
        g_ptr_array_add(lists, list_kernels(&g, i, references->pdata[i], all));
    return lists;
}
