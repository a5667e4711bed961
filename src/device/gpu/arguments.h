// The arguments that a kernel takes, and fitting a caller's to them.
#ifndef GP_DEVICE_GPU_ARGUMENTS_H
#define GP_DEVICE_GPU_ARGUMENTS_H

#include <glib.h>
#include <gpuplug/kernel.h>

typedef struct gp_argument {
    size_t size;
    plugin_argument_kind kind;
    char *type; // without const and volatile; NULL if unknown, as for an extern "C" kernel
} gp_argument;

// An immutable array of gp_argument. The types are read from the brackets that end `declaration`,
// a demangled name or an interface, if those list `count` of them.
GArray *gp_arguments_new(const char *declaration, const size_t *sizes, guint count);

gboolean gp_arguments_have_same_sizes(const GArray *a, const GArray *b);

// NULL if values that were made for `old` mean the same to a kernel that takes `now`. Otherwise the
// first difference, as "argument 2 was int and is float".
char *gp_arguments_difference(const GArray *old, const GArray *now);

// What a caller says about the values that it passes.
typedef struct gp_passed {
    const size_t *sizes;
    const plugin_argument_kind *kinds; // NULL if all are just bytes
    size_t count;
} gp_passed;

// Fails unless the kernel called `label` can take `values`. Otherwise `fitted` points at each of
// them, or at the same place in `numbers` if it had to be converted. Both have room for `wanted`.
gboolean gp_arguments_fit(const GArray *wanted, const char *label, const gp_passed *passed,
                          void *const *values, void **fitted, guint64 *numbers, GError **error);

#endif
