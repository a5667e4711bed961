// Any text gives a plan that the runtime can use, or one error with a place.
#include "fuzz.h"

#include "base/error.h"
#include "base/sized.h"
#include "catalog/manifest.h"

#include <stdlib.h>
#include <string.h>

static void require(gboolean condition) {
    if (!condition)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    plugin_limits limits;
    gp_limits_read(&limits, &(plugin_limits){.size = sizeof limits, .manifest_nodes = 10000}, NULL);
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_autoptr(GError) error = NULL;
    g_autoptr(gp_plan) plan = gp_manifest_parse(text, "m.yaml", "/base", NULL, &limits, &error);
    require(!plan != !error);
    if (error) {
        require(error->code == PLUGIN_ERROR_SOURCE || error->code == PLUGIN_ERROR_LIMIT);
        const char *note = strchr(error->message, '\n');
        require(g_str_has_prefix(error->message, "m.yaml:"));
        require(!note || (g_str_has_prefix(note, "\nm.yaml:") && !strchr(note + 1, '\n')));
        return 0;
    }
    for (guint i = 0; i < plan->changes->len; i++) {
        const gp_change *change = plan->changes->pdata[i];
        require(*change->name && change->origin);
        require(gp_plan_find(plan, change->kind, change->name) == change);
        if (gp_is_load(change)) {
            require(change->path ? g_path_is_absolute(change->path) : change->text != NULL);
            require(*gp_plan_settings(plan, change->options)->text);
        }
    }
    return 0;
}
