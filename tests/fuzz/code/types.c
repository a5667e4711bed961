// Any text can stand for what the compile for types reads: source, PTX, a log or a name.
#include "fuzz.h"

#include "toolchain/types/debug_ptx.h"
#include "toolchain/types/locals.h"
#include "toolchain/types/probes.h"
#include "toolchain/types/spellings.h"
#include "toolchain/types/virtuals.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autofree char *unchanged = gp_probe_locals(text, (const char *[]){NULL});
    g_assert_cmpstr(unchanged, ==, text);
    g_autofree char *probed = gp_probe_locals(text, (const char *[]){"a", NULL});
    g_assert_true(strlen(probed) >= strlen(text));
    g_free(gp_ptx_without_code(text));
    g_free(gp_canonical_type_name(text));
    g_assert_true(g_str_has_suffix(text, gp_arguments_in(text)));

    g_autoptr(GPtrArray) names = gp_signature_types(text);
    g_autoptr(gp_probes) probes = gp_probes_new();
    const gp_probe *probe = gp_probes_ask(probes, "TYPE %s", text);
    const gboolean refused = gp_probes_refuse(probes, text);
    g_assert_true(refused == (probe->refusal != NULL));
    gp_probe_pure_virtuals(probe, names);
    return 0;
}
