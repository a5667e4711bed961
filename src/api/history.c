// Versions, and the state directory.
#include "api/one_item.h"
#include "base/snapshot.h"
#include "live/durable.h"
#include "live/versions.h"
#include "transaction/restore.h"

plugin_status plugin_history(plugin_runtime *runtime, const char *name, plugin_version_list **list,
                             plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL && list != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    *list = gp_list_versions(runtime, name, &failure);
    return gp_finish(failure, error);
}

void plugin_version_list_free(plugin_version_list *list) {
    gp_snapshot_free(list);
}

plugin_status plugin_version_source(plugin_runtime *runtime, const char *name, unsigned version,
                                    const char *file, char **text, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL && text != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    *text = gp_version_source(runtime, name, version, file, &failure); // g_malloc() is malloc()
    return gp_finish(failure, error);
}

plugin_status plugin_transaction_rollback_to(plugin_transaction *transaction, const char *name,
                                             unsigned version, plugin_error **error) {
    const plugin_status status = plugin_transaction_rollback(transaction, name, error);
    if (status == PLUGIN_OK)
        ((gp_change *)transaction->changes->pdata[transaction->changes->len - 1])->version =
            version;
    return status;
}

plugin_status plugin_rollback_to(plugin_runtime *runtime, const char *name, unsigned version,
                                 plugin_error **error) {
    GP_REQUIRE(runtime != NULL && name != NULL, error);
    plugin_transaction *one = plugin_transaction_new(runtime);
    return gp_commit_if(plugin_transaction_rollback_to(one, name, version, error), one, error);
}

plugin_status plugin_export_manifest(plugin_runtime *runtime, char **text, plugin_error **error) {
    GP_REQUIRE(runtime != NULL && text != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    *text = gp_export_live(runtime);
    return PLUGIN_OK;
}

plugin_status plugin_restore_state(plugin_runtime *runtime, const char *directory,
                                   plugin_error **error) {
    GP_REQUIRE(runtime != NULL && directory != NULL, error);
    GP_REQUIRE_OWN(runtime, error);
    GError *failure = NULL;
    gp_restore_state(runtime, directory, &failure);
    return gp_finish_call(runtime, failure, error);
}

plugin_status plugin_transaction_release(plugin_transaction *transaction, const char *name,
                                         plugin_error **error) {
    GP_REQUIRE(transaction != NULL && transaction->state == GP_STATE_OPEN, error);
    GP_REQUIRE_OWN(transaction->runtime, error);
    GError *failure = NULL;
    gp_add_releases(transaction, name, &failure);
    return gp_finish(failure, error);
}

plugin_status plugin_release(plugin_runtime *runtime, const char *name, plugin_error **error) {
    GP_REQUIRE(runtime != NULL, error);
    plugin_transaction *all = plugin_transaction_new(runtime);
    return gp_commit_if(plugin_transaction_release(all, name, error), all, error);
}

void plugin_note_fault(plugin_runtime *runtime) {
    if (runtime && !gp_is_inherited(runtime))
        gp_note_fault(runtime);
}
