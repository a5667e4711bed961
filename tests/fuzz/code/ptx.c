// Any text can be isolated as PTX, and its shape does not depend on the suffix.
#include "fuzz.h"

#include "toolchain/ptx/isolate.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    for (gboolean shared = FALSE; shared <= TRUE; shared++) {
        gp_digest plain_shape;
        gp_digest shape;
        g_autofree char *plain = gp_ptx_isolate(text, "", shared, &plain_shape);
        g_autofree char *isolated = gp_ptx_isolate(text, "$gp1", shared, &shape);
        g_assert_cmpstr(shape.text, ==, plain_shape.text);
        g_assert_true(strlen(isolated) >= strlen(plain));
    }
    return 0;
}
