// Remembers what came of each batch, which decides what is offered again.
#include "base/containers.h"
#include "base/error.h"
#include "catalog/record.h"

void gp_replace_inputs(GArray **field, GArray *inputs) {
    GArray *old = *field;
    *field = inputs ? g_array_ref(inputs) : NULL;
    if (old)
        g_array_unref(old);
}

void gp_edit_forget_attempts(gp_edit *e) {
    e->retry = (gp_retry){0};
    g_clear_pointer(&e->reported, g_hash_table_unref);
}

void gp_edit_clear(gp_edit *e) {
    gp_edit_forget_attempts(e);
    g_clear_pointer(&e->plan, gp_plan_free);
    g_clear_pointer(&e->text, g_free);
    g_clear_error(&e->failure);
    g_clear_error(&e->problem);
    gp_replace_inputs(&e->blamed, NULL);
    g_clear_pointer(&e->names, g_hash_table_unref);
    e->version = (gp_digest){""};
}

static void set_variables(gp_watched_source *source, const plugin_load_options *options) {
    gp_pairs_free(source->variables);
    source->variables = gp_pairs_copy(options->variables);
}

static gp_retry retry_after(const gp_batch *batch, const gp_offer *offer) {
    gp_retry retry = offer->retry;
    gp_retry_record(&retry, offer->change, batch->failure,
                    ((const gp_comparison *)batch->next)->retries.runtime_changes);
    return retry;
}

// Remembers a load, so that only a retry offers it again. `adopted` is whether its plan is in
// force.
static void record_load(gp_catalog *catalog, const gp_batch *batch, const gp_offer *offer,
                        gboolean live, gboolean adopted) {
    const gp_comparison *c = batch->next;
    const gp_change *change = offer->change;
    gp_watched_source *source = g_hash_table_lookup(catalog->sources, offer->key);
    if (!source) {
        source = g_new0(gp_watched_source, 1);
        source->name = g_strdup(change->name);
        source->path = g_strdup(change->path);
        source->settings = offer->settings;
        g_hash_table_insert(catalog->sources, g_strdup(offer->key), source);
    } else if (!adopted && offer->from_entry) {
        return;
    }
    source->content = offer->content;
    if (adopted)
        source->settings = offer->settings;
    g_clear_error(&source->failure);
    source->failure = change->error ? g_error_copy(change->error) : NULL;
    source->retry = retry_after(batch, offer);
    // A load that went live without a compile is the version that was live already.
    GArray *inputs = change->inputs;
    if (!inputs)
        inputs = live && source->inputs != source->live_inputs ? source->live_inputs : offer->seen;
    gp_replace_inputs(&source->inputs, inputs);
    if (live) {
        gp_replace_inputs(&source->live_inputs, inputs);
        if (!source->live)
            set_variables(source, g_hash_table_lookup(c->wanted, offer->key));
        source->live = TRUE;
    }
}

static void record_unload(gp_catalog *catalog, const gp_batch *batch, const gp_offer *offer,
                          gboolean done, gp_outcome outcome) {
    gp_watched_source *source = g_hash_table_lookup(catalog->sources, offer->key);
    if (done) {
        g_hash_table_remove(catalog->sources, offer->key);
    } else if (offer->change->optional) {
        source->removal = outcome == GP_OUTCOME_DROPPED && !offer->change->error
                              ? GP_REMOVAL_DECLINED
                              : GP_REMOVAL_REFUSED;
        source->removal_retry = retry_after(batch, offer);
    }
}

// The files whose change may cure a failed edit: those of the load to blame, or else any of them.
static GArray *files_to_blame(const gp_comparison *c) {
    GArray *blamed = gp_inputs_new();
    for (guint i = 0; i < c->changes->len; i++) {
        const gp_change *change = c->changes->pdata[i];
        if (!change->error || change->optional || !gp_is_load(change))
            continue;
        gp_inputs_append(blamed, change->inputs);
        GP_EACH(const gp_input, seen, c->seen) {
            if (g_strcmp0(seen->path, change->path) == 0)
                gp_inputs_add(blamed, seen->path, seen->digest);
        }
        return blamed;
    }
    gp_inputs_append(blamed, c->seen);
    for (guint i = 0; i < c->changes->len; i++)
        gp_inputs_append(blamed, ((const gp_change *)c->changes->pdata[i])->inputs);
    return blamed;
}

static const gp_change *first_failed(const gp_comparison *c, gboolean optional) {
    for (guint i = 0; i < c->changes->len; i++) {
        const gp_change *change = c->changes->pdata[i];
        if (change->error && !change->optional == !optional)
            return change;
    }
    return NULL;
}

static void record_failed_edit(gp_edit *e, const gp_batch *batch) {
    const gp_comparison *c = batch->next;
    e->blamed = files_to_blame(c);
    g_clear_error(&e->failure);
    e->failure = batch->failure ? g_error_copy(batch->failure) : NULL;
    gp_retry_record(&e->retry, first_failed(c, FALSE), batch->failure, c->retries.runtime_changes);
    if (!e->reported)
        e->reported = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = 0; i < c->offers->len; i++) {
        const gp_offer *offer = c->offers->pdata[i];
        if (offer->change->error)
            g_hash_table_insert(e->reported, g_strdup(offer->key),
                                GUINT_TO_POINTER(gp_error_status(offer->change->error)));
    }
}

static gboolean is_forgotten(void *key, void *value, void *wanted) {
    return !((const gp_watched_source *)value)->live && !g_hash_table_contains(wanted, key);
}

static void adopt_edit(gp_catalog *catalog, const gp_comparison *c) {
    GHashTableIter sources;
    void *key;
    void *source;
    for (g_hash_table_iter_init(&sources, catalog->sources);
         g_hash_table_iter_next(&sources, &key, &source);) {
        const plugin_load_options *options = g_hash_table_lookup(c->wanted, key);
        if (options)
            set_variables(source, options);
    }
    gp_plan_free(catalog->plan);
    catalog->plan = g_steal_pointer(&catalog->edit.plan);
    catalog->version = catalog->edit.version;
    g_free(catalog->text);
    catalog->text = g_steal_pointer(&catalog->edit.text);
    gp_edit_clear(&catalog->edit);
}

static void record_outcome(gp_catalog *catalog, const gp_batch *batch, gp_outcome outcome) {
    const gp_comparison *c = batch->next;
    // A directory or a lone file has the one plan, whatever comes of its first batch.
    const gboolean edited = c->previous && catalog->kind == GP_PATH_MANIFEST;
    const gboolean committed = outcome == GP_OUTCOME_COMMITTED;
    const gboolean adopted = committed || !edited;
    // With nothing to leave out, the same batch would only fail again.
    const gboolean hopeless = outcome == GP_OUTCOME_FAILED && !edited && !first_failed(c, TRUE);
    GHashTable **names = adopted ? &catalog->names : &catalog->edit.names;
    g_clear_pointer(names, g_hash_table_unref);
    *names = g_hash_table_ref(c->names);
    if (adopted)
        g_hash_table_foreach_remove(catalog->sources, is_forgotten, c->wanted);
    for (guint i = 0; i < c->offers->len; i++) {
        const gp_offer *offer = c->offers->pdata[i];
        const gp_change *change = offer->change;
        const gboolean done = committed && !change->error;
        if (!done && !hopeless && outcome != GP_OUTCOME_DROPPED &&
            !(change->error && change->optional))
            continue;
        if (gp_is_load(change))
            record_load(catalog, batch, offer, done, adopted);
        else
            record_unload(catalog, batch, offer, done, outcome);
    }
    if (c->previous && adopted) {
        adopt_edit(catalog, c);
    } else if (edited && outcome == GP_OUTCOME_DROPPED) {
        gp_edit_forget_attempts(&catalog->edit);
        catalog->edit.blamed = gp_inputs_new();
    } else if (edited && (outcome == GP_OUTCOME_FAILED || first_failed(c, FALSE))) {
        record_failed_edit(&catalog->edit, batch);
    }
}

void gp_catalog_end_batch(gp_catalog *catalog, gp_batch *batch, gp_outcome outcome) {
    g_autoptr(gp_comparison) c = batch->next;
    if (c) {
        record_outcome(catalog, batch, outcome);
        // The next scan offers what was left over, and starts to follow the headers that were read.
        if (c->changes->len)
            gp_notifier_wake(catalog->notifier, 0);
    }
    g_ptr_array_unref(batch->changes);
    g_ptr_array_unref(batch->problems);
    g_ptr_array_unref(batch->vanished);
    g_ptr_array_unref(batch->missing);
    g_clear_pointer(&batch->troubles, g_ptr_array_unref);
    g_clear_error(&batch->failure);
    g_free(batch);
}
