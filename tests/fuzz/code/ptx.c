// Any text can be isolated as PTX, and its shape does not depend on the suffix. It is then either
// refused by the rewrite, or described with each pointer inside its variable.
#include "fuzz.h"

#include "toolchain/ptx/isolate.h"
#include "toolchain/ptx/rewrite.h"

#include <string.h>

static void check_rewrite(const char *ptx) {
    g_autoptr(GVariant) description = NULL;
    g_autoptr(GError) error = NULL;
    g_autofree char *text =
        gp_ptx_rewrite(ptx, &(gp_rewrite_options){"$gp1", GP_REWRITE_CONSTANT_WORDS, NULL, FALSE},
                       &description, &error);
    g_assert_true(text ? description && !error : error && !description);
    if (!text)
        return;
    g_autoptr(GVariant) variables = g_variant_get_child_value(description, 1);
    for (size_t i = 0; i < g_variant_n_children(variables); i++) {
        guint64 size = 0;
        g_autoptr(GVariant) initial = NULL;
        g_autoptr(GVariantIter) pointers = NULL;
        g_variant_get_child(variables, i, "(sutt@aya(tst))", NULL, NULL, &size, NULL, &initial,
                            &pointers);
        g_assert_cmpuint(g_variant_get_size(initial), <=, size);
        for (guint64 at = 0; g_variant_iter_next(pointers, "(tst)", &at, NULL, NULL);)
            g_assert_cmpuint(at + sizeof(guint64), <=, g_variant_get_size(initial));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    for (gboolean shared = FALSE; shared <= TRUE; shared++) {
        gp_digest plain_shape;
        gp_digest shape;
        g_autofree char *plain =
            gp_ptx_isolate(text, &(gp_isolation){"", shared, NULL, NULL, NULL}, &plain_shape);
        g_autofree char *isolated =
            gp_ptx_isolate(text, &(gp_isolation){"$gp1", shared, NULL, NULL, NULL}, &shape);
        g_assert_cmpstr(shape.text, ==, plain_shape.text);
        g_assert_true(strlen(isolated) >= strlen(plain));
    }
    check_rewrite(text);
    return 0;
}
