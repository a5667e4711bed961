// Tells the subscribers and the program what a commit has changed, and from where.
#include "model/settings.h"
#include "transaction/failures.h"
#include "transaction/stages.h"

#include <string.h>

// Sends the event for `what`, which it takes.
static void tell(plugin_runtime *runtime, plugin_event_kind kind, const char *subject,
                 const gp_change *change, char *what) {
    g_autofree char *message = g_utf8_make_valid(what, -1);
    g_autofree char *origin = g_utf8_make_valid(gp_change_from(change), -1);
    if (change->kind != GP_CHANGE_INTERFACE && change->kind != GP_CHANGE_INLINE)
        gp_device_note_change(runtime->device, what);
    gp_emit_event(runtime, &(plugin_event){kind, subject, message, .origin = origin});
    g_free(what);
}

static void tell_of_units(const plugin_transaction *transaction) {
    plugin_runtime *runtime = transaction->runtime;
    g_autoptr(GPtrArray) authors = gp_sorted_values(transaction->authors);
    for (guint i = 0; i < authors->len; i++) {
        const gp_change *author = authors->pdata[i];
        const gp_unit *unit = g_hash_table_lookup(runtime->model->units, author->name);
        const char *verb = author->restoring                    ? "restored"
                           : author->kind == GP_CHANGE_ROLLBACK ? "rolled back to"
                                                                : "loaded";
        tell(runtime, unit ? PLUGIN_EVENT_LOADED : PLUGIN_EVENT_UNLOADED, author->name, author,
             unit ? g_strdup_printf("%s %s version %u", verb, author->name, unit->version)
                  : g_strdup_printf("unloaded %s", author->name));
    }
}

// NULL for a change of a unit or a value.
static char *describe(const gp_change *change) {
    const char *name = change->name;
    const char *target = change->text;
    switch (change->kind) {
    case GP_CHANGE_INTERFACE:
        return g_strdup_printf("%s the interface %s", change->interface ? "declared" : "removed",
                               name);
    case GP_CHANGE_INSTANCE:
        return target ? g_strdup_printf("made %s an instance of %s", name, target)
                      : g_strdup_printf("removed the instance %s", name);
    case GP_CHANGE_BIND:
        return g_strdup_printf("bound %s to %s", name, target ? target : "nothing");
    case GP_CHANGE_INLINE:
        return g_strdup_printf("marked %s %s", name,
                               change->wanted ? "to be inlined" : "to use the table");
    default:
        return NULL;
    }
}

static void tell_of_value(plugin_runtime *runtime, const gp_assignment *assignment) {
    enum { MOST_SHOWN = 200 };
    g_autofree char *name = gp_setting_name(assignment->key);
    g_autofree char *text = assignment->value ? gp_value_text(assignment->value) : NULL;
    tell(runtime, PLUGIN_EVENT_CHANGED, name, assignment->author,
         g_strdup_printf("set %s to %.*s%s", name, MOST_SHOWN, text ? text : "its initial value",
                         text && strlen(text) > MOST_SHOWN ? "..." : ""));
}

// Reads the live model without the lock, since no other transaction can replace it meanwhile.
static void send_events(const plugin_transaction *transaction) {
    plugin_runtime *runtime = transaction->runtime;
    tell_of_units(transaction);
    for (guint i = 0; i < transaction->changes->len; i++) {
        const gp_change *change = transaction->changes->pdata[i];
        char *what = gp_change_applies(change) ? describe(change) : NULL;
        if (what)
            tell(runtime, PLUGIN_EVENT_CHANGED, change->name, change, what);
    }
    GP_EACH(const gp_assignment, assignment, transaction->assignments) {
        if (!assignment->by_prefix)
            tell_of_value(runtime, assignment);
    }
    GP_EACH_VALUE(const gp_slot, slot, runtime->model->slots) {
        if (slot->pinned && transaction->new_code)
            gp_emit(runtime, PLUGIN_EVENT_INLINED, slot->name, "the slot %s runs inlined",
                    slot->name);
    }
}

static void count_commit(plugin_runtime *runtime, const gp_timings *timings) {
    GP_LOCK_SCOPE(&runtime->lock);
    gp_timings *total = &runtime->total_timings;
    runtime->timings = *timings;
    total->compile += timings->compile;
    total->link += timings->link;
    total->trial += timings->trial;
    total->load += timings->load;
    total->record += timings->record;
    total->commit += timings->commit;
    total->pause += timings->pause;
}

void gp_stage_announce(const plugin_transaction *transaction, const GPtrArray *warnings) {
    plugin_runtime *runtime = transaction->runtime;
    g_autoptr(GPtrArray) mended = gp_forget_resolved_failures(transaction);
    if (transaction->differs)
        count_commit(runtime, &transaction->timings);
    for (guint i = 0; i < warnings->len; i++)
        gp_emit(runtime, PLUGIN_EVENT_WARNING, NULL, "%s", (const char *)warnings->pdata[i]);
    if (transaction->differs)
        send_events(transaction);
    gp_emit_mended(runtime, mended);
    if (!transaction->differs)
        return;
    if (runtime->device->live->number > 1)
        gp_emit(runtime, PLUGIN_EVENT_COMMITTED, NULL, "generation %" G_GUINT64_FORMAT " is live",
                runtime->device->live->number);
    gp_notify(runtime, GP_NOTICE_MODEL);
}
