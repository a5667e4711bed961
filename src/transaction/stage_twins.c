// Gives the new plugins their CPU twins. It follows the link, so that a mistake is told in the same
// words on either device.
#include "base/thread.h"
#include "transaction/stages.h"

typedef struct job {
    plugin_transaction *transaction;
    GPtrArray *units;
} job;

static void open_twin(guint index, void *data) {
    const job *j = data;
    plugin_runtime *runtime = j->transaction->runtime;
    gp_unit *unit = j->units->pdata[index];
    g_autoptr(GError) failure = NULL;
    gp_unit_open_twin(unit, runtime->toolchain, &runtime->host_calls, &failure);
    if (runtime->device->kind == PLUGIN_DEVICE_CPU)
        gp_blame(gp_author_of(j->transaction, unit->source->name), &failure);
}

// On a GPU a twin is built only at the first host call, unless the version before had a twin.
static gboolean needs_twin(plugin_runtime *runtime, const gp_unit *unit) {
    GP_LOCK_SCOPE(&runtime->lock);
    const gp_unit *before = g_hash_table_lookup(runtime->model->units, unit->source->name);
    return !unit->twin && (unit->source->text || !unit->source->dispatcher) &&
           ((before && before->twin) ||
            (runtime->device->kind == PLUGIN_DEVICE_CPU && !unit->source->dispatcher));
}

gboolean gp_stage_twins(plugin_transaction *transaction, GError **error) {
    g_autoptr(GPtrArray) units = g_ptr_array_new();
    for (guint i = 1; i < transaction->draft->order->len; i++) {
        gp_unit *unit = transaction->draft->order->pdata[i];
        if (gp_is_new_unit(transaction, unit) && needs_twin(transaction->runtime, unit))
            g_ptr_array_add(units, unit);
    }
    gp_parallel(units->len, transaction->runtime->toolchain->limits.workers, open_twin,
                &(job){transaction, units});
    for (guint i = 0; i < units->len; i++) {
        const gp_change *author =
            gp_author_of(transaction, ((const gp_unit *)units->pdata[i])->source->name);
        if (author->error) {
            g_propagate_error(error, g_error_copy(author->error));
            return FALSE;
        }
    }
    return TRUE;
}
