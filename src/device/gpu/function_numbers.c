#include "device/gpu/function_numbers.h"

#include "device/gpu/identities.h"

#include <pointers.h>

// Under the GPU's lock.
struct gp_function_numbers {
    GHashTable *by_identity;
    GPtrArray *labels; // by number
};

gp_function_numbers *gp_function_numbers_new(void) {
    gp_function_numbers *numbers = g_new(gp_function_numbers, 1);
    *numbers = (gp_function_numbers){gp_identities_new(), gp_strings_new()};
    g_ptr_array_add(numbers->labels, NULL);
    return numbers;
}

void gp_function_numbers_free(gp_function_numbers *numbers) {
    g_hash_table_unref(numbers->by_identity);
    g_ptr_array_unref(numbers->labels);
    g_free(numbers);
}

guint gp_function_number(gp_gpu *gpu, const gp_image *image, const gp_function *function) {
    gp_function_numbers *numbers = gpu->functions;
    GP_LOCK_SCOPE(&gpu->lock);
    guint number = GPOINTER_TO_UINT(gp_identities_find(numbers->by_identity, function->identity));
    if (!number) {
        number = numbers->labels->len;
        gp_strings_add(numbers->labels, "the %sfunction '%s' of %s",
                       function->in_vtable ? "virtual " : "", function->name,
                       g_array_index(image->parts, gp_part, function->part).source->name);
        gp_identities_add(numbers->by_identity, function->identity, GUINT_TO_POINTER(number));
    }
    return number;
}

char *gp_explain_pointer(gp_device *device, guint64 pointer) {
    gp_gpu *gpu = (gp_gpu *)device;
    const guint number = (guint)pointer >> 1;
    GP_LOCK_SCOPE(&gpu->lock);
    if (!pointer)
        return g_strdup("a null function pointer");
    if (number && number < gpu->functions->labels->len &&
        pointer == GP_POINTER(GP_FUNCTION_TAG, number))
        return g_strdup_printf("%s, which has gone, or whose type or class has changed since its "
                               "address was taken",
                               (const char *)gpu->functions->labels->pdata[number]);
    return g_strdup_printf("the pointer %#" G_GINT64_MODIFIER "x, which is not the address of a "
                           "device function; one that was taken in host code cannot be called",
                           pointer);
}
