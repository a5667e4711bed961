#include "transaction/restore.h"

#include "state/keys.h"
#include "state/settings.h"
#include "state/state.h"

static gboolean is_about_unit(const gp_change *change) {
    return change->kind >= GP_CHANGE_DISPATCHER && change->kind <= GP_CHANGE_ROLLBACK;
}

static char *subject_of(const gp_change *change) {
    return g_strdup_printf("%d %s", is_about_unit(change) ? GP_CHANGE_LOAD : (int)change->kind,
                           change->name);
}

static gp_change *new_rollback(const char *name, unsigned version) {
    gp_change *change = gp_change_new(GP_CHANGE_ROLLBACK, name, NULL);
    change->version = version;
    return change;
}

static GList *sorted_names(const gp_model *model) {
    return g_list_sort(g_hash_table_get_keys(model->histories), (GCompareFunc)strcmp);
}

static void add_absent_units(const gp_model *model, GPtrArray *changes) {
    g_autoptr(GList) names = sorted_names(model);
    for (const GList *name = names; name; name = name->next) {
        const gp_history *history = g_hash_table_lookup(model->histories, name->data);
        if (history->live && !g_hash_table_contains(model->units, name->data))
            g_ptr_array_add(changes, new_rollback(name->data, history->live));
    }
}

void gp_add_waiting_changes(plugin_transaction *transaction) {
    gp_state *state = transaction->runtime->state;
    const gp_model *model = transaction->runtime->model;
    if (!state)
        return;
    gboolean units = transaction->restores; // a plugin may have lacked the dispatcher
    gboolean settings = FALSE;
    g_autoptr(GHashTable) own = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < transaction->changes->len; i++) {
        const gp_change *change = transaction->changes->pdata[i];
        units |= change->kind == GP_CHANGE_DISPATCHER;
        settings |=
            change->releases || (is_about_unit(change) && gp_unit_waits(model, change->name));
        if (is_about_unit(change) || !change->repeated)
            g_hash_table_add(own, subject_of(change));
    }
    g_autoptr(GPtrArray) waiting = gp_changes_new();
    if (units)
        add_absent_units(model, waiting);
    if (units || settings)
        gp_state_add_waiting(state, waiting);
    for (guint i = 0; i < waiting->len; i++) {
        gp_change *change = waiting->pdata[i];
        g_autofree char *subject = subject_of(change);
        if (g_hash_table_contains(own, subject))
            continue;
        change->optional = change->restoring = TRUE;
        change->from = g_strdup(GP_FROM_STATE);
        g_ptr_array_add(transaction->changes, g_steal_pointer(&waiting->pdata[i]));
    }
}

static gboolean skip_if_held(plugin_runtime *runtime, gp_change *change, const gp_unit *compiled,
                             GError **error) {
    const gp_history *history = g_hash_table_lookup(runtime->model->histories, change->name);
    const gp_version *held = gp_history_faulted(history, &compiled->hash);
    // Once the hold has ended, an operator may load it again. The program would do so at each
    // start.
    if (!held || (change->from && !history->held))
        return TRUE;
    g_autofree char *why = g_strdup_printf(
        "this is version %u of '%s', which is held back after a fault; edit it, or use "
        "'gpuplug ctl rollback %s %u'",
        held->number, change->name, change->name, held->number);
    const char *label = gp_source_label(compiled->source);
    if (!change->watch && !history->live)
        return gp_fail_at(error, PLUGIN_ERROR_CONFLICT, GP_IN_FILE(label), "%s", why);
    change->skipped = TRUE;
    gp_emit(runtime, PLUGIN_EVENT_WARNING, change->name, "%s: warning: %s", label, why);
    return TRUE;
}

// Whether the program loads what it last loaded, which someone else has replaced since.
static gboolean is_overruled_load(const gp_model *model, const gp_unit *compiled) {
    const gp_history *history = g_hash_table_lookup(model->histories, compiled->source->name);
    const gp_archive *programs = NULL;
    if (!history || history->by_program ||
        !g_hash_table_contains(model->units, compiled->source->name))
        return FALSE;
    GP_EACH(const gp_version, version, history->versions)
        programs = g_str_equal(version->origin, GP_FROM_PROGRAM) ? version->archive : programs;
    return programs && g_str_equal(programs->hash.text, compiled->hash.text);
}

// Whether the program asks for the very binding, instance or value that is held back.
static gboolean is_held_setting(plugin_runtime *runtime, const char *key, const gp_change *change) {
    json_auto_t *held = gp_state_held(runtime->state);
    g_autofree char *to = gp_json_decode_at(json_object_get(held, key), "to");
    if (!to || !change->text)
        return FALSE;
    const gp_slot *target = gp_model_find(runtime->model, change->text, NULL);
    if (!g_str_equal(to, change->text) && !(target && g_str_equal(to, target->name)))
        return FALSE;
    gp_emit(runtime, PLUGIN_EVENT_WARNING, change->name,
            "warning: the change of %s to %.200s is held back after a fault, and is not made",
            change->name, to);
    return TRUE;
}

static gboolean is_overruled_setting(plugin_runtime *runtime, const gp_change *change) {
    g_autofree char *key = gp_key_of_change(runtime->model, change);
    if (!key || change->kind == GP_CHANGE_INLINE || change->releases)
        return FALSE;
    const gboolean first = gp_state_is_first(runtime->state, key);
    return is_held_setting(runtime, key, change) ||
           (first && gp_state_overrules(runtime->state, key, change));
}

static void drop_overruled_variables(plugin_runtime *runtime, gp_change *load) {
    plugin_pair *given = (plugin_pair *)load->options->variables;
    g_autoptr(GArray) kept = g_array_new(TRUE, FALSE, sizeof(plugin_pair));
    for (const plugin_pair *pair = given; pair && pair->name; pair++) {
        g_autofree char *name = g_strconcat(load->name, "/", pair->name, NULL);
        g_autoptr(gp_change) set = gp_change_new(GP_CHANGE_SET, name, pair->value);
        if (!is_overruled_setting(runtime, set))
            g_array_append_vals(kept, pair, 1);
    }
    load->options->variables = gp_pairs_copy((const plugin_pair *)(void *)kept->data);
    gp_pairs_free(given);
}

static void judge_own_load(plugin_transaction *transaction, gp_change *change,
                           const gp_unit *compiled) {
    plugin_runtime *runtime = transaction->runtime;
    g_autofree char *key = gp_key(GP_KEY_PLUGIN, change->name);
    drop_overruled_variables(runtime, change);
    if (!gp_state_is_first(runtime->state, key))
        return;
    change->skipped |= is_overruled_load(runtime->model, compiled);
    transaction->starts |= g_hash_table_contains(runtime->model->units, change->name);
}

gboolean gp_skip_overruled_changes(plugin_transaction *transaction, GError **error) {
    for (guint i = 0; transaction->runtime->state && i < transaction->changes->len; i++) {
        gp_change *change = transaction->changes->pdata[i];
        const gp_unit *compiled = change->options ? transaction->units->pdata[i] : NULL;
        if (compiled && !skip_if_held(transaction->runtime, change, compiled, error))
            return FALSE;
        if (!change->from && compiled)
            judge_own_load(transaction, change, compiled);
        else if (!change->from)
            change->skipped |= is_overruled_setting(transaction->runtime, change);
    }
    return TRUE;
}

static void release_units(plugin_transaction *transaction, const char *wanted) {
    GP_LOCK_SCOPE(&transaction->runtime->lock);
    const gp_model *model = transaction->runtime->model;
    g_autoptr(GList) names = sorted_names(model);
    for (const GList *name = names; name; name = name->next) {
        const gp_history *history = g_hash_table_lookup(model->histories, name->data);
        if ((!wanted || g_str_equal(wanted, name->data)) && gp_unit_waits(model, name->data))
            g_ptr_array_add(
                transaction->changes,
                new_rollback(name->data, history->held ? history->held : history->live));
    }
}

gboolean gp_add_releases(plugin_transaction *transaction, const char *name, GError **error) {
    gp_state *state = transaction->runtime->state;
    const guint before = transaction->changes->len;
    release_units(transaction, name);
    json_auto_t *held = state ? gp_state_held(state) : NULL;
    for (void *i = json_object_iter(held); i; i = json_object_iter_next(held, i)) {
        const char *key = json_object_iter_key(i);
        g_autofree char *own = gp_is_setting_key(key) ? gp_text_decode(strchr(key, '/') + 1) : NULL;
        if (own && (!name || g_str_equal(name, own)))
            gp_read_setting(key, json_object_iter_value(i), transaction->changes);
    }
    for (guint i = before; i < transaction->changes->len; i++)
        ((gp_change *)transaction->changes->pdata[i])->releases = TRUE;
    if (transaction->changes->len > before)
        return TRUE;
    return name ? gp_fail(error, PLUGIN_ERROR_NOT_FOUND, "nothing called '%s' is held back", name)
                : gp_fail(error, PLUGIN_ERROR_NOT_FOUND, "nothing is held back");
}
