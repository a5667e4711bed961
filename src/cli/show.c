#include "cli/show.h"

#include "base/escape.h"
#include "cli/log.h"

#include <stdio.h>

#define FIELD_INDENT "              "

typedef struct column {
    const char *heading;
    const char *key; // the member to show, or NULL to call `cell`
    char *(*cell)(const json_t *row);
} column;

cli_exit cli_finish(const cli_arguments *arguments, json_t *reply, cli_view view) {
    json_auto_t *owned = reply;
    const json_t *first = json_array_get(json_object_get(owned, "diagnostics"), 0);
    const char *error = gp_json_string_at(owned, "error");
    if (arguments->json) {
        g_autofree char *line = gp_reply_line(owned);
        printf("%s", line);
    } else if (gp_reply_is_ok(owned)) {
        view(owned);
    } else if (error && gp_json_string_at(first, "file")) {
        cli_log_diagnostics(error);
    } else {
        cli_log("%s", error ? error : "the reply gives no reason for its failure");
    }
    return gp_reply_is_ok(owned) ? CLI_SUCCESS : CLI_FAILURE;
}

void cli_show_field(const char *label, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *safe = gp_escape(text, "\n" FIELD_INDENT);
    printf("%-*s%s\n", (int)sizeof FIELD_INDENT - 1, label, safe);
}

void cli_show_results(const char *name, const char *device, const GArray *results,
                      gp_precision precision) {
    cli_log("ran %s on %s", name, device);
    for (guint i = 0; i < results->len; i++)
        puts(gp_number_format(g_array_index(results, double, i), precision).text);
}

static char *member_text(const json_t *row, const char *key) {
    const json_t *value = json_object_get(row, key);
    if (json_is_integer(value))
        return g_strdup_printf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
    return g_strdup(json_is_string(value) ? json_string_value(value) : "-");
}

static gboolean is_set(const json_t *row, const char *key) {
    return json_is_true(json_object_get(row, key));
}

// `columns` ends at a NULL heading.
static void show_table(const json_t *rows, const column *columns) {
    size_t count = 0;
    while (columns[count].heading)
        count++;
    g_autoptr(GPtrArray) cells = g_ptr_array_new_with_free_func(g_free);
    g_autofree glong *widths = g_new0(glong, count);
    for (size_t line = 0; line <= json_array_size(rows); line++) {
        const json_t *row = line ? json_array_get(rows, line - 1) : NULL;
        for (size_t i = 0; i < count; i++) {
            g_autofree char *text = !row             ? g_strdup(columns[i].heading)
                                    : columns[i].key ? member_text(row, columns[i].key)
                                                     : columns[i].cell(row);
            char *safe = gp_escape(text, " ");
            widths[i] = MAX(widths[i], g_utf8_strlen(safe, -1));
            g_ptr_array_add(cells, safe);
        }
    }
    for (size_t first = 0; first < cells->len; first += count) {
        g_autoptr(GString) line = g_string_new(NULL);
        for (size_t i = 0; i < count; i++) {
            const char *cell = cells->pdata[first + i];
            g_string_append_printf(line, "%s%*s  ", cell,
                                   (int)(widths[i] - g_utf8_strlen(cell, -1)), "");
        }
        puts(g_strchomp(line->str));
    }
}

static char *stack_cell(const json_t *slot) {
    g_autofree char *bytes = member_text(slot, "stack_bytes");
    return g_strconcat(bytes, is_set(slot, "recursive") ? " (recursive)" : "", NULL);
}

// What a slot refers to, and its parameters.
static char *binding_cell(const json_t *slot) {
    const char *target = gp_json_string_at(slot, "target");
    GString *text = g_string_new(NULL);
    if (g_strcmp0(gp_json_string_at(slot, "kind"), "function") != 0)
        g_string_append_printf(text, "-> %s ", target ? target : "(empty)");
    json_t *parameters = json_object_get(slot, "parameters");
    for (void *i = json_object_iter(parameters); i; i = json_object_iter_next(parameters, i)) {
        g_autofree char *value = member_text(parameters, json_object_iter_key(i));
        g_string_append_printf(text, "%s=%s ", json_object_iter_key(i), value);
    }
    return g_strchomp(g_string_free(text, FALSE));
}

void cli_show_costs(const json_t *reply) {
    static const column columns[] = {
        {"NAME", "name", NULL},
        {"INTERFACE", "interface", NULL},
        {"REGISTERS", "registers", NULL},
        {"STACK", NULL, stack_cell},
        {"SPILLS", "spill_bytes", NULL},
        {"", NULL, binding_cell},
        {0},
    };
    show_table(json_object_get(reply, "slots"), columns);
}

// Texts too long for a cell follow their table.
static void show_notes(const json_t *rows, const char *key, const char *label) {
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        g_autofree char *name = member_text(row, "name");
        if (gp_json_string_at(row, key))
            cli_show_field(label, "%s: %s", name, gp_json_string_at(row, key));
    }
}

static void show_compilers(const json_t *plugins) {
    for (size_t i = 0; i < json_array_size(plugins); i++) {
        const json_t *plugin = json_array_get(plugins, i);
        const char *compiler = gp_json_string_at(plugin, "compiler");
        const char *reason = gp_json_string_at(plugin, "compiler_reason");
        g_autofree char *name = member_text(plugin, "name");
        if (compiler && reason)
            cli_show_field(compiler, "%s: %s", name, reason);
    }
}

static void show_slots(const json_t *slots) {
    static const column columns[] = {
        {"NAME", "name", NULL},
        {"KIND", "kind", NULL},
        {"INTERFACE", "interface", NULL},
        {"VERSION", "version", NULL},
        {"FORM", "form", NULL},
        {"", NULL, binding_cell},
        {0},
    };
    show_table(slots, columns);
    show_notes(slots, "reason", "not inlined");
}

void cli_show_slots(const json_t *reply) {
    show_slots(json_object_get(reply, "slots"));
}

static char *compile_cell(const json_t *plugin) {
    return g_strdup_printf("%.1f ms%s", json_number_value(json_object_get(plugin, "compile_ms")),
                           is_set(plugin, "cached") ? " (cached)" : "");
}

static char *state_cell(const json_t *plugin) {
    const gboolean held = json_integer_value(json_object_get(plugin, "held_version")) != 0;
    if (!json_integer_value(json_object_get(plugin, "version")))
        return g_strdup(held ? "held back" : "failed");
    return g_strconcat("live", held ? ", another held back" : "",
                       is_set(plugin, "missing") ? ", file missing" : "",
                       gp_json_string_at(plugin, "error") ? ", last change failed" : "", NULL);
}

static void show_timings(json_t *timings) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (void *i = json_object_iter(timings); i; i = json_object_iter_next(timings, i))
        g_string_append_printf(text, "%s%s %.1f", text->len ? ", " : "", json_object_iter_key(i),
                               json_number_value(json_object_iter_value(i)));
    cli_show_field("last commit", "%s ms", text->str);
}

static char *version_cell(const json_t *version) {
    return g_strdup(is_set(version, "live") ? "live" : is_set(version, "faulted") ? "faulted" : "");
}

static char *hash_cell(const json_t *version) {
    enum { SHOWN = 12 };
    g_autofree char *hash = member_text(version, "hash");
    return g_strndup(hash, SHOWN);
}

void cli_show_history(const json_t *reply) {
    static const column columns[] = {
        {"VERSION", "version", NULL}, {"STATE", NULL, version_cell}, {"LOADED", "time", NULL},
        {"HASH", NULL, hash_cell},    {"FROM", "origin", NULL},      {0},
    };
    show_table(json_object_get(reply, "versions"), columns);
}

// `only` is a kind, or NULL for all.
static void show_problems(const json_t *problems, const char *only) {
    for (size_t i = 0; i < json_array_size(problems); i++) {
        const json_t *problem = json_array_get(problems, i);
        g_autofree char *kind = member_text(problem, "kind");
        g_autofree char *subject = member_text(problem, "subject");
        g_autofree char *time = member_text(problem, "time");
        g_autofree char *message = member_text(problem, "message");
        if (!only || g_str_equal(kind, only))
            cli_show_field(kind, "%s, since %s\n%s", subject, time, message);
    }
}

void cli_show_health(const json_t *reply) {
    if (is_set(reply, "healthy"))
        puts("healthy");
    show_problems(json_object_get(reply, "problems"), NULL);
}

void cli_show_event(const json_t *event) {
    g_autofree char *time = member_text(event, "time");
    g_autofree char *kind = member_text(event, "event");
    g_autofree char *message = member_text(event, "message");
    const char *origin = gp_json_string_at(event, "origin");
    g_autofree char *line = g_strdup_printf("%s %-9s %s%s%s", time, kind, message,
                                            origin ? ", from " : "", origin ? origin : "");
    g_autofree char *safe = gp_escape(line, "\n    ");
    puts(safe);
}

static void show_last_error(const json_t *reply) {
    const char *time = gp_json_string_at(reply, "last_error_time");
    const char *mended = gp_json_string_at(reply, "last_error_mended");
    g_autofree char *text = member_text(reply, "last_error");
    cli_show_field("last error", "%s", text);
    if (time)
        cli_show_field("", "at %s%s%s", time, mended ? ", mended at " : "", mended ? mended : "");
}

void cli_show_runtime(const json_t *reply) {
    static const column columns[] = {
        {"PLUGIN", "name", NULL},
        {"VERSION", "version", NULL},
        {"PREVIOUS", "previous_version", NULL},
        {"COMPILE", NULL, compile_cell},
        {"STATE", NULL, state_cell},
        {"PATH", "path", NULL},
        {0},
    };
    static const column fields[] = {
        {"device", "device_name", NULL},    {"architecture", "architecture", NULL},
        {"generation", "generation", NULL}, {"hash", "hash", NULL},
        {"state", "state_directory", NULL}, {"fault", "fault", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        g_autofree char *text = member_text(reply, fields[i].key);
        cli_show_field(fields[i].heading, "%s", text);
    }
    show_last_error(reply);
    show_timings(json_object_get(reply, "timings_ms"));
    if (is_set(reply, "pending"))
        cli_show_field("pending", "a change waits for the program to commit it");

    const json_t *plugins = json_object_get(reply, "plugins");
    putchar('\n');
    show_table(plugins, columns);
    show_compilers(plugins);
    show_notes(plugins, "error", "error");
    show_problems(json_object_get(reply, "problems"), "held");
    const json_t *bindings = json_object_get(reply, "bindings");
    if (json_array_size(bindings)) {
        putchar('\n');
        show_slots(bindings);
    }
}
