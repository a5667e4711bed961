#include "catalog/compare.h"

#include "base/containers.h"
#include "base/error.h"
#include "base/path.h"
#include "catalog/listing.h"

#include <string.h>

// A source that the plan has: an entry of its own, or a file in one of its directories.
typedef struct candidate {
    const gp_change *entry;
    const gp_directory *directory;
    const plugin_load_options *options;
    const char *path;
    char *key;
    gp_watched_source *source; // NULL if it was never offered
} candidate;

static void free_offer(void *data) {
    gp_offer *offer = data;
    g_free(offer->key);
    g_clear_pointer(&offer->seen, g_array_unref);
    g_free(offer);
}

static void free_notice(void *data) {
    gp_notice *notice = data;
    g_free(notice->key);
    g_free(notice->path);
    g_clear_error(&notice->problem);
    g_free(notice);
}

void gp_comparison_add_notice(gp_comparison *c, const char *path, const gp_digest *version,
                              const GError *problem) {
    gp_notice *notice = g_new0(gp_notice, 1);
    notice->key = g_strconcat(problem ? version->text : "", path, NULL);
    notice->path = g_strdup(path);
    notice->problem = problem ? g_error_copy(problem) : NULL;
    g_ptr_array_add(c->notices, notice);
}

static const gp_file *look(gp_comparison *c, const char *path) {
    const gp_file *file = gp_files_look(c->files, path, c->source_bytes);
    if (c->previous)
        gp_inputs_add(c->seen, path, file->version);
    return file;
}

static gp_freshness look_at_headers(gp_comparison *c, const gp_watched_source *source) {
    const GArray *inputs = source ? source->inputs : NULL;
    for (guint i = 0; c->previous && inputs && i < inputs->len; i++)
        look(c, g_array_index(inputs, gp_input, i).path);
    return gp_files_compare(c->files, inputs, c->source_bytes);
}

// Stops an edit that needs `file`, which is not the `kind` of thing that it should be.
static void block_edit(gp_comparison *c, const char *path, const gp_file *file, const char *kind,
                       const gp_location *origin) {
    if (c->obstacle)
        return;
    if (file->error)
        c->obstacle = g_error_copy(file->error);
    else
        gp_fail_at(&c->obstacle, PLUGIN_ERROR_SOURCE, GP_IN_FILE(path), "this is not a %s", kind);
    if (origin)
        gp_error_note(&c->obstacle, origin, "it is named here");
}

static gp_offer *add_offer(gp_comparison *c, gp_change *change, const char *key) {
    gp_offer *offer = g_new0(gp_offer, 1);
    offer->change = change;
    offer->key = g_strdup(key);
    g_ptr_array_add(c->offers, offer);
    g_ptr_array_add(c->changes, change);
    return offer;
}

static gp_change *add_change(gp_comparison *c, gp_change_kind kind, const char *name,
                             const char *text, const gp_location *origin) {
    gp_change *change = gp_change_new(kind, name, text);
    change->origin = gp_location_copy(origin);
    g_ptr_array_add(c->changes, change);
    return change;
}

static const char *value_of(const plugin_pair *pairs, const char *name) {
    const plugin_pair *pair = gp_pairs_find(pairs, name);
    return pair ? pair->value : NULL;
}

static gboolean all_among(const plugin_pair *pairs, const plugin_pair *others) {
    for (; pairs && pairs->name; pairs++) {
        if (g_strcmp0(pairs->value, value_of(others, pairs->name)) != 0)
            return FALSE;
    }
    return TRUE;
}

static gboolean says_the_same(const gp_change *a, const gp_change *b) {
    return g_strcmp0(a->text, b->text) == 0 && a->wanted == b->wanted &&
           all_among(a->parameters, b->parameters) && all_among(b->parameters, a->parameters) &&
           (!a->interface ||
            gp_options_equal(&gp_interface_options, a->interface, b->interface, GP_OPTION_ANY));
}

// A slot's entry makes a BIND, an INLINE or both. When the whole entry goes, both are undone.
static void undo_rest_of_slot(gp_comparison *c, const gp_change *undone) {
    const gp_change_kind other = undone->kind == GP_CHANGE_BIND ? GP_CHANGE_INLINE : GP_CHANGE_BIND;
    if (!gp_plan_find(c->plan, other, undone->name) &&
        !gp_plan_find(c->previous, other, undone->name))
        add_change(c, other, undone->name, NULL, NULL);
}

// Compares everything in an edit but its sources. What is undone comes first, since a value may
// only have moved to another entry.
static void compare_declarations(gp_comparison *c) {
    for (guint i = 0; i < c->previous->changes->len; i++) {
        const gp_change *old = c->previous->changes->pdata[i];
        if (gp_is_load(old) || gp_plan_find(c->plan, old->kind, old->name))
            continue;
        add_change(c, old->kind, old->name, NULL, NULL);
        if (old->kind == GP_CHANGE_BIND || old->kind == GP_CHANGE_INLINE)
            undo_rest_of_slot(c, old);
    }
    for (guint i = 0; i < c->plan->changes->len; i++) {
        const gp_change *entry = c->plan->changes->pdata[i];
        const gp_change *old = gp_plan_find(c->previous, entry->kind, entry->name);
        if (gp_is_load(entry) || (old && says_the_same(old, entry)))
            continue;
        gp_change *change = add_change(c, entry->kind, entry->name, entry->text, entry->origin);
        change->wanted = entry->wanted;
        change->parameters = gp_pairs_copy(entry->parameters);
        if (entry->interface) {
            change->interface =
                gp_options_copy(&gp_interface_options, entry->interface, NULL, NULL);
            if (entry->interface->header)
                look(c, entry->interface->header);
        }
    }
}

static gboolean is_dispatcher(const candidate *w) {
    return w->entry && w->entry->kind == GP_CHANGE_DISPATCHER;
}

// Whether a source changes only with its entry: it is in the manifest itself, or it is a part of
// the dispatcher, whose files are not followed.
static gboolean follows_entry(const gp_change *entry) {
    return entry->kind == GP_CHANGE_DISPATCHER || entry->text;
}

static const gp_location *origin_of(const candidate *w) {
    return w->entry ? w->entry->origin : w->directory->origin;
}

// The name by which the runtime knows one of a source's variables.
static char *full_name(const candidate *w, const char *variable) {
    return is_dispatcher(w) ? g_strdup(variable)
                            : g_strconcat(w->source->name, "/", variable, NULL);
}

// A top-level entry for the same value has the last word, for as long as it is there.
static void compare_variables(gp_comparison *c, const candidate *w) {
    for (const plugin_pair *old = w->source->variables; old && old->name; old++) {
        g_autofree char *name = full_name(w, old->name);
        if (!value_of(w->options->variables, old->name) &&
            !gp_plan_find(c->plan, GP_CHANGE_SET, name))
            add_change(c, GP_CHANGE_SET, name, NULL, NULL);
    }
    for (const plugin_pair *now = w->options->variables; now && now->name; now++) {
        g_autofree char *name = full_name(w, now->name);
        if (!gp_plan_find(c->plan, GP_CHANGE_SET, name) &&
            (g_strcmp0(now->value, value_of(w->source->variables, now->name)) != 0 ||
             gp_plan_find(c->previous, GP_CHANGE_SET, name)))
            add_change(c, GP_CHANGE_SET, name, now->value, origin_of(w));
    }
}

// Whether `name` occurs in what a failure says, as opposed to the paths of its files.
static gboolean mentions(const GError *failure, const char *name) {
    g_autoptr(GArray) diagnostics = gp_error_diagnostics(failure);
    GP_EACH(const plugin_diagnostic, diagnostic, diagnostics) {
        if (strstr(diagnostic->message, name))
            return TRUE;
    }
    return FALSE;
}

// Whether an edit of the manifest may have removed the cause of a failure.
static gboolean edit_may_fix(const gp_comparison *c, const GError *failure) {
    if (!c->previous || !failure)
        return FALSE;
    if (failure->code == PLUGIN_ERROR_CONFLICT || failure->code == PLUGIN_ERROR_NOT_FOUND)
        return TRUE;
    for (guint i = 0; i < c->changes->len; i++) {
        const gp_change *change = c->changes->pdata[i];
        if (change->kind == GP_CHANGE_DISPATCHER ||
            (change->kind == GP_CHANGE_INTERFACE && mentions(failure, change->name)))
            return TRUE;
    }
    return FALSE;
}

static gboolean is_time_for(gp_comparison *c, const gp_retry *retry) {
    return gp_retry_due(retry, &c->retries) && c->retrying;
}

typedef enum load_kind { LOAD_OPTIONAL, LOAD_REQUIRED, LOAD_RETRY } load_kind;

static void offer_load(gp_comparison *c, const candidate *w, const char *text, gp_digest content,
                       load_kind kind) {
    g_autoptr(GError) error = NULL;
    if (w->path && !(w->entry && w->entry->text) && gp_is_compiled(w->path, NULL))
        text = NULL;
    gp_change *change = w->entry ? gp_change_new_load(w->entry->kind, w->path, w->entry->name, text,
                                                      w->options, &error)
                                 : gp_directory_load(w->directory, w->path, text, &error);
    if (!change) {
        gp_comparison_add_notice(c, w->path, &(gp_digest){"name"}, error);
        return;
    }
    if (w->entry)
        change->origin = gp_location_copy(w->entry->origin);
    change->optional = kind != LOAD_REQUIRED;
    change->repeated = w->source && w->source->live;

    gp_offer *offer = add_offer(c, change, w->key);
    if (kind == LOAD_RETRY)
        offer->retry = w->source->retry;
    change->reported = offer->retry.status;
    offer->content = content;
    if (is_dispatcher(w) && !text)
        offer->file = gp_input_digest(w->path, c->source_bytes);
    offer->from_entry = w->entry && follows_entry(w->entry);
    offer->settings = *gp_plan_settings(c->plan, w->options);
    offer->seen = gp_inputs_new();
    const GArray *known = w->source ? w->source->inputs : NULL;
    for (guint i = 0; known && i < known->len; i++) {
        const char *path = g_array_index(known, gp_input, i).path;
        gp_inputs_add(offer->seen, path, look(c, path)->version);
    }
}

// Keeps the plugin of a file that has gone, or leaves it to offer_unloads().
static void compare_absent(gp_comparison *c, const candidate *w, gboolean keep) {
    const gp_watched_source *source = w->source;
    if (!source || !source->live) {
        g_hash_table_remove(c->wanted, w->key);
        return;
    }
    if (keep || source->removal != GP_REMOVAL_NONE) {
        g_ptr_array_add(c->missing, g_strdup(source->name));
        if (!w->directory || look(c, w->directory->path)->plugins)
            gp_comparison_add_notice(c, w->path, NULL, NULL);
    }
    if (!keep && (source->removal == GP_REMOVAL_NONE ||
                  (source->removal == GP_REMOVAL_REFUSED &&
                   (c->previous || is_time_for(c, &source->removal_retry)))))
        g_hash_table_insert(c->wanted, g_strdup(w->key), NULL);
}

static gboolean keeps_removed(gp_comparison *c, const candidate *w) {
    return c->keep_removed ||
           (w->entry ? !c->lone
                     : w->directory->keep_removed || !look(c, w->directory->path)->plugins);
}

// Offers a load if a source's file calls for one. `asked` is whether an edit of the manifest does.
static void compare_file(gp_comparison *c, const candidate *w, gboolean asked) {
    const gp_watched_source *source = w->source;
    const gp_file *file = look(c, w->path);
    const gp_freshness headers = look_at_headers(c, source);
    if (file->busy || headers == GP_INPUTS_BUSY) {
        c->postponed |= asked;
    } else if (file->text) {
        const gboolean edited = !source || headers == GP_INPUTS_CHANGED ||
                                !g_str_equal(file->version.text, source->content.text);
        const gboolean outdated =
            source &&
            !g_str_equal(gp_plan_settings(c->plan, w->options)->text, source->settings.text);
        // A directory's file can fail an edit only if the edit is what broke it.
        const gboolean required = asked && (w->entry || (!edited && !source->failure));
        if (asked || edited || outdated)
            offer_load(c, w, file->text, file->version, required ? LOAD_REQUIRED : LOAD_OPTIONAL);
        else if (edit_may_fix(c, source->failure) || is_time_for(c, &source->retry))
            offer_load(c, w, file->text, file->version, LOAD_RETRY);
        if (source)
            w->source->removal = GP_REMOVAL_NONE;
    } else if (asked && w->entry) {
        block_edit(c, w->path, file, "regular file", origin_of(w));
    } else if (file->exists && file->error) {
        gp_comparison_add_notice(c, w->path, &file->version, file->error);
    } else {
        compare_absent(c, w, keeps_removed(c, w));
    }
}

static void compare_entry(gp_comparison *c, const candidate *w, gboolean asked) {
    const char *code = w->entry->text;
    const gp_watched_source *source = w->source;
    const gp_digest content = code ? gp_digest_of(code, strlen(code)) : (gp_digest){""};
    asked |= c->previous && source && !g_str_equal(content.text, source->content.text);
    const gp_freshness headers = look_at_headers(c, is_dispatcher(w) ? NULL : source);
    if (headers == GP_INPUTS_BUSY || (asked && !code && look(c, w->path)->busy))
        c->postponed |= asked;
    else if (asked || headers == GP_INPUTS_CHANGED)
        offer_load(c, w, code, content, asked ? LOAD_REQUIRED : LOAD_OPTIONAL);
    else if (source && is_time_for(c, &source->retry))
        offer_load(c, w, code, content, LOAD_RETRY);
}

static void compare_source(gp_comparison *c, candidate w) {
    g_autofree char *name = w.entry ? g_strdup(w.entry->name) : gp_stem(w.path);
    g_autofree char *key = gp_source_key(is_dispatcher(&w), name, w.path);
    if (g_hash_table_contains(c->wanted, key))
        return;
    g_hash_table_insert(c->wanted, g_strdup(key), (void *)w.options);
    w.key = key;
    w.source = g_hash_table_lookup(c->sources, key);

    const gboolean live = w.source && w.source->live;
    const gboolean asked =
        c->previous &&
        (live ? !g_str_equal(gp_plan_settings(c->plan, w.options)->text, w.source->settings.text)
              : w.entry != NULL);
    if (w.entry && follows_entry(w.entry))
        compare_entry(c, &w, asked);
    else
        compare_file(c, &w, asked);
    if (!g_hash_table_lookup(c->wanted, key))
        return;
    g_hash_table_add(c->names, g_steal_pointer(&name));
    if (c->previous && live)
        compare_variables(c, &w);
}

static gboolean has_directory(const gp_plan *plan, const char *path) {
    for (guint i = 0; i < plan->directories->len; i++) {
        if (g_str_equal(((const gp_directory *)plan->directories->pdata[i])->path, path))
            return TRUE;
    }
    return FALSE;
}

static void compare_member(gp_comparison *c, const gp_directory *directory, const char *path) {
    if (!gp_plan_lists(c->plan, path))
        compare_source(
            c, (candidate){.directory = directory, .options = directory->options, .path = path});
}

static void compare_directory(gp_comparison *c, const gp_directory *directory) {
    const gp_file *file = look(c, directory->path);
    if (file->plugins) {
        for (guint i = 0; i < file->plugins->len; i++)
            compare_member(c, directory, file->plugins->pdata[i]);
    } else if (c->previous && !has_directory(c->previous, directory->path)) {
        block_edit(c, directory->path, file, "directory", directory->origin);
    } else {
        gp_comparison_add_notice(c, directory->path, &file->version,
                                 file->exists ? file->error : NULL);
    }
}

// The keys of the sources that nothing has claimed so far, in order.
static GList *unclaimed(const gp_comparison *c) {
    GList *keys = NULL;
    GHashTableIter sources;
    void *key;
    for (g_hash_table_iter_init(&sources, c->sources);
         g_hash_table_iter_next(&sources, &key, NULL);) {
        if (!g_hash_table_lookup(c->wanted, key))
            keys = g_list_prepend(keys, key);
    }
    return g_list_sort(keys, (GCompareFunc)strcmp);
}

// Compares the files that their directories no longer list.
static void compare_former_members(gp_comparison *c) {
    g_autoptr(GList) keys = unclaimed(c);
    for (const GList *key = keys; key; key = key->next) {
        const gp_watched_source *source = g_hash_table_lookup(c->sources, key->data);
        if (!source->path || !gp_is_plugin_name(strrchr(source->path, '/') + 1))
            continue;
        g_autofree char *parent = g_path_get_dirname(source->path);
        for (guint i = 0; i < c->plan->directories->len; i++) {
            const gp_directory *directory = c->plan->directories->pdata[i];
            if (g_str_equal(directory->path, parent))
                compare_member(c, directory, source->path);
        }
    }
}

// An unload forgets a plugin's values, and only the runtime knows whose each name is.
static void repeat_values(gp_comparison *c) {
    for (guint i = 0; i < c->plan->changes->len; i++) {
        const gp_change *entry = c->plan->changes->pdata[i];
        const gp_change *old =
            c->previous ? gp_plan_find(c->previous, entry->kind, entry->name) : entry;
        if (entry->kind != GP_CHANGE_SET || !old || !says_the_same(old, entry))
            continue;
        gp_change *change = add_change(c, GP_CHANGE_SET, entry->name, entry->text, entry->origin);
        change->optional = change->repeated = TRUE;
    }
}

// Unloads go ahead of the loads, which may take over their names.
static void offer_unloads(gp_comparison *c) {
    g_autoptr(GList) keys = unclaimed(c);
    guint count = 0;
    for (const GList *key = keys; key; key = key->next) {
        const gp_watched_source *source = g_hash_table_lookup(c->sources, key->data);
        if (!source->live)
            continue;
        gp_change *change = gp_change_new(GP_CHANGE_UNLOAD, source->name, NULL);
        change->path = g_strdup(source->path);
        change->optional = !c->previous || g_hash_table_contains(c->wanted, key->data);
        gp_offer *offer = add_offer(c, change, key->data);
        if (source->removal == GP_REMOVAL_REFUSED)
            offer->retry = source->removal_retry;
        g_ptr_array_insert(c->changes, (int)count++,
                           g_ptr_array_steal_index(c->changes, c->changes->len - 1));
    }
}

gp_comparison *gp_compare(const gp_comparison *request) {
    gp_comparison *c = g_memdup2(request, sizeof *request);
    c->changes = gp_changes_new();
    c->offers = g_ptr_array_new_with_free_func(free_offer);
    c->notices = g_ptr_array_new_with_free_func(free_notice);
    c->missing = gp_strings_new();
    c->wanted = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    c->names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    c->seen = gp_inputs_new();

    if (c->previous)
        compare_declarations(c);
    for (guint i = 0; i < c->plan->changes->len; i++) {
        const gp_change *entry = c->plan->changes->pdata[i];
        if (gp_is_load(entry))
            compare_source(
                c, (candidate){.entry = entry, .options = entry->options, .path = entry->path});
    }
    for (guint i = 0; i < c->plan->directories->len; i++)
        compare_directory(c, c->plan->directories->pdata[i]);
    compare_former_members(c);
    if (c->offers->len)
        repeat_values(c);
    offer_unloads(c);
    return c;
}

void gp_comparison_free(gp_comparison *c) {
    g_ptr_array_unref(c->changes);
    g_ptr_array_unref(c->offers);
    g_ptr_array_unref(c->notices);
    g_ptr_array_unref(c->missing);
    g_hash_table_unref(c->wanted);
    g_hash_table_unref(c->names);
    g_array_unref(c->seen);
    g_clear_error(&c->obstacle);
    g_free(c);
}
