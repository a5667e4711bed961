// Any bytes give an error, or an object that refers to nothing outside them.
#include "fuzz.h"

#include "base/error.h"
#include "process/wire.h"
#include "toolchain/object/object.h"

#include <string.h>

#define LATER_RECORDS "it was built with the headers of a later gpuplug"

static void check_symbols(const gp_cubin *cubin) {
    size_t size = 0;
    const guint8 *file = g_bytes_get_data(cubin->bytes, &size);
    for (guint i = 0; i < cubin->count; i++) {
        const gp_symbol *symbol = &cubin->symbols[i];
        g_assert_true(strlen(symbol->name) < size);
        g_assert_true(!symbol->data || (symbol->data >= file && symbol->size <= size &&
                                        (size_t)(symbol->data - file) <= size - symbol->size));
        if (!symbol->relocations)
            continue;
        GP_EACH(const gp_relocation, relocation, symbol->relocations) {
            g_assert_true(relocation->target < cubin->count);
            g_assert_true(relocation->offset + sizeof(guint64) <= symbol->size);
        }
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    g_autoptr(GBytes) bytes = g_bytes_new(data, size);
    // The entry holds a copy with more after it, where a sanitiser would miss a read past the end.
    g_autoptr(gp_cubin) cubin = gp_cubin_read(bytes, NULL);
    if (cubin)
        check_symbols(cubin);

    g_auto(GVariantDict) message = G_VARIANT_DICT_INIT(NULL);
    gp_put_bytes(&message, "output", bytes);
    g_autoptr(GVariant) entry = gp_message_end(&message);
    g_autoptr(GError) error = NULL;
    g_autoptr(gp_object) object = gp_object_new(entry, NULL, &error);
    g_assert_true(!object != !error);
    if (!object) {
        const plugin_status expected = g_str_has_prefix(error->message, LATER_RECORDS)
                                           ? PLUGIN_ERROR_UNSUPPORTED
                                           : PLUGIN_ERROR_SOURCE;
        g_assert_error(error, GP_ERROR, (int)expected);
        return 0;
    }
    GP_EACH(const gp_variable, variable, object->variables) {
        g_assert_true(gp_object_variable(object, variable->name) == variable);
    }
    GP_EACH(const gp_export, export, object->exports) {
        g_assert_true(gp_object_export(object, export->name) == export);
    }
    return 0;
}
