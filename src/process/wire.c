#include "process/wire.h"

#include "base/error.h"
#include "base/file.h"
#include "process/serialised.h"

#include <errno.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

// The fields of a plugin_diagnostic; and a status with a list of those.
#define DIAGNOSTIC_TYPE "(umsuus)"
#define ERROR_TYPE "(ua" DIAGNOSTIC_TYPE ")"

static gboolean send_all(int fd, const char *data, size_t size) {
    while (size) {
        const ssize_t sent = TEMP_FAILURE_RETRY(send(fd, data, size, MSG_NOSIGNAL));
        if (sent <= 0)
            return FALSE;
        data += sent;
        size -= (size_t)sent;
    }
    return TRUE;
}

static gboolean receive_all(int fd, char *data, size_t size) {
    while (size) {
        const ssize_t got = TEMP_FAILURE_RETRY(recv(fd, data, size, MSG_WAITALL));
        if (got <= 0)
            return FALSE;
        data += got;
        size -= (size_t)got;
    }
    return TRUE;
}

gboolean gp_wire_send(int fd, guint64 request, GVariant *message) {
    const gp_wire_header header = {GP_WIRE_MAGIC, request, g_variant_get_size(message)};
    return send_all(fd, (const char *)&header, sizeof header) &&
           send_all(fd, g_variant_get_data(message), header.size);
}

GVariant *gp_wire_receive(int fd, guint64 *request) {
    gp_wire_header header = {0};
    if (!receive_all(fd, (char *)&header, sizeof header) || header.magic != GP_WIRE_MAGIC)
        return NULL;
    *request = header.request;
    const size_t size = header.size;
    g_autofree char *data = g_try_malloc(MAX(size, 1));
    if (!data || !receive_all(fd, data, size))
        return NULL;
    g_autoptr(GBytes) bytes = g_bytes_new_take(g_steal_pointer(&data), size);
    return g_variant_ref_sink(g_variant_new_from_bytes(G_VARIANT_TYPE_VARDICT, bytes, FALSE));
}

void gp_put_text(GVariantDict *message, const char *key, const char *text) {
    if (text)
        g_variant_dict_insert_value(message, key, g_variant_new_bytestring(text));
}

void gp_put_texts(GVariantDict *message, const char *key, const char *const *texts) {
    if (texts)
        g_variant_dict_insert_value(message, key, g_variant_new_bytestring_array(texts, -1));
}

void gp_put_bytes(GVariantDict *message, const char *key, GBytes *bytes) {
    if (bytes)
        g_variant_dict_insert_value(
            message, key, g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, bytes, TRUE));
}

void gp_put_number(GVariantDict *message, const char *key, guint64 number) {
    g_variant_dict_insert_value(message, key, g_variant_new_uint64(number));
}

void gp_put_inputs(GVariantDict *message, const GArray *inputs) {
    g_autofree const char **flat = g_new0(const char *, 2 * (size_t)inputs->len + 1);
    for (size_t i = 0; i < inputs->len; i++) {
        flat[2 * i] = g_array_index(inputs, gp_input, i).path;
        flat[2 * i + 1] = g_array_index(inputs, gp_input, i).digest.text;
    }
    gp_put_texts(message, "inputs", flat);
}

void gp_put_error(GVariantDict *message, const char *key, const plugin_error *error) {
    if (!error)
        return;
    GVariantBuilder list;
    g_variant_builder_init(&list, G_VARIANT_TYPE("a" DIAGNOSTIC_TYPE));
    for (size_t i = 0; plugin_error_diagnostic(error, i); i++) {
        const plugin_diagnostic *d = plugin_error_diagnostic(error, i);
        g_variant_builder_add(&list, DIAGNOSTIC_TYPE, (guint32)d->severity, d->file, d->line,
                              d->column, d->message);
    }
    g_variant_dict_insert(message, key, ERROR_TYPE, (guint32)plugin_error_status(error), &list);
}

void gp_put_failure(GVariantDict *message, const char *key, const GError *failure) {
    plugin_error *exported = failure ? gp_error_export(failure) : NULL;
    gp_put_error(message, key, exported);
    plugin_error_free(exported);
}

static int by_key(const void *a, const void *b) {
    g_autoptr(GVariant) first = g_variant_get_child_value(*(GVariant *const *)a, 0);
    g_autoptr(GVariant) second = g_variant_get_child_value(*(GVariant *const *)b, 0);
    return strcmp(g_variant_get_string(first, NULL), g_variant_get_string(second, NULL));
}

GVariant *gp_message_end(GVariantDict *message) {
    g_autoptr(GVariant) unsorted = g_variant_ref_sink(g_variant_dict_end(message));
    g_autoptr(GPtrArray) fields = g_ptr_array_new_with_free_func((GDestroyNotify)g_variant_unref);
    for (size_t i = 0; i < g_variant_n_children(unsorted); i++)
        g_ptr_array_add(fields, g_variant_get_child_value(unsorted, i));
    g_ptr_array_sort(fields, by_key);
    GVariant *ended = g_variant_ref_sink(
        g_variant_new_array(G_VARIANT_TYPE("{sv}"), (GVariant *const *)fields->pdata, fields->len));
    g_variant_get_data(ended); // serialises it now, so that texts taken from it never move
    return ended;
}

static gp_serialised field_of(GVariant *message, const char *key, const GVariantType *type) {
    return gp_serialised_look_up(
        (gp_serialised){g_variant_get_data(message), g_variant_get_size(message)}, key, type);
}

static GBytes *bytes_of(GVariant *message, gp_serialised field) {
    return g_bytes_new_with_free_func(field.data, field.size, (GDestroyNotify)g_variant_unref,
                                      g_variant_ref(message));
}

static const char *text_of(gp_serialised bytes) {
    return bytes.size && !bytes.data[bytes.size - 1] ? bytes.data : "";
}

GVariant *gp_get_variant(GVariant *message, const char *key, const GVariantType *type) {
    const gp_serialised field = field_of(message, key, type);
    g_autoptr(GBytes) bytes = field.data ? bytes_of(message, field) : NULL;
    return bytes ? g_variant_ref_sink(g_variant_new_from_bytes(type, bytes, FALSE)) : NULL;
}

const char *gp_get_text(GVariant *message, const char *key) {
    const gp_serialised field = field_of(message, key, G_VARIANT_TYPE_BYTESTRING);
    return field.data ? text_of(field) : NULL;
}

const char **gp_get_texts(GVariant *message, const char *key) {
    const gp_serialised list = field_of(message, key, G_VARIANT_TYPE_BYTESTRING_ARRAY);
    const size_t count = gp_serialised_count(list);
    const char **texts = g_new0(const char *, count + 1);
    for (size_t i = 0; i < count; i++)
        texts[i] = text_of(gp_serialised_element(list, i, 1));
    return texts;
}

GBytes *gp_get_bytes(GVariant *message, const char *key) {
    const gp_serialised field = field_of(message, key, G_VARIANT_TYPE_BYTESTRING);
    return field.data ? bytes_of(message, field) : NULL;
}

guint64 gp_get_number(GVariant *message, const char *key) {
    const gp_serialised field = field_of(message, key, G_VARIANT_TYPE_UINT64);
    guint64 number = 0;
    if (field.size == sizeof number)
        memcpy(&number, field.data, sizeof number);
    return number;
}

GArray *gp_get_inputs(GVariant *message) {
    GArray *inputs = gp_inputs_new();
    g_autofree const char **flat = gp_get_texts(message, "inputs");
    for (const char **pair = flat; pair[0] && pair[1]; pair += 2) {
        gp_digest digest;
        g_strlcpy(digest.text, pair[1], sizeof digest.text);
        gp_inputs_add(inputs, pair[0], digest);
    }
    return inputs;
}

gboolean gp_get_error(GVariant *message, const char *key, GError **error) {
    g_autoptr(GVariant) value = gp_get_variant(message, key, G_VARIANT_TYPE(ERROR_TYPE));
    if (!value)
        return FALSE;
    guint32 status = 0;
    g_autoptr(GVariantIter) each = NULL;
    g_variant_get(value, ERROR_TYPE, &status, &each);
    g_autoptr(GArray) list = gp_diagnostics_new();
    guint32 severity = 0;
    gp_location at = {0};
    const char *text = NULL;
    while (
        g_variant_iter_loop(each, "(um&suu&s)", &severity, &at.file, &at.line, &at.column, &text))
        gp_diagnostics_add(list, (plugin_severity)severity, &at, "%s", text);
    gp_fail_with(error, (plugin_status)status, list);
    return TRUE;
}
