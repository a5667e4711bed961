#include "state/histories.h"

#include "base/error.h"
#include "state/keys.h"

static char *version_key(const char *name, unsigned number) {
    g_autofree char *numbered = g_strdup_printf("%s/%u", name, number);
    return gp_key(GP_KEY_VERSION, numbered);
}

static void write_file(json_t *delta, const json_t *entries, const gp_digest *digest,
                       GBytes *contents) {
    g_autofree char *key = gp_key(GP_KEY_FILE, digest->text);
    if (json_object_get(entries, key) || json_object_get(delta, key))
        return;
    size_t size = 0;
    const char *data = g_bytes_get_data(contents, &size);
    g_autofree char *base64 =
        g_utf8_validate_len(data, size, NULL) ? NULL : g_base64_encode((const guchar *)data, size);
    json_object_set_new(delta, key,
                        base64 ? json_pack("{ss}", "base64", base64)
                               : json_pack("{ss%}", "text", size ? data : "", size));
}

static json_t *write_version(json_t *delta, const json_t *entries, const gp_version *version) {
    const gp_archive *archive = version->archive;
    const gp_digest contents = gp_digest_of(g_bytes_get_data(archive->contents, NULL),
                                            g_bytes_get_size(archive->contents));
    write_file(delta, entries, &contents, archive->contents);
    json_t *files = json_object();
    GP_EACH(const gp_archived_file, file, archive->files) {
        g_autofree char *path = gp_text_encode(file->path);
        json_object_set_new(files, path, json_string(file->digest.text));
        if (file->contents)
            write_file(delta, entries, &file->digest, file->contents);
    }
    json_t *interfaces = json_object();
    for (guint i = 0; i < archive->interfaces->len; i++) {
        const gp_interface *interface = archive->interfaces->pdata[i];
        json_object_set_new(
            interfaces, interface->name,
            gp_options_to_json(&gp_interface_options, interface->options, gp_json_encode));
    }
    return json_pack("{sI so ss sb sb so* so ss so so so}", "time", (json_int_t)version->time,
                     "origin", gp_json_encode(version->origin), "hash", archive->hash.text,
                     "dispatcher", archive->dispatcher, "compiled", archive->compiled, "path",
                     gp_json_encode(archive->path), "directory", gp_json_encode(archive->directory),
                     "contents", contents.text, "options",
                     gp_options_to_json(&gp_load_options, archive->options, gp_json_encode),
                     "interfaces", interfaces, "files", files);
}

void gp_write_history(json_t *delta, const json_t *entries, const char *name, const gp_history *old,
                      const gp_history *history) {
    g_autofree char *key = gp_key(GP_KEY_PLUGIN, name);
    const json_t *entry = json_object_get(entries, key);
    const json_t *recorded = json_object_get(entry, "versions");
    for (size_t i = 0; i < json_array_size(recorded); i++) {
        const unsigned number = (unsigned)json_integer_value(json_array_get(recorded, i));
        g_autofree char *gone = gp_history_find(history, number) ? NULL : version_key(name, number);
        if (gone)
            json_object_set_new(delta, gone, json_null());
    }
    const json_int_t latest =
        MAX(gp_json_integer_at(entry, "latest"), history ? history->latest : 0);
    if (!history) {
        json_object_set_new(delta, key, json_pack("{sI}", "latest", latest));
        return;
    }
    json_t *numbers = json_array();
    json_t *faulted = json_array();
    GP_EACH(const gp_version, version, history->versions) {
        json_array_append_new(numbers, json_integer(version->number));
        if (version->faulted)
            json_array_append_new(faulted, json_integer(version->number));
        const gp_version *before = gp_history_find(old, version->number);
        g_autofree char *own = version_key(name, version->number);
        if (!before || before->archive != version->archive)
            json_object_set_new(delta, own, write_version(delta, entries, version));
    }
    json_object_set_new(delta, key,
                        json_pack("{sI so so sI sI sI sI sI sb}", "latest", latest, "versions",
                                  numbers, "faulted", faulted, "live", (json_int_t)history->live,
                                  "previous", (json_int_t)history->previous, "held",
                                  (json_int_t)history->held, "time", (json_int_t)history->since,
                                  "held_time", (json_int_t)history->held_since, "by_program",
                                  history->by_program));
}

static gboolean lacks(const char *key, const char *what, GError **error) {
    return gp_fail(error, PLUGIN_ERROR_SYSTEM, "the entry '%s' lacks %s", key, what);
}

static GBytes *read_file(const json_t *entries, const char *digest, GHashTable *files) {
    GBytes *contents = digest ? g_hash_table_lookup(files, digest) : NULL;
    if (contents || !digest)
        return contents ? g_bytes_ref(contents) : NULL;
    g_autofree char *key = gp_key(GP_KEY_FILE, digest);
    const json_t *text = json_object_get(json_object_get(entries, key), "text");
    const char *base64 =
        json_string_value(json_object_get(json_object_get(entries, key), "base64"));
    if (json_is_string(text)) {
        contents = g_bytes_new(json_string_value(text), json_string_length(text));
    } else if (base64) {
        gsize size = 0;
        guchar *data = g_base64_decode(base64, &size);
        contents = g_bytes_new_take(data, size);
    }
    if (contents)
        g_hash_table_insert(files, (char *)digest, g_bytes_ref(contents));
    return contents;
}

static gp_digest digest_in(const json_t *string) {
    gp_digest digest = {""};
    g_strlcpy(digest.text, json_is_string(string) ? json_string_value(string) : "",
              sizeof digest.text);
    return digest;
}

static gboolean read_interfaces(gp_archive *archive, json_t *interfaces, GError **error) {
    const char *name = NULL;
    json_t *value = NULL;
    json_object_foreach(interfaces, name, value) {
        g_autoptr(gp_change) change = gp_change_new(GP_CHANGE_INTERFACE, name, NULL);
        change->interface = gp_options_from_json(&gp_interface_options, value, error);
        if (!change->interface)
            return FALSE;
        g_ptr_array_add(archive->interfaces, gp_interface_new(change));
    }
    return TRUE;
}

static gboolean read_version(gp_history *history, const json_t *entries, const char *name,
                             unsigned number, GHashTable *files, GError **error) {
    g_autofree char *key = version_key(name, number);
    const json_t *entry = json_object_get(entries, key);
    g_autofree char *origin = gp_json_decode_at(entry, "origin");
    g_autoptr(gp_archive) archive = gp_archive_new();
    archive->name = g_strdup(name);
    archive->path = gp_json_decode_at(entry, "path");
    archive->directory = gp_json_decode_at(entry, "directory");
    archive->dispatcher = json_is_true(json_object_get(entry, "dispatcher"));
    archive->compiled = json_is_true(json_object_get(entry, "compiled"));
    archive->hash = digest_in(json_object_get(entry, "hash"));
    archive->contents =
        read_file(entries, json_string_value(json_object_get(entry, "contents")), files);
    if (!archive->contents || !origin || !archive->directory ||
        (archive->compiled && !archive->path))
        return lacks(key, "its contents, its origin or its place", error);
    const char *path = NULL;
    json_t *digest = NULL;
    json_object_foreach(json_object_get(entry, "files"), path, digest) {
        const gp_archived_file file = {gp_text_decode(path), digest_in(digest),
                                       read_file(entries, json_string_value(digest), files)};
        g_array_append_val(archive->files, file);
    }
    archive->options =
        gp_options_from_json(&gp_load_options, json_object_get(entry, "options"), error);
    if (!archive->options ||
        !read_interfaces(archive, json_object_get(entry, "interfaces"), error)) {
        g_prefix_error(error, "in the entry '%s', ", key);
        return FALSE;
    }
    gp_history_put(
        history, &(gp_version){number, gp_json_integer_at(entry, "time"), origin, archive, FALSE});
    return TRUE;
}

gp_history *gp_read_history(const json_t *entries, const char *name, GHashTable *files,
                            GError **error) {
    g_autofree char *key = gp_key(GP_KEY_PLUGIN, name);
    const json_t *entry = json_object_get(entries, key);
    g_autoptr(gp_history) history = gp_history_copy(NULL);
    history->latest = (unsigned)gp_json_integer_at(entry, "latest");
    history->live = (unsigned)gp_json_integer_at(entry, "live");
    history->previous = (unsigned)gp_json_integer_at(entry, "previous");
    history->held = (unsigned)gp_json_integer_at(entry, "held");
    history->since = gp_json_integer_at(entry, "time");
    history->held_since = gp_json_integer_at(entry, "held_time");
    history->by_program = json_is_true(json_object_get(entry, "by_program"));
    const json_t *numbers = json_object_get(entry, "versions");
    for (size_t i = 0; i < json_array_size(numbers); i++) {
        if (!read_version(history, entries, name,
                          (unsigned)json_integer_value(json_array_get(numbers, i)), files, error))
            return NULL;
    }
    const json_t *faulted = json_object_get(entry, "faulted");
    for (size_t i = 0; i < json_array_size(faulted); i++) {
        gp_version *version =
            gp_history_find(history, (unsigned)json_integer_value(json_array_get(faulted, i)));
        if (version)
            version->faulted = TRUE;
    }
    const unsigned named[] = {history->live, history->previous, history->held};
    for (size_t i = 0; i < G_N_ELEMENTS(named); i++) {
        if (named[i] && !gp_history_find(history, named[i])) {
            lacks(key, "a version that it names", error);
            return NULL;
        }
    }
    return g_steal_pointer(&history);
}

static void keep_file(json_t *kept, const json_t *entries, const json_t *digest) {
    g_autofree char *key = gp_key(GP_KEY_FILE, digest_in(digest).text);
    json_object_set(kept, key, json_object_get(entries, key));
}

json_t *gp_without_unused_files(json_t *entries) {
    json_t *kept = json_object();
    const char *key = NULL;
    json_t *entry = NULL;
    json_object_foreach(entries, key, entry) {
        if (!g_str_has_prefix(key, GP_KEY_FILE))
            json_object_set(kept, key, entry);
        if (!g_str_has_prefix(key, GP_KEY_VERSION))
            continue;
        keep_file(kept, entries, json_object_get(entry, "contents"));
        json_t *files = json_object_get(entry, "files");
        for (void *i = json_object_iter(files); i; i = json_object_iter_next(files, i))
            keep_file(kept, entries, json_object_iter_value(i));
    }
    return kept;
}
