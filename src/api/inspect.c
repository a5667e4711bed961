// What is loaded.
#include "base/snapshot.h"
#include "live/code.h"
#include "live/list.h"
#include "live/report.h"

plugin_status plugin_list(plugin_runtime *runtime, const char *interface, plugin_slot_list **list,
                          plugin_error **error) {
    GP_REQUIRE(runtime != NULL && list != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    *list = gp_list_slots(runtime, interface, &failure);
    return gp_finish(failure, error);
}

void plugin_slot_list_free(plugin_slot_list *list) {
    gp_snapshot_free(list);
}

plugin_report *plugin_inspect(plugin_runtime *runtime) {
    return gp_report_runtime(runtime);
}

void plugin_report_free(plugin_report *report) {
    gp_snapshot_free(report);
}

plugin_status plugin_inspect_code(plugin_runtime *runtime, const char *name, bool with_ptx,
                                  plugin_code **code, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL && code != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    *code = gp_describe_code(runtime, name, with_ptx, &failure);
    return gp_finish(failure, error);
}

void plugin_code_free(plugin_code *code) {
    gp_snapshot_free(code);
}
