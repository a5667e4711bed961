#include "toolchain/probe.h"

#include "base/error.h"
#include "toolchain/compile.h"
#include "toolchain/names.h"
#include "toolchain/source/generate.h"

#define WANTED "gpuplug_wanted"

guint64 gp_interface_type_of(const gp_toolchain *toolchain, const char *text,
                             const gp_interface *declared, GError **error) {
    g_autoptr(gp_change) change =
        gp_change_new_load(GP_CHANGE_DISPATCHER, NULL, "interface", "",
                           PLUGIN_OPTIONS(plugin_load_options, .interface = text), error);
    if (!change)
        return 0;
    g_autoptr(GHashTable) interfaces = g_hash_table_new(g_str_hash, g_str_equal);
    if (declared)
        g_hash_table_insert(interfaces, declared->name, (gp_interface *)declared);
    g_autoptr(gp_source) source = gp_source_new(change, interfaces, &toolchain->limits, error);
    g_autofree char *type = gp_interface_expression(source, text);
    g_free(source->text);
    source->text = g_strdup_printf("#include <stdint.h>\nPLUGIN_INTERFACE(" WANTED ", %s);", type);
    g_autoptr(gp_object) object = gp_compile(toolchain, source, NULL, NULL, NULL);
    for (guint i = 0; object && i < object->interfaces->len; i++) {
        const gp_declaration *found = &g_array_index(object->interfaces, gp_declaration, i);
        if (g_str_equal(found->name, WANTED))
            return gp_interface_hash(found->interface);
    }
    gp_fail(error, PLUGIN_ERROR_NOT_FOUND, "'%s' is neither a declared interface nor a known type",
            text);
    return 0;
}
