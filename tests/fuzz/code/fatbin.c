// Any bytes give a one-line reason, or PTX with options that cannot name a file.
#include "fuzz.h"

#include "base/error.h"
#include "toolchain/object/fatbin.h"

#include <string.h>

static void check(GBytes *code, gp_code_kind kind, const char *architecture) {
    g_autoptr(GError) error = NULL;
    g_auto(gp_embedded_ptx) ptx = {0};
    if (!gp_find_ptx(code, kind, architecture, &ptx, &error)) {
        g_assert_true(g_error_matches(error, GP_ERROR, PLUGIN_ERROR_SOURCE) ||
                      g_error_matches(error, GP_ERROR, PLUGIN_ERROR_NOT_FOUND));
        g_assert_true(g_str_is_ascii(error->message) && !strchr(error->message, '\n'));
        g_assert_true(!ptx.text && !ptx.options);
        return;
    }
    g_assert_true(!error && *ptx.text);
    for (guint i = 0; i < ptx.options->len; i++) {
        const char *option = ptx.options->pdata[i];
        g_assert_true(g_str_has_prefix(option, "--") && !strpbrk(option, "./ ") &&
                      !strstr(option, "-file"));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    g_autoptr(GBytes) code = g_bytes_new(data, size);
    check(code, GP_CODE_OBJECT, "sm_90");
    check(code, GP_CODE_FATBIN, "sm_90");
    check(code, GP_CODE_FATBIN, "sm_100a");
    return 0;
}
