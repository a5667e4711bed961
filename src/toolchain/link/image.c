#include "toolchain/link/image.h"

#include "base/error.h"
#include "toolchain/names.h"

static void clear_part(void *data) {
    const gp_part *part = data;
    gp_source_unref((gp_source *)part->source);
    gp_object_unref(part->object);
    g_bytes_unref(part->lto);
    if (part->types)
        gp_types_unref(part->types);
    if (part->wrapped)
        gp_object_unref(part->wrapped);
}

gp_image *gp_image_new(void) {
    gp_image *image = g_new0(gp_image, 1);
    image->parts = g_array_new(FALSE, FALSE, sizeof(gp_part));
    g_array_set_clear_func(image->parts, clear_part);
    image->slots = g_array_new(FALSE, TRUE, sizeof(gp_slot_plan));
    image->numberings = g_array_new(FALSE, FALSE, sizeof(gp_numbering));
    return image;
}

void gp_image_add_part(gp_image *image, gp_source *source, gp_object *object, gp_types *types) {
    const gp_part part = {gp_source_ref(source), gp_object_ref(object),
                          .types = types ? gp_types_ref(types) : NULL};
    g_array_append_val(image->parts, part);
}

void gp_image_set_slots(gp_image *image, GArray *slots) {
    g_array_unref(image->slots);
    image->slots = slots;
}

void gp_image_free(gp_image *image) {
    g_clear_pointer(&image->linked, gp_cubin_free);
    g_clear_pointer(&image->addresses, gp_addresses_free);
    g_clear_pointer(&image->merged, gp_object_unref);
    g_array_unref(image->parts);
    g_array_unref(image->slots);
    g_array_unref(image->numberings);
    g_free(image);
}

char *gp_image_symbol(const gp_image *image, guint part, const char *symbol) {
    return g_array_index(image->parts, gp_part, part).lto ? gp_without_suffix(symbol)
                                                          : g_strdup(symbol);
}

const gp_symbol *gp_image_find_kernel(const gp_image *image, const char *name, guint *found_in,
                                      GError **error) {
    const gp_kernel_name *found = NULL;
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < image->parts->len; i++) {
        const gp_part *part = &g_array_index(image->parts, gp_part, i);
        if (!part->source->dispatcher)
            continue;
        GP_EACH(const gp_kernel_name, kernel, part->object->kernels) {
            if (part->source->program && g_str_equal(kernel->symbol->name, name)) {
                *found_in = i;
                return kernel->symbol;
            }
            g_ptr_array_add(names, (char *)kernel->name);
            if (!gp_equal_but_for_spaces(kernel->name, name) &&
                !gp_equal_but_for_spaces(kernel->full, name))
                continue;
            if (found && !g_str_equal(found->symbol->name, kernel->symbol->name)) {
                gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                        "the kernel '%s' is ambiguous: it may be %s or %s", name, found->full,
                        kernel->full);
                return NULL;
            }
            found = kernel;
            *found_in = i;
        }
    }
    if (found)
        return found->symbol;
    g_autofree char *suggestion = gp_suggest(name, gp_strings_vector(names));
    gp_fail(error, PLUGIN_ERROR_NOT_FOUND, "the dispatcher has no kernel '%s'%s", name, suggestion);
    return NULL;
}
