#include "control/request.h"

#include "api/transaction.h"
#include "base/error.h"
#include "control/describe.h"
#include "control/evaluate.h"
#include "control/metrics.h"

#include <gpuplug/slot.h>
#include <gpuplug/value.h>

#include <stdlib.h>

#define TYPE(name) (1U << JSON_##name)
#define SCALAR (TYPE(STRING) | TYPE(INTEGER) | TYPE(REAL) | TYPE(TRUE) | TYPE(FALSE))

// What a member of a request may be.
typedef struct shape {
    unsigned types;
    unsigned element_types; // of an array's or an object's values
    const char *description;
} shape;

static const shape text_shape = {TYPE(STRING), 0, "a string"};
static const shape text_or_null = {TYPE(STRING) | TYPE(NULL), 0, "a string or null"};
static const shape flag = {TYPE(TRUE) | TYPE(FALSE), 0, "true or false"};
static const shape whole = {TYPE(INTEGER), 0, "a whole number above 0"};
static const shape texts = {TYPE(ARRAY), TYPE(STRING), "an array of strings"};
static const shape entries = {TYPE(ARRAY), TYPE(OBJECT), "an array of objects"};
static const shape numbers = {TYPE(ARRAY), TYPE(STRING) | TYPE(INTEGER) | TYPE(REAL),
                              "an array of numbers or strings"};
static const shape setting = {SCALAR | TYPE(ARRAY) | TYPE(NULL), SCALAR,
                              "a string, a number, a boolean, an array of those, or null"};
static const shape settings = {TYPE(OBJECT), SCALAR | TYPE(ARRAY),
                               "an object of strings, numbers, booleans or arrays"};

typedef struct member {
    const char *key;
    const shape *shape;
    gboolean optional;
} member;

enum { MOST_MEMBERS = 3 };

// A command either answers, or adds a change to a transaction.
typedef struct command {
    const char *name;
    json_t *(*answer)(gp_client *client, const json_t *request, json_t **failure);
    plugin_status (*add)(plugin_transaction *transaction, const json_t *request,
                         plugin_error **error);
    member members[MOST_MEMBERS + 1]; // ends at a NULL key
} command;

static const char *name_of(const json_t *request) {
    return gp_json_string_at(request, "name");
}

static char *scalar_text(const json_t *value) {
    if (json_is_string(value))
        return g_strdup(json_string_value(value));
    if (json_is_real(value))
        return g_strdup(gp_number_format(json_real_value(value), GP_DOUBLE).text);
    if (json_is_integer(value))
        return g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    // Anything else that lies in an array is refused by the library, as "?" is no number.
    return g_strdup(json_is_true(value) ? "true" : json_is_false(value) ? "false" : "?");
}

// A JSON value as the text that plugin_set() takes; NULL for null.
static char *setting_text(const json_t *value) {
    if (!json_is_array(value))
        return json_is_null(value) ? NULL : scalar_text(value);
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < json_array_size(value); i++) {
        g_autofree char *element = scalar_text(json_array_get(value, i));
        g_string_append_printf(text, "%s%s", i ? ", " : "", element);
    }
    return g_string_free(text, FALSE);
}

static json_t *answer_list(gp_client *client, const json_t *request, json_t **failure) {
    return gp_describe_slots(client->runtime, gp_json_string_at(request, "interface"), failure);
}

static json_t *answer_status(gp_client *client, G_GNUC_UNUSED const json_t *request,
                             G_GNUC_UNUSED json_t **failure) {
    return gp_describe_runtime(client->runtime);
}

static json_t *answer_health(gp_client *client, G_GNUC_UNUSED const json_t *request,
                             G_GNUC_UNUSED json_t **failure) {
    return gp_describe_health(client->runtime);
}

static json_t *answer_history(gp_client *client, const json_t *request, json_t **failure) {
    return gp_describe_history(client->runtime, name_of(request), failure);
}

// Takes `text` and `error`, of which one is NULL.
static json_t *reply_with_text(const char *key, char *text, plugin_error *error, json_t **failure) {
    g_autofree char *owned = text; // g_free() is free()
    return gp_relay(error, failure) ? gp_reply(json_pack("{so}", key, gp_json_text(owned))) : NULL;
}

static json_t *answer_get(gp_client *client, const json_t *request, json_t **failure) {
    plugin_error *error = NULL;
    char *text = NULL;
    plugin_get(client->runtime, name_of(request), &text, GP_OWN_STREAM, &error);
    return reply_with_text("value", text, error, failure);
}

// 0 if the request names none.
static unsigned version_of(const json_t *request) {
    return (unsigned)json_integer_value(json_object_get(request, "version"));
}

static json_t *answer_source(gp_client *client, const json_t *request, json_t **failure) {
    plugin_error *error = NULL;
    char *text = NULL;
    plugin_version_source(client->runtime, name_of(request), version_of(request),
                          gp_json_string_at(request, "file"), &text, &error);
    return reply_with_text("text", text, error, failure);
}

static json_t *answer_export(gp_client *client, G_GNUC_UNUSED const json_t *request,
                             json_t **failure) {
    plugin_error *error = NULL;
    char *text = NULL;
    plugin_export_manifest(client->runtime, &text, &error);
    return reply_with_text("text", text, error, failure);
}

static json_t *answer_metrics(gp_client *client, G_GNUC_UNUSED const json_t *request,
                              json_t **failure) {
    g_autoptr(plugin_report) report = plugin_inspect(client->runtime);
    return reply_with_text("text", gp_format_metrics(report), NULL, failure);
}

static json_t *answer_events(gp_client *client, G_GNUC_UNUSED const json_t *request,
                             json_t **failure) {
    client->events = gp_event_queue_new(client->runtime, failure);
    return client->events ? gp_reply(json_object()) : NULL;
}

static json_t *answer_run(gp_client *client, const json_t *request, json_t **failure) {
    plugin_runtime *runtime = client->runtime;
    g_autoptr(gp_number_list) inputs =
        client->values ? g_steal_pointer(&client->values) : gp_number_list_new(GP_NUMBERS_REQUEST);
    gp_function function = {0};
    if (!gp_function_find(runtime, name_of(request), &function, failure))
        return NULL;
    const json_t *given = json_object_get(request, "values");
    for (size_t i = 0; i < json_array_size(given); i++) {
        g_autofree char *text = scalar_text(json_array_get(given, i));
        gp_number_list_add(inputs, text, inputs->words->len + 1);
    }
    if (json_is_true(json_object_get(request, "more"))) {
        client->values = g_steal_pointer(&inputs);
        return gp_reply(json_object());
    }
    g_autoptr(GArray) results = gp_evaluate(runtime, function, inputs, failure);
    if (!results)
        return NULL;
    json_t *values = json_array();
    for (guint i = 0; i < results->len; i++)
        json_array_append_new(values, gp_json_number(g_array_index(results, double, i)));
    return gp_reply(json_pack("{so so ss so}", "name",
                              gp_json_text(plugin_slot_name(runtime, function.slot)), "device_name",
                              gp_json_text(plugin_runtime_device_name(runtime)), "interface",
                              gp_precision_interface(function.precision), "values", values));
}

// The entries go on as a manifest, so that its parser is the only one that knows the options.
static plugin_status add_load(plugin_transaction *transaction, const json_t *request,
                              plugin_error **error) {
    json_t *plugins = json_object_get(request, "plugins");
    json_t *directories = json_object_get(request, "directories");
    const json_t *paths = json_object_get(request, "paths");
    if (!json_array_size(plugins) && !json_array_size(directories) && !json_array_size(paths))
        return gp_finish(g_error_new_literal(GP_ERROR, PLUGIN_ERROR_ARGUMENT,
                                             "load needs 'paths', 'plugins' or 'directories'"),
                         error);
    plugin_status status = PLUGIN_OK;
    for (size_t i = 0; status == PLUGIN_OK && i < json_array_size(paths); i++)
        status = plugin_transaction_load_path(
            transaction, json_string_value(json_array_get(paths, i)), NULL, error);
    if (status != PLUGIN_OK || (!plugins && !directories))
        return status;
    json_auto_t *manifest =
        json_pack("{si sO* sO*}", "version", 1, "plugins", plugins, "directories", directories);
    char *text = json_dumps(manifest, 0);
    status = gp_transaction_load_generated(transaction, text, error);
    free(text);
    return status;
}

static plugin_status add_unload(plugin_transaction *transaction, const json_t *request,
                                plugin_error **error) {
    return plugin_transaction_unload(transaction, name_of(request), error);
}

static plugin_status add_rollback(plugin_transaction *transaction, const json_t *request,
                                  plugin_error **error) {
    return plugin_transaction_rollback_to(transaction, name_of(request), version_of(request),
                                          error);
}

static plugin_status add_release(plugin_transaction *transaction, const json_t *request,
                                 plugin_error **error) {
    return plugin_transaction_release(transaction, name_of(request), error);
}

static plugin_status add_bind(plugin_transaction *transaction, const json_t *request,
                              plugin_error **error) {
    return plugin_transaction_bind(transaction, name_of(request),
                                   gp_json_string_at(request, "target"), error);
}

static plugin_status add_set(plugin_transaction *transaction, const json_t *request,
                             plugin_error **error) {
    g_autofree char *text = setting_text(json_object_get(request, "value"));
    return plugin_transaction_set(transaction, name_of(request), text, error);
}

static plugin_status add_inline(plugin_transaction *transaction, const json_t *request,
                                plugin_error **error) {
    return plugin_transaction_inline(transaction, name_of(request),
                                     !json_is_false(json_object_get(request, "wanted")), error);
}

static plugin_status add_instantiate(plugin_transaction *transaction, const json_t *request,
                                     plugin_error **error) {
    json_t *given = json_object_get(request, "parameters");
    g_autofree plugin_pair *parameters = g_new0(plugin_pair, json_object_size(given) + 1);
    g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(given, key, value) {
        char *text = setting_text(value);
        parameters[values->len] = (plugin_pair){key, text};
        g_ptr_array_add(values, text);
    }
    return plugin_transaction_instantiate(
        transaction, name_of(request), gp_json_string_at(request, "function"), parameters, error);
}

#define REQUIRED(key, shape)                                                                       \
    { key, &(shape), FALSE }
#define OPTIONAL(key, shape)                                                                       \
    { key, &(shape), TRUE }
#define NAME REQUIRED("name", text_shape)

static const command commands[] = {
    {"list", answer_list, NULL, {OPTIONAL("interface", text_shape)}},
    {"status", answer_status, NULL, {{0}}},
    {"get", answer_get, NULL, {NAME}},
    {"run", answer_run, NULL, {NAME, REQUIRED("values", numbers), OPTIONAL("more", flag)}},
    {"health", answer_health, NULL, {{0}}},
    {"metrics", answer_metrics, NULL, {{0}}},
    {"events", answer_events, NULL, {{0}}},
    {"history", answer_history, NULL, {NAME}},
    {"source",
     answer_source,
     NULL,
     {NAME, OPTIONAL("version", whole), OPTIONAL("file", text_shape)}},
    {"export", answer_export, NULL, {{0}}},
    {"load",
     NULL,
     add_load,
     {OPTIONAL("paths", texts), OPTIONAL("plugins", entries), OPTIONAL("directories", entries)}},
    {"unload", NULL, add_unload, {NAME}},
    {"rollback", NULL, add_rollback, {NAME, OPTIONAL("version", whole)}},
    {"release", NULL, add_release, {OPTIONAL("name", text_shape)}},
    {"bind", NULL, add_bind, {NAME, REQUIRED("target", text_or_null)}},
    {"set", NULL, add_set, {NAME, REQUIRED("value", setting)}},
    {"inline", NULL, add_inline, {NAME, OPTIONAL("wanted", flag)}},
    {"instantiate",
     NULL,
     add_instantiate,
     {NAME, REQUIRED("function", text_or_null), OPTIONAL("parameters", settings)}},
};

static gboolean has_type(const json_t *value, unsigned types) {
    return (types >> json_typeof(value) & 1) != 0;
}

static gboolean has_shape(json_t *value, const shape *wanted) {
    gboolean fits = has_type(value, wanted->types);
    if (wanted == &whole)
        return fits && json_integer_value(value) > 0 && json_integer_value(value) <= G_MAXUINT;
    for (size_t i = 0; i < json_array_size(value); i++)
        fits &= has_type(json_array_get(value, i), wanted->element_types);
    for (void *i = json_object_iter(value); i; i = json_object_iter_next(value, i))
        fits &= has_type(json_object_iter_value(i), wanted->element_types);
    return fits;
}

static gboolean check_members(const command *chosen, json_t *request, json_t **failure) {
    const char *keys[MOST_MEMBERS + 2] = {"command"};
    for (size_t i = 0; i < MOST_MEMBERS; i++)
        keys[i + 1] = chosen->members[i].key;
    for (void *i = json_object_iter(request); i; i = json_object_iter_next(request, i)) {
        const char *key = json_object_iter_key(i);
        if (g_strv_contains(keys, key))
            continue;
        g_autofree char *hint = gp_suggest(key, keys);
        return gp_refuse(failure, PLUGIN_ERROR_ARGUMENT, "%s takes no '%.80s'%s", chosen->name, key,
                         hint);
    }
    for (const member *m = chosen->members; m->key; m++) {
        json_t *value = json_object_get(request, m->key);
        if (value ? !has_shape(value, m->shape) : !m->optional)
            return gp_refuse(failure, PLUGIN_ERROR_ARGUMENT, "%s needs '%s' to be %s", chosen->name,
                             m->key, m->shape->description);
    }
    return TRUE;
}

static const command *find_command(const json_t *request, json_t **failure) {
    const char *name = gp_json_string_at(request, "command");
    const char *names[G_N_ELEMENTS(commands) + 1] = {NULL};
    for (size_t i = 0; i < G_N_ELEMENTS(commands); i++) {
        if (g_strcmp0(name, commands[i].name) == 0)
            return &commands[i];
        names[i] = commands[i].name;
    }
    g_autofree char *all = g_strjoinv(", ", (char **)names);
    g_autofree char *hint = gp_suggest(name ? name : "", names);
    gp_refuse(failure, PLUGIN_ERROR_ARGUMENT,
              "a request is an object whose 'command' is one of %s%s", all, hint);
    return NULL;
}

static json_t *change(const gp_client *client, const command *chosen, const json_t *request,
                      json_t **failure) {
    plugin_error *error = NULL;
    bool pending = false;
    g_autoptr(plugin_transaction) transaction = plugin_transaction_new(client->runtime);
    g_autofree char *origin = g_strdup_printf("client pid %d", client->pid);
    if (chosen->add(transaction, request, &error) == PLUGIN_OK) {
        gp_transaction_set_origin(transaction, origin);
        plugin_transaction_submit(g_steal_pointer(&transaction), &pending, &error);
    }
    if (!gp_relay(error, failure))
        return NULL;
    return gp_reply(json_pack("{sb}", "pending", pending));
}

void gp_client_clear(gp_client *client) {
    g_clear_pointer(&client->values, gp_number_list_free);
    g_clear_pointer(&client->events, gp_event_queue_free);
}

json_t *gp_request_answer(gp_client *client, const char *text, size_t size) {
    json_t *failure = NULL;
    json_error_t problem;
    json_auto_t *request = json_loadb(text, size, JSON_REJECT_DUPLICATES, &problem);
    if (!request) {
        gp_refuse(&failure, PLUGIN_ERROR_ARGUMENT,
                  "a request is one JSON object on one line; at column %d: %s", problem.column,
                  problem.text);
        return failure;
    }
    const command *chosen = find_command(request, &failure);
    if (!chosen || !check_members(chosen, request, &failure))
        return failure;
    json_t *reply = chosen->answer ? chosen->answer(client, request, &failure)
                                   : change(client, chosen, request, &failure);
    return reply ? reply : failure;
}
