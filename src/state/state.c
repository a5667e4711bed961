#include "state/state.h"

#include "base/error.h"
#include "base/lock.h"
#include "state/histories.h"
#include "state/journal.h"
#include "state/keys.h"
#include "state/settings.h"
#include "state/suspect.h"

struct gp_state {
    char *directory, *scratch;
    size_t limit;
    guint64 faults; // that have been dealt with

    GMutex held_lock; // for the next alone, so that no report waits for the disk
    json_t *held;

    gp_mutex lock; // for the rest
    gp_journal *journal;
    // What the journal is known to have. To forget these only costs time.
    GHashTable *histories, *values;
    GHashTable *waiting; // keys
    GHashTable *asked;   // keys that gp_state_is_first() has had

    // From a record until it is settled.
    GHashTable *next_waiting;
    GPtrArray *dropped; // warnings
    gboolean appended;
};

static GHashTable *new_table(GDestroyNotify free_value) {
    return g_hash_table_new_full(g_str_hash, g_str_equal, g_free, free_value);
}

static gboolean read_histories(gp_state *state, GError **error) {
    json_t *entries = gp_journal_entries(state->journal);
    g_autoptr(GHashTable) files =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_bytes_unref);
    for (void *i = json_object_iter(entries); i; i = json_object_iter_next(entries, i)) {
        g_autofree char *name = gp_key_name(json_object_iter_key(i), GP_KEY_PLUGIN);
        gp_history *history = name ? gp_read_history(entries, name, files, error) : NULL;
        if (name && !history) {
            g_prefix_error(error, "the state is damaged: ");
            gp_error_locate(error, GP_IN_FILE(state->directory));
            return FALSE;
        }
        if (history)
            g_hash_table_insert(state->histories, g_steal_pointer(&name), history);
    }
    return TRUE;
}

// The count goes to the disk with the hold, so that no fault is dealt with twice.
static void deal_with_fault(gp_state *state, GPtrArray *warnings) {
    json_t *entries = gp_journal_entries(state->journal);
    g_autofree char *slot = NULL;
    const guint64 marked = gp_journal_read_fault(state->journal, &slot);
    state->faults = (guint64)gp_json_integer_at(entries, GP_KEY_FAULTS);
    if (marked <= state->faults)
        return;
    state->faults = marked;
    json_auto_t *delta = json_pack("{sI}", GP_KEY_FAULTS, (json_int_t)marked);
    gp_hold_back(delta, entries, state->histories, slot);
    g_autoptr(GError) failure = NULL;
    if (gp_journal_append(state->journal, delta, G_MAXSIZE, &failure))
        return;
    // Until the disk has room, each start makes the same choice.
    gp_journal_put_off(state->journal, delta);
    gp_strings_add(warnings, "%s: warning: what is held back after the fault cannot be written yet",
                   state->directory);
}

static void list_waiting(gp_state *state) {
    const char *key = NULL;
    json_t *entry = NULL;
    json_object_foreach(gp_journal_entries(state->journal), key, entry) {
        if (g_str_has_prefix(key, GP_KEY_INTERFACE) || g_str_has_prefix(key, GP_KEY_SLOT) ||
            (gp_is_setting_key(key) && json_is_string(json_object_get(entry, "to"))))
            g_hash_table_add(state->waiting, g_strdup(key));
    }
}

static void copy_held(gp_state *state) {
    json_t *held = json_object();
    const char *key = NULL;
    json_t *entry = NULL;
    json_object_foreach(state->faults ? gp_journal_entries(state->journal) : NULL, key, entry) {
        if (g_str_has_prefix(key, GP_KEY_HELD))
            json_object_set_new(held, key + strlen(GP_KEY_HELD), json_deep_copy(entry));
    }
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&state->held_lock);
    json_decref(state->held);
    state->held = held;
}

static void share_history(void *name, void *history, void *table) {
    g_hash_table_insert(table, g_strdup(name), g_atomic_rc_box_acquire(history));
}

gp_state *gp_state_open(const char *directory, size_t limit, GHashTable **histories,
                        GPtrArray *warnings, GError **error) {
    gp_state *state = g_new0(gp_state, 1);
    state->directory = gp_absolute_path(directory, NULL);
    state->scratch = g_build_filename(state->directory, "gpuplug-copies", NULL);
    state->limit = limit;
    gp_mutex_init(&state->lock, GP_RANK_LEAF);
    g_mutex_init(&state->held_lock);
    state->histories = new_table((GDestroyNotify)gp_history_unref);
    state->values = new_table((GDestroyNotify)gp_value_unref);
    state->waiting = new_table(NULL);
    state->asked = new_table(NULL);
    state->dropped = gp_strings_new();
    char *warning = NULL;
    state->journal = gp_journal_open(state->directory, &warning, error);
    if (warning)
        g_ptr_array_add(warnings, warning);
    if (!state->journal || !read_histories(state, error)) {
        gp_state_free(state);
        return NULL;
    }
    gp_remove_tree(state->scratch);
    deal_with_fault(state, warnings);
    list_waiting(state);
    copy_held(state);
    *histories = new_table((GDestroyNotify)gp_history_unref);
    g_hash_table_foreach(state->histories, share_history, *histories);
    return state;
}

void gp_state_free(gp_state *state) {
    if (!state)
        return;
    g_clear_pointer(&state->journal, gp_journal_free);
    g_hash_table_unref(state->histories);
    g_hash_table_unref(state->values);
    g_hash_table_unref(state->waiting);
    g_hash_table_unref(state->asked);
    g_ptr_array_unref(state->dropped);
    json_decref(state->held);
    g_mutex_clear(&state->held_lock);
    gp_mutex_clear(&state->lock);
    g_free(state->scratch);
    g_free(state->directory);
    g_free(state);
}

const char *gp_state_directory(const gp_state *state) {
    return state->directory;
}

const char *gp_state_scratch(const gp_state *state) {
    return state->scratch;
}

// Returns whether any unit waits.
static gboolean write_histories(gp_state *state, const gp_model *model, json_t *delta) {
    json_t *entries = gp_journal_entries(state->journal);
    gboolean waits = FALSE;
    GHashTableIter each;
    void *name = NULL;
    void *history = NULL;
    for (g_hash_table_iter_init(&each, model->histories);
         g_hash_table_iter_next(&each, &name, &history);) {
        waits |= gp_unit_waits(model, name);
        const gp_history *known = g_hash_table_lookup(state->histories, name);
        if (known == history)
            continue;
        gp_write_history(delta, entries, name, known, history);
        share_history(name, history, state->histories);
    }
    for (g_hash_table_iter_init(&each, state->histories);
         g_hash_table_iter_next(&each, &name, NULL);) {
        if (g_hash_table_contains(model->histories, name))
            continue;
        gp_write_history(delta, entries, name, NULL, NULL);
        g_hash_table_iter_remove(&each);
    }
    return waits;
}

// After a record that did not last. Each unit that the journal has stays listed, so that its
// removal is noticed.
static void forget_known(gp_state *state) {
    json_t *entries = gp_journal_entries(state->journal);
    g_hash_table_remove_all(state->values);
    g_hash_table_remove_all(state->histories);
    for (void *i = json_object_iter(entries); i; i = json_object_iter_next(entries, i)) {
        char *name = gp_key_name(json_object_iter_key(i), GP_KEY_PLUGIN);
        if (name)
            g_hash_table_insert(state->histories, name, gp_history_copy(NULL));
    }
}

static void drop_waiting(gp_state *state, const gp_settings_diff *diff) {
    GP_EACH_VALUE(const char, key, diff->waiting) {
        const char *to =
            json_string_value(json_object_get(json_object_get(diff->entries, key), "to"));
        gp_strings_add(state->dropped,
                       "warning: the recorded %.*s '%s', %.200s, fits nothing that is loaded, and "
                       "is dropped",
                       (int)strcspn(key, "/"), key, strchr(key, '/') + 1, to ? to : "empty");
    }
    g_hash_table_remove_all(diff->waiting);
    gp_write_settings(diff);
}

static json_t *make_delta(gp_state *state, const gp_record *record) {
    json_t *entries = gp_journal_entries(state->journal);
    json_t *delta = record->notes ? json_copy(record->notes) : json_object();
    g_hash_table_remove_all(state->next_waiting);
    g_ptr_array_set_size(state->dropped, 0);
    GP_EACH_VALUE(const char, key, state->waiting)
        g_hash_table_add(state->next_waiting, g_strdup(key));
    const gp_settings_diff diff = {entries,      delta,         record->model,      record->authors,
                                   record->time, state->values, state->next_waiting};
    gboolean waits = write_histories(state, record->model, delta);
    gp_write_settings(&diff);
    if (!waits && state->faults)
        waits = gp_drop_stale_holds(&diff);
    if (!waits && g_hash_table_size(diff.waiting))
        drop_waiting(state, &diff);
    const char *key = NULL;
    json_t *value = NULL;
    void *next = NULL;
    json_object_foreach_safe(delta, next, key, value) {
        const json_t *old = json_object_get(entries, key);
        if (json_equal(old ? old : json_null(), value))
            json_object_del(delta, key);
    }
    return delta;
}

// The limit must not keep out the change that would make room.
static gboolean makes_room(json_t *delta) {
    gboolean removes = FALSE;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(delta, key, value) {
        if (!json_is_null(value) && g_str_has_prefix(key, GP_KEY_VERSION))
            return FALSE;
        removes |= json_is_null(value);
    }
    return removes;
}

static gboolean append(gp_state *state, const gp_record *record, gboolean compacted,
                       GError **error) {
    json_auto_t *delta = make_delta(state, record);
    state->appended = json_object_size(delta) != 0;
    const size_t limit = compacted && makes_room(delta) ? G_MAXSIZE : state->limit;
    if (!state->appended || gp_journal_append(state->journal, delta, limit, error))
        return TRUE;
    forget_known(state);
    return FALSE;
}

static gboolean compact(gp_state *state, GError **error) {
    json_auto_t *kept = gp_without_unused_files(gp_journal_entries(state->journal));
    return gp_journal_rewrite(state->journal, kept, error);
}

gboolean gp_state_record(gp_state *state, const gp_record *record, GError **error) {
    GP_LOCK_SCOPE(&state->lock);
    state->next_waiting = new_table(NULL);
    g_autoptr(GError) failure = NULL;
    if (!append(state, record, FALSE, &failure) && gp_error_status(failure) == PLUGIN_ERROR_LIMIT) {
        g_clear_error(&failure);
        if (compact(state, &failure))
            append(state, record, TRUE, &failure);
    }
    if (!failure)
        return TRUE;
    g_clear_pointer(&state->next_waiting, g_hash_table_unref);
    g_propagate_error(error, g_steal_pointer(&failure));
    return FALSE;
}

void gp_state_settle(gp_state *state, gboolean went_live, GPtrArray *warnings) {
    GP_LOCK_SCOPE(&state->lock);
    if (went_live) {
        copy_held(state);
        g_hash_table_unref(state->waiting);
        state->waiting = g_hash_table_ref(state->next_waiting);
        for (guint i = 0; i < state->dropped->len; i++)
            g_ptr_array_add(warnings, g_strdup(state->dropped->pdata[i]));
    } else if (state->appended) {
        gp_journal_retract(state->journal);
        forget_known(state);
    }
    g_clear_pointer(&state->next_waiting, g_hash_table_unref);
}

// A failure loses nothing, and the next change that finds no room reports it.
void gp_state_compact(gp_state *state) {
    GP_LOCK_SCOPE(&state->lock);
    if (!state->next_waiting && gp_journal_is_long(state->journal))
        compact(state, NULL);
}

void gp_state_add_waiting(gp_state *state, GPtrArray *changes) {
    GP_LOCK_SCOPE(&state->lock);
    g_autoptr(GPtrArray) keys = gp_sorted_values(state->waiting);
    for (guint i = 0; i < keys->len; i++)
        gp_read_setting(keys->pdata[i],
                        json_object_get(gp_journal_entries(state->journal), keys->pdata[i]),
                        changes);
}

json_t *gp_state_entries(gp_state *state, const char *prefix) {
    GP_LOCK_SCOPE(&state->lock);
    json_t *found = json_object();
    const char *key = NULL;
    json_t *entry = NULL;
    json_object_foreach(gp_journal_entries(state->journal), key, entry) {
        if (g_str_has_prefix(key, prefix))
            json_object_set_new(found, key, json_deep_copy(entry));
    }
    return found;
}

gboolean gp_state_is_first(gp_state *state, const char *key) {
    GP_LOCK_SCOPE(&state->lock);
    return g_hash_table_add(state->asked, g_strdup(key));
}

gboolean gp_state_overrules(gp_state *state, const char *key, const gp_change *change) {
    GP_LOCK_SCOPE(&state->lock);
    const json_t *entry = json_object_get(gp_journal_entries(state->journal), key);
    json_auto_t *request = gp_request_of(change);
    // To make an instance again would clear the values that were set for it.
    return json_equal(json_object_get(entry, "program"), request) &&
           (change->kind == GP_CHANGE_INSTANCE || !gp_is_from_program(entry));
}

json_t *gp_state_held(gp_state *state) {
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&state->held_lock);
    return json_deep_copy(state->held);
}

void gp_state_note_fault(const gp_state *state, const char *slot) {
    gp_journal_mark_fault(state->journal, state->faults + 1, slot);
}
