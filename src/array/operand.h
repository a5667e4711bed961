// One array of a call: whether it is sound, and fits the argument that it is for. Messages here
// have no subject: "is float64, but the function takes float32 (float)".
#ifndef GP_ARRAY_OPERAND_H
#define GP_ARRAY_OPERAND_H

#include "array/signature.h"

typedef struct gp_array_shape {
    int32_t ndim;
    int64_t extents[PLUGIN_MAX_AXES];
} gp_array_shape;

typedef struct gp_operand {
    const gp_element *element; // NULL for GP_ROLE_NONE
    gp_role role;
    char *data;                // its first element; NULL for an index
    gboolean scalar;           // `data` is one value on the host
    guint64 converted[2];      // that value, if it came as another type
    const plugin_array *array; // as it was given, or NULL
} gp_operand;

// Fills in the rest of an operand that has its element and role. It may not be moved afterwards.
gboolean gp_operand_bind(gp_operand *operand, const plugin_array *array, plugin_array_device device,
                         GError **error);

// Whether the two are known to share memory. Arrays with gaps may be interleaved, so those pass.
gboolean gp_operands_overlap(const gp_operand *a, const gp_operand *b);

// Stores an array's stride along each of the last `ndim` axes of a shape that it broadcasts to.
void gp_array_strides(const plugin_array *array, int32_t ndim, gint64 *strides);

// Checks the number of axes and their extents, which is all that the next functions need.
gboolean gp_array_check_shape(const plugin_array *array, GError **error);

// Widens `shape` to take the array too.
gboolean gp_array_shape_join(gp_array_shape *shape, const plugin_array *array, GError **error);

// "(2, 3)"
char *gp_array_shape_describe(int32_t ndim, const int64_t *extents);

#endif
