// Applies a transaction's changes to a copy of the model.
#include "base/error.h"
#include "model/history.h"
#include "model/imports.h"
#include "model/layouts.h"
#include "model/pointer_value.h"
#include "transaction/draft.h"
#include "transaction/draft_slots.h"
#include "transaction/inlined_form.h"
#include "transaction/stages.h"
#include "transaction/update.h"

#include <string.h>

static void apply_interfaces(plugin_transaction *transaction) {
    GHashTable *interfaces = transaction->draft->interfaces;
    GP_EACH_CHANGE(change, transaction, GP_CHANGE_INTERFACE) {
        const gp_interface *known = g_hash_table_lookup(interfaces, change->name);
        if (!change->interface) {
            transaction->differs |= g_hash_table_remove(interfaces, change->name);
        } else if (!known || !gp_options_equal(&gp_interface_options, known->options,
                                               change->interface, GP_OPTION_ANY)) {
            g_hash_table_insert(interfaces, g_strdup(change->name), gp_interface_new(change));
            transaction->differs = TRUE;
        }
    }
}

// Puts `unit` in the draft and takes ownership of it. It may be NULL.
static void put_unit(plugin_transaction *transaction, gp_change *change, gp_unit *unit) {
    if (unit)
        g_hash_table_insert(transaction->draft->units, g_strdup(change->name), unit);
    else
        g_hash_table_remove(transaction->draft->units, change->name);
    g_hash_table_insert(transaction->authors, change->name, change);
    transaction->differs = TRUE;
}

static void keep_for_rollback(plugin_transaction *transaction, const char *name) {
    const gp_unit *live = g_hash_table_lookup(transaction->runtime->model->units, name);
    if (!live)
        return;
    gp_unit *kept = gp_copy_unit(transaction->runtime, live);
    gp_unit_reset_state(kept);
    g_hash_table_insert(transaction->draft->previous, g_strdup(name), kept);
}

// Gives the draft's history of `unit` that as its live version. After a load it is a new one, or
// has new settings.
static void note_version(plugin_transaction *transaction, const gp_change *change,
                         const gp_unit *unit) {
    if (!unit->archive || change->restoring)
        return;
    const gp_unit *live = g_hash_table_lookup(transaction->runtime->model->units, change->name);
    GHashTable *histories = transaction->draft->histories;
    gp_history *history = gp_history_copy(g_hash_table_lookup(histories, change->name));
    if (change->options)
        gp_history_put(history,
                       &(gp_version){unit->version, transaction->time,
                                     (char *)gp_change_from(change), unit->archive, FALSE});
    // The transaction's own earlier changes were never live, and so are nothing to return to.
    const unsigned replaced =
        live && live->version != unit->version ? live->version : history->live;
    if (history->live != unit->version)
        gp_history_go_live(history, unit->version,
                           gp_history_find(history, replaced) ? replaced : 0);
    history->by_program = !change->from;
    gp_history_trim(history, transaction->runtime->toolchain->limits.versions);
    g_hash_table_insert(histories, g_strdup(change->name), history);
}

// To ask for the version that serves in place of a held one is to accept it.
static void end_hold(plugin_transaction *transaction, const char *name) {
    const gp_history *held = g_hash_table_lookup(transaction->draft->histories, name);
    if (!held || !held->held)
        return;
    gp_history *history = gp_history_copy(held);
    history->held = 0;
    history->held_since = 0;
    g_hash_table_insert(transaction->draft->histories, g_strdup(name), history);
    transaction->differs = TRUE;
}

// Whether a load from another place takes over a restored unit: its file has gone, or the program
// has been installed somewhere else.
static gboolean has_moved(const gp_model *draft, const gp_unit *unit, const gp_change *change) {
    const char *path = gp_unit_path(unit);
    if (!unit->restored || g_strcmp0(path, change->path) == 0)
        return FALSE;
    const gp_version *version =
        gp_history_find(g_hash_table_lookup(draft->histories, change->name), unit->version);
    return (!change->from && version && g_str_equal(version->origin, GP_FROM_PROGRAM)) ||
           (path && !g_file_test(path, G_FILE_TEST_EXISTS));
}

static gboolean apply_load(plugin_transaction *transaction, gp_change *change,
                           const gp_unit *compiled, GError **error) {
    const gp_unit *before = g_hash_table_lookup(transaction->draft->units, change->name);
    if (before && has_moved(transaction->draft, before, change))
        before = NULL;
    if (before && (g_strcmp0(gp_unit_path(before), change->path) != 0 || before->source->ours ||
                   before->source->dispatcher != compiled->source->dispatcher))
        return gp_fail_at(error, PLUGIN_ERROR_CONFLICT,
                          GP_IN_FILE(gp_source_label(compiled->source)),
                          "the name '%s' is taken by %s%s; %sgive this another name", change->name,
                          before->source->dispatcher ? "the dispatcher's " : "",
                          gp_unit_path(before) ? gp_unit_path(before) : "source in memory",
                          before->source->program ? "" : "unload that, or ");
    const gboolean same_code = before && g_str_equal(before->hash.text, compiled->hash.text);
    if (same_code && change->from)
        end_hold(transaction, change->name);
    if (same_code && g_str_equal(before->settings.text, compiled->settings.text))
        return TRUE;
    gp_unit *unit = gp_copy_unit(transaction->runtime, same_code ? before : compiled);
    if (same_code) {
        gp_unit_set_code(unit, compiled->source, unit->object);
        unit->settings = compiled->settings;
        g_clear_pointer(&unit->archive, gp_archive_unref);
        unit->archive = compiled->archive ? gp_archive_ref(compiled->archive) : NULL;
    } else {
        unit->version =
            GPOINTER_TO_UINT(g_hash_table_lookup(transaction->runtime->versions, change->name)) + 1;
        keep_for_rollback(transaction, change->name);
    }
    note_version(transaction, change, unit);
    put_unit(transaction, change, unit);
    for (const char *const *kept = unit->source->options->keep; kept && *kept; kept++) {
        if (!gp_object_variable(unit->object, *kept))
            return gp_fail_at(error, PLUGIN_ERROR_NOT_FOUND,
                              GP_IN_FILE(gp_source_label(unit->source)),
                              "it has no variable '%s' to keep", *kept);
    }
    for (const char *const *shared = unit->source->options->share; shared && *shared; shared++) {
        if (!gp_object_imports_variable(unit->object, *shared))
            return gp_fail_at(error, PLUGIN_ERROR_NOT_FOUND,
                              GP_IN_FILE(gp_source_label(unit->source)),
                              "it has no variable '%s' to share; a static one cannot be, "
                              "nor a dispatcher's",
                              *shared);
    }
    return TRUE;
}

// It also takes a plugin that is only in the history, being held back or not restored.
static gboolean apply_unload(plugin_transaction *transaction, gp_change *change, GError **error) {
    const gp_model *draft = transaction->draft;
    const gp_unit *before = g_hash_table_lookup(draft->units, change->name);
    const gp_history *history = g_hash_table_lookup(draft->histories, change->name);
    if (before && before->source->program && !change->path)
        return gp_fail(error, PLUGIN_ERROR_CONFLICT,
                       "'%s' is the program's own code, which cannot be unloaded", change->name);
    const gp_version *version =
        history ? gp_history_find(history, history->live ? history->live : history->held) : NULL;
    if (!version || (change->path && g_strcmp0(version->archive->path, change->path) != 0))
        return gp_is_undoing(change) || gp_no_such_plugin(draft, change->name, error);
    g_hash_table_remove(draft->previous, change->name);
    g_hash_table_remove(draft->histories, change->name);
    gp_draft_assign(transaction, change, g_strconcat(change->name, "/", NULL), NULL, TRUE);
    put_unit(transaction, change, NULL);
    return TRUE;
}

// A unit that has this version's code. An earlier change of the transaction may have made it.
static const gp_unit *find_version(const plugin_transaction *transaction, const char *name,
                                   const gp_unit *compiled, unsigned number) {
    const gp_model *live = transaction->runtime->model;
    const gp_unit *const candidates[] = {compiled, g_hash_table_lookup(live->previous, name),
                                         g_hash_table_lookup(live->units, name)};
    for (size_t i = 0; i < G_N_ELEMENTS(candidates); i++) {
        if (candidates[i] && candidates[i]->version == number)
            return candidates[i];
    }
    return NULL;
}

static gboolean apply_rollback(plugin_transaction *transaction, gp_change *change,
                               const gp_unit *compiled, GError **error) {
    const gp_history *history = g_hash_table_lookup(transaction->draft->histories, change->name);
    if (!history)
        return gp_no_such_plugin(transaction->draft, change->name, error);
    const unsigned number = change->version ? change->version : history->previous;
    if (!number)
        return gp_fail(error, PLUGIN_ERROR_NOT_FOUND,
                       "'%s' has no previous version to roll back to", change->name);
    if (!gp_history_require(history, change->name, number, error))
        return FALSE;
    const gp_unit *now = g_hash_table_lookup(transaction->draft->units, change->name);
    if (now && change->version && now->version == number) {
        end_hold(transaction, change->name);
        return TRUE;
    }
    const gp_unit *found = find_version(transaction, change->name, compiled, number);
    if (!found)
        return gp_fail(error, PLUGIN_ERROR_CONFLICT,
                       "commit the other change of '%s' before this rollback", change->name);
    gp_unit *unit = gp_copy_unit(transaction->runtime, found);
    gp_unit_reset_state(unit);
    unit->restored |= change->restoring;
    keep_for_rollback(transaction, change->name);
    note_version(transaction, change, unit);
    put_unit(transaction, change, unit);
    return TRUE;
}

// Gives the draft's unit the code of `recompiled`, a copy of it, and keeps its version and state.
static void replace_code(plugin_transaction *transaction, const gp_unit *recompiled) {
    const char *name = recompiled->source->name;
    const gp_unit *unit = g_hash_table_lookup(transaction->draft->units, name);
    if (!unit || !g_str_equal(unit->hash.text, recompiled->hash.text))
        return;
    gp_unit *replaced = gp_copy_unit(transaction->runtime, unit);
    gp_unit_set_code(replaced, recompiled->source, recompiled->object);
    g_hash_table_insert(transaction->draft->units, g_strdup(name), replaced);
    transaction->differs = TRUE;
}

// A kernel for arrays has no author, so it gets no event, trial or twin.
static void apply_template_instance(plugin_transaction *transaction, const gp_unit *compiled) {
    if (!compiled->source->ours) {
        replace_code(transaction, compiled);
        return;
    }
    g_hash_table_insert(transaction->draft->units, g_strdup(compiled->source->name),
                        gp_copy_unit(transaction->runtime, compiled));
    transaction->differs = TRUE;
}

static gboolean apply_units(plugin_transaction *transaction, GError **error) {
    for (guint i = 0; i < transaction->changes->len; i++) {
        gp_change *change = transaction->changes->pdata[i];
        if (!gp_change_applies(change))
            continue;
        const gp_unit *compiled = transaction->units->pdata[i];
        if (change->kind == GP_CHANGE_TEMPLATE_INSTANCE && compiled)
            apply_template_instance(transaction, compiled);
        if ((change->options && compiled && !apply_load(transaction, change, compiled, error)) ||
            (change->kind == GP_CHANGE_UNLOAD && !apply_unload(transaction, change, error)) ||
            (change->kind == GP_CHANGE_ROLLBACK &&
             !apply_rollback(transaction, change, compiled, error)))
            return gp_blame(change, error);
    }
    for (guint i = 0; i < transaction->replacements->len; i++)
        replace_code(transaction, transaction->replacements->pdata[i]);
    return TRUE;
}

// A form that is out of date changes nothing, since the inliner is building a newer one.
static void apply_inlined_form(plugin_transaction *transaction) {
    const gp_inlined_form *form = gp_inlined_form_of(transaction);
    if (!form || !gp_inlined_form_is_current(form, transaction->runtime))
        return;
    gp_inlined_form_apply(form, transaction->draft);
    transaction->differs = TRUE;
}

// A restart is how a layout is changed. So until something has run, restored code that is being
// replaced binds nobody.
static void forget_restored_layouts(const plugin_transaction *transaction) {
    const plugin_runtime *runtime = transaction->runtime;
    const gp_model *draft = transaction->draft;
    if (!transaction->starts || runtime->operating || runtime->device->launch_count)
        return;
    g_hash_table_remove_all(draft->layouts);
    for (guint i = 1; i < draft->order->len; i++) {
        if (!gp_is_new_unit(transaction, draft->order->pdata[i]))
            gp_layouts_admit(draft->layouts, draft->order->pdata[i], NULL);
    }
}

static gboolean admit_layouts(plugin_transaction *transaction, GError **error) {
    const GPtrArray *order = transaction->draft->order;
    forget_restored_layouts(transaction);
    for (guint i = 1; i < order->len; i++) {
        const gp_unit *unit = order->pdata[i];
        if (gp_is_new_unit(transaction, unit) &&
            !gp_layouts_admit(transaction->draft->layouts, unit, error))
            return gp_blame(gp_author_of(transaction, unit->source->name), error);
        for (guint j = 1; j < order->len && ((gp_unit *)order->pdata[j])->source->dispatcher; j++) {
            const gp_unit *blamed = gp_is_new_unit(transaction, unit) ? unit : order->pdata[j];
            if (!gp_is_new_unit(transaction, blamed))
                continue;
            if (!gp_imports_agree(unit, order->pdata[j], blamed, error))
                return gp_blame(gp_author_of(transaction, blamed->source->name), error);
            transaction->draft->dispatcher_called |=
                !unit->source->dispatcher && gp_imports_function(unit, order->pdata[j]);
        }
    }
    return TRUE;
}

static gboolean assign(plugin_transaction *transaction, const gp_change *author, const char *name,
                       const char *text, GError **error) {
    g_auto(gp_setting) setting = {0};
    if (!gp_setting_find(transaction->draft, name, &setting, error))
        return FALSE;
    g_autoptr(gp_value) value =
        text ? gp_setting_parse(transaction->draft, &setting, name, text, error) : NULL;
    if (text && !value)
        return FALSE;
    g_autoptr(GArray) spans = value ? gp_setting_encode(&setting, name, value, error) : NULL;
    if (value && !spans)
        return FALSE;
    gp_draft_assign(transaction, author, g_steal_pointer(&setting.key), value, FALSE);
    transaction->differs = TRUE;
    return TRUE;
}

static gboolean assign_each(plugin_transaction *transaction, const gp_change *owner,
                            const char *separator, const plugin_pair *pairs, GError **error) {
    for (; pairs && pairs->name; pairs++) {
        g_autofree char *name = g_strconcat(owner->name, separator, pairs->name, NULL);
        if (!assign(transaction, owner, name, pairs->value, error))
            return FALSE;
    }
    return TRUE;
}

// Whether `plugin` was not loaded, or has been unloaded by this transaction.
static gboolean starts_without_values(const plugin_transaction *transaction, GHashTable *forgotten,
                                      const char *plugin) {
    g_autofree char *prefix = g_strconcat(plugin, "/", NULL);
    return g_hash_table_contains(forgotten, prefix) ||
           !g_hash_table_contains(transaction->runtime->model->units, plugin);
}

static gboolean is_due(const plugin_transaction *transaction, GHashTable *forgotten,
                       const gp_change *change) {
    if (!change->repeated)
        return TRUE;
    if (change->kind != GP_CHANGE_SET)
        return starts_without_values(transaction, forgotten, change->name);
    g_auto(gp_setting) setting = {0};
    if (!gp_setting_find(transaction->draft, change->name, &setting, NULL))
        return FALSE;
    // An instance's key names no plugin, and its values outlast an unload.
    const char *slash = strchr(setting.key, '/');
    g_autofree char *plugin = slash ? g_strndup(setting.key, (size_t)(slash - setting.key)) : NULL;
    return plugin && starts_without_values(transaction, forgotten, plugin);
}

static gboolean apply_values(plugin_transaction *transaction, GError **error) {
    g_autoptr(GHashTable) forgotten = gp_draft_forgotten(transaction);
    for (guint i = 0; i < transaction->changes->len; i++) {
        gp_change *change = transaction->changes->pdata[i];
        if (gp_change_applies(change) && change->kind != GP_CHANGE_SET &&
            is_due(transaction, forgotten, change) &&
            !(assign_each(transaction, change, "/",
                          change->options ? change->options->variables : NULL, error) &&
              assign_each(transaction, change, ".", change->text ? change->parameters : NULL,
                          error)))
            return gp_blame(change, error);
    }
    GP_EACH_CHANGE(change, transaction, GP_CHANGE_SET) {
        if (!is_due(transaction, forgotten, change))
            continue;
        if (gp_is_undoing(change))
            assign(transaction, change, change->name, NULL, NULL);
        else if (!assign(transaction, change, change->name, change->text, error))
            return gp_blame(change, error);
    }
    return TRUE;
}

gboolean gp_stage_apply(plugin_transaction *transaction, GError **error) {
    plugin_runtime *runtime = transaction->runtime;
    g_clear_pointer(&transaction->draft, gp_model_free);
    g_hash_table_remove_all(transaction->authors);
    g_hash_table_remove_all(transaction->bound);
    g_array_set_size(transaction->assignments, 0);
    g_ptr_array_set_size(transaction->fresh_slots, 0);
    transaction->time = g_get_real_time();
    transaction->differs = !runtime->device->live;
    gp_mutex_lock(&runtime->lock);
    transaction->draft = gp_model_copy(runtime->model);
    gp_mutex_unlock(&runtime->lock);

    apply_interfaces(transaction);
    if (!apply_units(transaction, error) || !gp_draft_slots(transaction, error) ||
        !admit_layouts(transaction, error) || !apply_values(transaction, error))
        return FALSE;
    apply_inlined_form(transaction);
    GP_LOCK_SCOPE(&runtime->lock);
    if (!gp_draft_catch_up(transaction, error))
        return FALSE;
    transaction->new_code = transaction->differs && gp_draft_has_new_code(transaction);
    return TRUE;
}
