#include "catalog/memory.h"

#include "base/containers.h"
#include "base/json.h"

#include <string.h>

static const char *const kinds[] = {
    [GP_PATH_PLUGIN] = "file", [GP_PATH_DIRECTORY] = "directory", [GP_PATH_MANIFEST] = "manifest"};

static gp_digest short_digest(const char *text) {
    enum { LENGTH = 16 };
    gp_digest digest = gp_digest_of(text, strlen(text));
    digest.text[LENGTH] = '\0';
    return digest;
}

char *gp_memory_key(const char *path) {
    return g_strconcat("watch/", short_digest(path).text, NULL);
}

static json_t *write_source(const gp_offer *offer) {
    const gp_change *change = offer->change;
    json_t *inputs = json_object();
    for (guint i = 0; change->inputs && i < change->inputs->len; i++) {
        const gp_input *input = &g_array_index(change->inputs, gp_input, i);
        g_autofree char *path = gp_text_encode(input->path);
        json_object_set_new(inputs, path, json_string(input->digest.text));
    }
    const gboolean dispatcher = change->kind == GP_CHANGE_DISPATCHER;
    if (dispatcher && !change->text) {
        g_autofree char *path = gp_text_encode(change->path);
        json_object_set_new(inputs, path, json_string(offer->file.text));
    }
    return json_pack("{so so* sb ss ss so}", "name", gp_json_encode(change->name), "path",
                     gp_json_encode(change->path), "dispatcher", dispatcher, "contents",
                     offer->content.text, "options", offer->settings.text, "files", inputs);
}

json_t *gp_memory_write(const char *path, gp_path_kind kind, const char *manifest,
                        const gp_comparison *comparison) {
    g_autofree char *own = gp_memory_key(path);
    json_t *variables = json_object();
    GHashTableIter wanted;
    void *key = NULL;
    const plugin_load_options *options = NULL;
    for (g_hash_table_iter_init(&wanted, comparison->wanted);
         g_hash_table_iter_next(&wanted, &key, (void **)&options);) {
        if (options && options->variables)
            json_object_set_new(variables, short_digest(key).text,
                                gp_pairs_to_json(options->variables, gp_json_encode));
    }
    json_t *entries =
        json_pack("{s{so ss so* so}}", own, "path", gp_json_encode(path), "kind", kinds[kind],
                  "manifest", gp_json_encode(manifest), "variables", variables);
    for (guint i = 0; i < comparison->offers->len; i++) {
        const gp_offer *offer = comparison->offers->pdata[i];
        g_autofree char *full = g_strconcat(own, "/", short_digest(offer->key).text, NULL);
        if (!offer->change->error)
            json_object_set_new(entries, full,
                                gp_is_load(offer->change) ? write_source(offer) : json_null());
    }
    return entries;
}

static gp_digest digest_in(const json_t *string) {
    gp_digest digest = {""};
    if (json_is_string(string))
        g_strlcpy(digest.text, json_string_value(string), sizeof digest.text);
    return digest;
}

static void read_source(const json_t *entry, const json_t *variables, size_t size_limit,
                        GHashTable *sources) {
    gp_watched_source *source = g_new0(gp_watched_source, 1);
    source->name = gp_json_decode_at(entry, "name");
    source->path = gp_json_decode_at(entry, "path");
    source->live = TRUE;
    source->content = digest_in(json_object_get(entry, "contents"));
    source->settings = digest_in(json_object_get(entry, "options"));
    source->inputs = gp_inputs_new();
    source->live_inputs = g_array_ref(source->inputs);
    json_t *inputs = json_object_get(entry, "files");
    for (void *i = json_object_iter(inputs); i; i = json_object_iter_next(inputs, i)) {
        g_autofree char *path = gp_text_decode(json_object_iter_key(i));
        gp_inputs_add(source->inputs, path, digest_in(json_object_iter_value(i)));
    }
    // The dispatcher's files are not followed, so a restart is when their edits take effect.
    const gboolean dispatcher = json_is_true(json_object_get(entry, "dispatcher"));
    if (dispatcher && gp_inputs_changed(source->inputs, size_limit))
        source->content = (gp_digest){"edited"};
    char *key = gp_source_key(dispatcher, source->name, source->path);
    source->variables = gp_pairs_from_json(json_object_get(variables, short_digest(key).text));
    g_hash_table_insert(sources, key, source);
}

gboolean gp_memory_read(json_t *entries, const char *path, size_t size_limit, GHashTable *sources,
                        gp_path_kind *kind, char **manifest) {
    g_autofree char *own_key = gp_memory_key(path);
    const json_t *own = json_object_get(entries, own_key);
    if (!own)
        return FALSE;
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        if (g_strcmp0(json_string_value(json_object_get(own, "kind")), kinds[i]) == 0)
            *kind = (gp_path_kind)i;
    }
    *manifest = gp_json_decode_at(own, "manifest");
    for (void *i = json_object_iter(entries); i; i = json_object_iter_next(entries, i)) {
        const json_t *entry = json_object_iter_value(i);
        if (json_is_string(json_object_get(entry, "name")))
            read_source(entry, json_object_get(own, "variables"), size_limit, sources);
    }
    return TRUE;
}
