// YAML or JSON text as a tree of bounded size, with aliases and merge keys resolved.
#ifndef GP_CATALOG_DOCUMENT_H
#define GP_CATALOG_DOCUMENT_H

#include "base/diagnostic.h"

#include <glib.h>
#include <gpuplug/runtime.h>

// What messages call a manifest that is not in a file.
#define GP_MANIFEST_TEXT "<manifest>"

typedef enum gp_node_kind { GP_NODE_NULL, GP_NODE_TEXT, GP_NODE_LIST, GP_NODE_MAP } gp_node_kind;

// Aliases share a node. A map's keys are distinct texts.
typedef struct gp_node {
    gp_node_kind kind;
    const char *file;
    size_t line, column;
    char *text;       // a scalar as it was typed, less its quoting
    gboolean plain;   // without quotes, so that it may be a number or a flag
    GPtrArray *keys;  // of a map
    GPtrArray *items; // a list's items, or a map's values
    // What an alias to this node costs.
    size_t nodes, bytes, depth;
} gp_node;

typedef struct gp_document {
    const gp_node *root;
    GPtrArray *nodes;
} gp_document;

// `file` names the text in messages, and must outlive the document. With NULL, they give no places.
gp_document *gp_document_parse(const char *text, const char *file, const plugin_limits *limits,
                               GError **error);
void gp_document_free(gp_document *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_document, gp_document_free)

// The value of `key` in a map. NULL if there is none, or if `map` is something else.
const gp_node *gp_node_get(const gp_node *map, const char *key);

// Whether there is a node, and it is not null.
static inline gboolean gp_node_given(const gp_node *node) {
    return node && node->kind != GP_NODE_NULL;
}

// Where the node starts, for the caller to free; NULL if the text has no name.
gp_location *gp_node_location(const gp_node *node);

// Sets PLUGIN_ERROR_SOURCE at the node's place, and returns FALSE.
gboolean gp_node_fail(const gp_node *node, GError **error, const char *format, ...)
    G_GNUC_PRINTF(3, 4);

// The same, saying what was expected and what the node is.
gboolean gp_node_refuse(const gp_node *node, const char *expected, GError **error);

// The same for an error that is already set, without a place.
gboolean gp_node_blame(const gp_node *node, GError **error);

#endif
