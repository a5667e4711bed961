#include "model/history.h"

#include "base/error.h"

static void clear_version(void *data) {
    gp_version *version = data;
    g_free(version->origin);
    gp_archive_unref(version->archive);
}

static gp_version copy_version(const gp_version *version) {
    gp_version copy = *version;
    copy.origin = g_strdup(version->origin);
    gp_archive_ref(copy.archive);
    return copy;
}

gp_history *gp_history_copy(const gp_history *history) {
    gp_history *copy = g_atomic_rc_box_new0(gp_history);
    if (history)
        *copy = *history;
    copy->versions = g_array_new(FALSE, FALSE, sizeof(gp_version));
    g_array_set_clear_func(copy->versions, clear_version);
    for (guint i = 0; history && i < history->versions->len; i++)
        gp_history_put(copy, &g_array_index(history->versions, gp_version, i));
    return copy;
}

static void clear_history(void *history) {
    g_array_unref(((gp_history *)history)->versions);
}

void gp_history_unref(gp_history *history) {
    g_atomic_rc_box_release_full(history, clear_history);
}

gp_version *gp_history_find(const gp_history *history, unsigned number) {
    for (guint i = 0; history && i < history->versions->len; i++) {
        if (g_array_index(history->versions, gp_version, i).number == number)
            return &g_array_index(history->versions, gp_version, i);
    }
    return NULL;
}

const gp_version *gp_history_require(const gp_history *history, const char *name, unsigned number,
                                     GError **error) {
    const gp_version *found = gp_history_find(history, number);
    if (found)
        return found;
    g_autoptr(GString) kept = g_string_new(NULL);
    GP_EACH(const gp_version, version, history->versions)
        g_string_append_printf(kept, "%s%u", kept->len ? ", " : "", version->number);
    gp_fail(error, PLUGIN_ERROR_NOT_FOUND, "'%s' has no version %u; those that are kept: %s", name,
            number, kept->str);
    return NULL;
}

void gp_history_put(gp_history *history, const gp_version *version) {
    const gp_version copy = copy_version(version);
    gp_version *old = gp_history_find(history, copy.number);
    if (old) {
        clear_version(old);
        *old = copy;
    } else {
        g_array_append_val(history->versions, copy);
    }
    history->latest = MAX(history->latest, copy.number);
}

void gp_history_go_live(gp_history *history, unsigned number, unsigned previous) {
    history->live = number;
    history->previous = previous;
    history->held = 0;
    history->held_since = 0;
    history->since = g_get_real_time();
    gp_history_find(history, number)->faulted = FALSE;
}

static void drop_oldest(gp_history *history, gboolean faulted, size_t most) {
    size_t count = 0;
    GP_EACH(const gp_version, version, history->versions)
        count += !version->faulted == !faulted;
    for (guint i = 0; i < history->versions->len && count > most;) {
        const gp_version *version = &g_array_index(history->versions, gp_version, i);
        if (!version->faulted != !faulted || version->number == history->live ||
            version->number == history->previous || version->number == history->held) {
            i++;
        } else {
            g_array_remove_index(history->versions, i);
            count--;
        }
    }
}

void gp_history_trim(gp_history *history, size_t most) {
    drop_oldest(history, FALSE, most);
    drop_oldest(history, TRUE, most);
}

const gp_version *gp_history_faulted(const gp_history *history, const gp_digest *hash) {
    const gp_version *found = NULL;
    for (guint i = 0; history && i < history->versions->len; i++) {
        const gp_version *version = &g_array_index(history->versions, gp_version, i);
        if (!g_str_equal(version->archive->hash.text, hash->text))
            continue;
        if (version->number == history->live)
            return NULL;
        found = version->faulted ? version : found;
    }
    return found;
}
