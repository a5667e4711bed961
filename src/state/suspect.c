#include "state/suspect.h"

#include "state/histories.h"
#include "state/keys.h"

// New code is a likelier cause than a binding or a value that followed it this closely.
static const gint64 head_start = 60 * G_TIME_SPAN_SECOND;

typedef struct suspect {
    const char *name; // a unit's, or else
    const char *key;  // a setting's
    gint64 weight;    // its time, with any head start
} suspect;

// The names of the named slot, the instance, the function and the plugin that a call of `slot` goes
// through, as keys have them.
static GPtrArray *trace_call(const json_t *entries, const char *slot) {
    static const char *const kinds[] = {GP_KEY_SLOT, GP_KEY_INSTANCE};
    GPtrArray *names = gp_strings_new();
    g_ptr_array_add(names, gp_text_encode(slot));
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_autofree char *key = g_strconcat(kinds[i], names->pdata[names->len - 1], NULL);
        const char *next = json_string_value(json_object_get(json_object_get(entries, key), "to"));
        if (next)
            gp_strings_add(names, "%s", next);
    }
    const char *function = names->pdata[names->len - 1];
    gp_strings_add(names, "%.*s", (int)strcspn(function, "/"), function);
    return names;
}

// Whether a key is for one of `names`, or for a variable or a parameter of one. NULL stands for
// all.
static gboolean is_involved(const GPtrArray *names, const char *key) {
    const char *subject = strchr(key, '/') + 1;
    for (guint i = 0; names && i < names->len; i++) {
        const char *name = names->pdata[i];
        if (!g_str_has_prefix(subject, name))
            continue;
        const char next = subject[strlen(name)];
        const gboolean is_plugin = i + 1 == names->len;
        if (g_str_has_prefix(key, GP_KEY_VALUE)
                ? (next == '.' || (next == '/' && !strchr(subject + strlen(name), '.')))
                : !next && is_plugin == g_str_has_prefix(key, GP_KEY_PLUGIN))
            return TRUE;
    }
    return !names;
}

static gboolean has_plugin_only(GHashTable *histories) {
    GP_EACH_VALUE(const gp_history, history, histories) {
        const gp_version *live = gp_history_find(history, history->live);
        if (live && live->archive->dispatcher)
            return FALSE;
    }
    return TRUE;
}

static void weigh_units(suspect *best, GHashTable *histories, const GPtrArray *involved) {
    g_autoptr(GPtrArray) sorted = gp_sorted_values(histories);
    for (guint i = 0; i < sorted->len; i++) {
        const gp_history *history = sorted->pdata[i];
        const gp_version *live = gp_history_find(history, history->live);
        // Without the dispatcher nothing would be served at all.
        if (!live || (live->archive->dispatcher && !history->previous))
            continue;
        g_autofree char *key = gp_key(GP_KEY_PLUGIN, live->archive->name);
        const gint64 weight = history->since + (history->previous ? head_start : 0);
        if (weight >= best->weight && is_involved(involved, key))
            *best = (suspect){.name = live->archive->name, .weight = weight};
    }
}

// A setting that came with its plugin, as in a manifest, is part of that change. One that is held
// already is passed over, so that the suspects run out whatever the program sets.
static void weigh_settings(suspect *best, json_t *entries, const GPtrArray *involved) {
    const char *key = NULL;
    json_t *entry = NULL;
    json_object_foreach(entries, key, entry) {
        const gint64 time = gp_json_integer_at(entry, "time");
        if (!gp_is_setting_key(key) || !json_is_string(json_object_get(entry, "to")))
            continue;
        g_autofree char *held = g_strconcat(GP_KEY_HELD, key, NULL);
        if (time > best->weight && !json_object_get(entries, held) && is_involved(involved, key))
            *best = (suspect){.key = key, .weight = time};
    }
}

static suspect find_suspect(json_t *entries, GHashTable *histories, const GPtrArray *involved) {
    suspect best = {0};
    weigh_units(&best, histories, involved);
    weigh_settings(&best, entries, involved);
    return best;
}

// The newest version below `number` that has not been blamed, or 0.
static unsigned good_version_before(const gp_history *history, unsigned number) {
    unsigned found = 0;
    GP_EACH(const gp_version, version, history->versions)
        found = version->number < number && !version->faulted ? version->number : found;
    return found;
}

static void hold_unit(json_t *delta, const json_t *entries, GHashTable *histories,
                      const char *name) {
    const gp_history *old = g_hash_table_lookup(histories, name);
    gp_history *history = gp_history_copy(old);
    gp_history_find(history, old->live)->faulted = TRUE;
    history->held = old->held ? old->held : old->live;
    history->held_since = g_get_real_time();
    const gp_version *previous = gp_history_find(history, old->previous);
    history->live =
        previous && !previous->faulted ? previous->number : good_version_before(history, old->live);
    history->previous = good_version_before(history, history->live);
    const gp_version *live = gp_history_find(history, history->live);
    history->since = live ? live->time : 0;
    gp_write_history(delta, entries, name, old, history);
    g_hash_table_insert(histories, g_strdup(name), history);
}

// What the setting was before has no time, so it is not suspected in its turn.
static void hold_setting(json_t *delta, const json_t *entries, const char *key) {
    json_t *entry = json_object_get(entries, key);
    json_t *before = json_object_get(entry, "before");
    json_t *earlier = json_copy(entry);
    json_object_del(earlier, "before");
    json_object_del(earlier, "time");
    json_object_del(earlier, "origin");
    json_object_set(earlier, "to", before ? before : json_null());
    json_object_set_new(delta, key, earlier);
    g_autofree char *held = g_strconcat(GP_KEY_HELD, key, NULL);
    json_object_set_new(delta, held,
                        json_pack("{sO sI}", "to", json_object_get(entry, "to"), "time",
                                  (json_int_t)g_get_real_time()));
}

void gp_hold_back(json_t *delta, json_t *entries, GHashTable *histories, const char *slot) {
    // A dispatcher's kernels may call anything, and may have been running too.
    g_autoptr(GPtrArray) involved =
        *slot && has_plugin_only(histories) ? trace_call(entries, slot) : NULL;
    suspect found = find_suspect(entries, histories, involved);
    if (!found.name && !found.key)
        found = find_suspect(entries, histories, NULL);
    if (found.name)
        hold_unit(delta, entries, histories, found.name);
    else if (found.key)
        hold_setting(delta, entries, found.key);
}
