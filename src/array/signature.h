// An interface, read as the arrays that a function of it takes. Immutable.
#ifndef GP_ARRAY_SIGNATURE_H
#define GP_ARRAY_SIGNATURE_H

#include "array/element.h"

// A function's arguments are its first operands, and its result follows them.
enum { GP_MOST_OPERANDS = PLUGIN_MAX_ARRAYS + 1 };

typedef enum gp_role {
    GP_ROLE_NONE, // a result that is void
    GP_ROLE_INPUT,
    GP_ROLE_OUTPUT,
    GP_ROLE_INDEX,
} gp_role;

typedef struct gp_array_argument {
    gp_element *element; // NULL for GP_ROLE_NONE
    gp_role role;
    gboolean constant, reference;
    guint position; // among the inputs or among the outputs
} gp_array_argument;

typedef struct gp_array_signature {
    plugin_array_signature shown;
    char *interface; // with its layouts
    char *type_name; // without them
    guint64 type;
    guint count; // of arguments, and so the place of the result
    gp_array_argument arguments[GP_MOST_OPERANDS];
    const plugin_element *inputs[GP_MOST_OPERANDS], *outputs[GP_MOST_OPERANDS];
} gp_array_signature;

// `kinds` is as in gp_export. It and `types` may be NULL. A message has no subject.
gp_array_signature *gp_array_signature_new(const char *interface, const char *kinds,
                                           const gp_types *types, GError **error);
void gp_array_signature_free(gp_array_signature *signature);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(gp_array_signature, gp_array_signature_free)

static inline const gp_element *gp_array_result(const gp_array_signature *signature) {
    return signature->arguments[signature->count].element;
}

#endif
