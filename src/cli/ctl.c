#include "base/path.h"
#include "cli/client.h"
#include "cli/commands.h"
#include "cli/input.h"
#include "cli/loading.h"
#include "cli/log.h"
#include "cli/program.h"
#include "cli/show.h"
#include "control/evaluate.h"

#include <stdio.h>
#include <string.h>

// A request while it is being built from the command line.
typedef struct draft {
    const cli_arguments *arguments;
    const char *const *words; // those after the verb
    size_t count;
    json_t *request;
    json_t *failure; // the first thing that was wrong
} draft;

typedef struct verb {
    const char *name;
    const char *synopsis;
    size_t least, most; // words; with --clear there is always one
    unsigned groups;    // of cli_group
    cli_exit (*fill)(draft *self);
    cli_view view; // NULL if events follow the reply
} verb;

// A name or a path that JSON cannot carry is refused, since replacing its bad bytes would make it
// another one.
static json_t *exact_text(draft *self, const char *text) {
    if (text && !g_utf8_validate(text, -1, NULL) && !self->failure)
        gp_refuse(&self->failure, PLUGIN_ERROR_ARGUMENT,
                  "'%s' is not UTF-8, which is all that the socket carries", text);
    return gp_json_text(text);
}

// Sets `key` to the word at `index`, or to null if there is none.
static cli_exit put_word(draft *self, const char *key, size_t index) {
    json_object_set_new(self->request, key,
                        exact_text(self, index < self->count ? self->words[index] : NULL));
    return CLI_SUCCESS;
}

static json_t *assignments(draft *self, const char *const *texts, size_t count) {
    json_t *object = json_object();
    for (size_t i = 0; i < count; i++) {
        const char *value = NULL;
        g_autofree char *name = cli_split_assignment(texts[i], &value);
        json_auto_t *key = exact_text(self, name);
        json_object_set_new(object, json_string_value(key), exact_text(self, value));
    }
    return object;
}

static json_t *absolute_path(draft *self, const char *path) {
    g_autofree char *here = g_get_current_dir();
    g_autofree char *joined = g_build_filename(here, path, NULL);
    return exact_text(self, g_path_is_absolute(path) || !*path ? path : joined);
}

static void append_to(json_t *object, const char *key, json_t *element) {
    if (!json_object_get(object, key))
        json_object_set_new(object, key, json_array());
    json_array_append_new(json_object_get(object, key), element);
}

// The manifest's entry for a source file or a directory.
static json_t *load_entry(draft *self, const char *key, const char *path) {
    const cli_arguments *given = self->arguments;
    json_t *entry = json_pack("{so}", key, absolute_path(self, path));
    g_autofree plugin_pair *exports = cli_exports(given, self->words, self->count, path);
    for (size_t i = 0; exports && exports[i].name; i++)
        append_to(entry, "functions", exact_text(self, exports[i].name));
    for (guint i = 0; i < given->include_paths->len; i++)
        append_to(entry, "include_paths", absolute_path(self, given->include_paths->pdata[i]));
    if (given->defines->len)
        json_object_set_new(
            entry, "defines",
            assignments(self, (const char *const *)given->defines->pdata, given->defines->len));
    if (given->interface)
        json_object_set_new(entry, "interface", exact_text(self, given->interface));
    if (given->standard)
        json_object_set_new(entry, "standard", exact_text(self, given->standard));
    if (given->fast_math)
        json_object_set_new(entry, "fast_math", json_true());
    if (given->max_registers)
        json_object_set_new(entry, "max_registers", json_integer(given->max_registers));
    if (given->stack)
        json_object_set_new(entry, "stack", json_integer(given->stack));
    return entry;
}

static cli_exit fill_load(draft *self) {
    if (cli_refuse_programs("ctl", self->words, self->count))
        return CLI_USAGE;
    size_t exported = 0;
    for (size_t i = 0; i < self->count; i++) {
        const char *path = self->words[i];
        const gp_path_kind kind = gp_path_kind_of(path);
        if (!(self->arguments->given & CLI_LOAD)) {
            append_to(self->request, "paths", absolute_path(self, path));
        } else if (kind == GP_PATH_MANIFEST) {
            return cli_usage_error("ctl", "a manifest takes no options here; put them in %s", path);
        } else {
            json_t *entry = load_entry(self, kind == GP_PATH_PLUGIN ? "source" : "path", path);
            exported += json_array_size(json_object_get(entry, "functions"));
            append_to(self->request, kind == GP_PATH_PLUGIN ? "plugins" : "directories", entry);
        }
    }
    if (exported < self->arguments->functions->len)
        return cli_usage_error("ctl", "--function needs one .cu file, or the form FILE_STEM/NAME");
    return CLI_SUCCESS;
}

static cli_exit fill_list(draft *self) {
    return self->count ? put_word(self, "interface", 0) : CLI_SUCCESS;
}

static cli_exit fill_release(draft *self) {
    return self->count ? put_word(self, "name", 0) : CLI_SUCCESS;
}

// NAME [VERSION [FILE]]
static cli_exit fill_version(draft *self) {
    guint64 version = 0;
    if (self->count < 2)
        return CLI_SUCCESS;
    if (!g_ascii_string_to_unsigned(self->words[1], 10, 1, G_MAXUINT, &version, NULL))
        return cli_usage_error("ctl", "a version is a number that 'history' lists, not '%s'",
                               self->words[1]);
    json_object_set_new(self->request, "version", json_integer((json_int_t)version));
    return self->count > 2 ? put_word(self, "file", 2) : CLI_SUCCESS;
}

static cli_exit fill_bind(draft *self) {
    return put_word(self, "target", 1);
}

static cli_exit fill_set(draft *self) {
    return put_word(self, "value", 1);
}

static cli_exit fill_inline(draft *self) {
    json_object_set_new(self->request, "wanted", json_boolean(!self->arguments->clear));
    return CLI_SUCCESS;
}

static cli_exit fill_instantiate(draft *self) {
    for (size_t i = 2; i < self->count; i++) {
        if (!strchr(self->words[i], '='))
            return cli_usage_error("ctl", "expected PARAMETER=VALUE, found '%s'", self->words[i]);
    }
    if (self->count > 2)
        json_object_set_new(self->request, "parameters",
                            assignments(self, self->words + 2, self->count - 2));
    return put_word(self, "function", 1);
}

// The numbers travel as text, to be rounded once, to the function's precision. They are converted
// here too, where a mistake still has its line.
static cli_exit fill_run(draft *self) {
    if (self->failure)
        return CLI_SUCCESS;
    g_autoptr(gp_number_list) inputs = cli_read_numbers(self->arguments, FALSE, &self->failure);
    g_autoptr(GArray) numbers =
        inputs ? gp_number_list_convert(inputs, GP_DOUBLE, &self->failure) : NULL;
    json_t *values = json_array();
    for (guint i = 0; numbers && i < numbers->len; i++)
        json_array_append_new(values,
                              json_string(g_array_index(inputs->words, gp_number_word, i).text));
    json_object_set_new(self->request, "values", values);
    return CLI_SUCCESS;
}

static void show_change(const json_t *reply) {
    puts(json_is_true(json_object_get(reply, "pending")) ? "pending" : "live");
}

static void show_value(const json_t *reply) {
    const char *value = gp_json_string_at(reply, "value");
    puts(value ? value : "");
}

static void show_text(const json_t *reply) {
    const char *text = gp_json_string_at(reply, "text");
    printf("%s", text ? text : "");
}

static gboolean show_event(const json_t *event) {
    if (event)
        cli_show_event(event);
    else
        cli_log("following events");
    return fflush(stdout) == 0;
}

static gboolean show_event_as_json(const json_t *event) {
    g_autofree char *line = event ? gp_reply_line(event) : NULL;
    printf("%s", line ? line : "{\"ok\":true}\n");
    return fflush(stdout) == 0;
}

static void show_run(const json_t *reply) {
    const json_t *values = json_object_get(reply, "values");
    g_autoptr(GArray) results = g_array_new(FALSE, FALSE, sizeof(double));
    for (size_t i = 0; i < json_array_size(values); i++) {
        const json_t *value = json_array_get(values, i);
        double number = json_number_value(value);
        if (json_is_string(value))
            gp_number_parse(json_string_value(value), GP_DOUBLE, &number);
        g_array_append_val(results, number);
    }
    gp_precision precision = GP_DOUBLE;
    gp_interface_precision(gp_json_string_at(reply, "interface"), &precision);
    cli_show_results(gp_json_string_at(reply, "name"), gp_json_string_at(reply, "device_name"),
                     results, precision);
}

static const verb verbs[] = {
    {"list", "[INTERFACE]", 0, 1, 0, fill_list, cli_show_slots},
    {"status", "", 0, 0, 0, NULL, cli_show_runtime},
    {"load", "PATH...", 1, SIZE_MAX, CLI_LOAD, fill_load, show_change},
    {"unload", "PLUGIN", 1, 1, 0, NULL, show_change},
    {"rollback", "PLUGIN [VERSION]", 1, 2, 0, fill_version, show_change},
    {"history", "PLUGIN", 1, 1, 0, NULL, cli_show_history},
    {"source", "PLUGIN [VERSION [FILE]]", 1, 3, 0, fill_version, show_text},
    {"release", "[NAME]", 0, 1, 0, fill_release, show_change},
    {"export", "", 0, 0, 0, NULL, show_text},
    {"health", "", 0, 0, 0, NULL, cli_show_health},
    {"metrics", "", 0, 0, 0, NULL, show_text},
    {"events", "", 0, 0, 0, NULL, NULL},
    {"bind", "SLOT TARGET|--clear", 2, 2, CLI_CLEAR, fill_bind, show_change},
    {"inline", "SLOT [--clear]", 1, 1, CLI_CLEAR, fill_inline, show_change},
    {"instantiate", "NAME FUNCTION [PARAMETER=VALUE...]|--clear", 2, SIZE_MAX, CLI_CLEAR,
     fill_instantiate, show_change},
    {"set", "NAME VALUE|--clear", 2, 2, CLI_CLEAR, fill_set, show_change},
    {"get", "NAME", 1, 1, 0, NULL, show_value},
    {"run", "NAME [--values 1,2,3]", 1, 1, CLI_VALUES, fill_run, show_run},
};

static const verb *find_verb(const cli_arguments *arguments) {
    const char *name = arguments->words->len ? arguments->words->pdata[0] : NULL;
    g_autoptr(GString) all = g_string_new(NULL);
    for (const verb *v = verbs; v < verbs + G_N_ELEMENTS(verbs); v++) {
        if (g_strcmp0(v->name, name) == 0)
            return v;
        g_string_append_printf(all, "%s%s", all->len ? ", " : "", v->name);
    }
    cli_usage_error("ctl", "give one of these requests: %s", all->str);
    return NULL;
}

static cli_exit compose(draft *self, const verb *chosen) {
    const cli_arguments *given = self->arguments;
    const gboolean count_fits = given->clear
                                    ? self->count == 1
                                    : self->count >= chosen->least && self->count <= chosen->most;
    if (!count_fits || given->given & ~(chosen->groups | CLI_SOCKET | CLI_JSON))
        return cli_usage_error("ctl", "expected: gpuplug ctl --socket FILE %s %s", chosen->name,
                               chosen->synopsis);
    json_object_set_new(self->request, "command", json_string(chosen->name));
    if (chosen->least && chosen->fill != fill_load)
        put_word(self, "name", 0);
    return chosen->fill ? chosen->fill(self) : CLI_SUCCESS;
}

static cli_exit ctl(const cli_arguments *arguments) {
    if (!arguments->socket)
        return cli_usage_error("ctl", "give the program's socket, with --socket FILE");
    struct sockaddr_un address;
    g_autofree char *problem = gp_socket_address(arguments->socket, &address);
    if (problem)
        return cli_usage_error("ctl", "%s", problem);
    const verb *chosen = find_verb(arguments);
    if (!chosen)
        return CLI_USAGE;
    json_auto_t *request = json_object();
    draft self = {arguments, (const char *const *)arguments->words->pdata + 1,
                  arguments->words->len - 1, request, NULL};
    if (compose(&self, chosen) == CLI_USAGE) {
        json_decref(self.failure);
        return CLI_USAGE;
    }
    const cli_event_handler on_event = arguments->json ? show_event_as_json : show_event;
    json_auto_t *reply =
        self.failure ? self.failure : cli_ask(&address, request, chosen->view ? NULL : on_event);
    if (!chosen->view && gp_reply_is_ok(reply))
        return CLI_SUCCESS;
    const cli_exit status = cli_finish(arguments, json_incref(reply), chosen->view);
    return json_is_false(json_object_get(reply, "healthy")) ? CLI_FAILURE : status;
}

const cli_command cli_ctl = {
    .name = "ctl",
    .run = ctl,
    .groups = CLI_SOCKET | CLI_JSON | CLI_LOAD | CLI_VALUES | CLI_CLEAR,
    .synopsis = "--socket FILE REQUEST [OPTION...]",
    .summary = "Inspect or change a running program, through its control socket",
    .details = "Requests:\n"
               "  list [INTERFACE]    the functions, named slots and instances\n"
               "  status              the device, plugins, bindings, timings and last error\n"
               "  load PATH...        load or reload files, directories or manifests\n"
               "  unload PLUGIN       remove a plugin\n"
               "  history PLUGIN      the versions that are kept, with times and origins\n"
               "  rollback PLUGIN [VERSION]\n"
               "                      return to one of them, by default the previous one\n"
               "  source PLUGIN [VERSION [FILE]]\n"
               "                      print its source, or one of its headers\n"
               "  release [NAME]      make live what was held back after a fault\n"
               "  bind SLOT TARGET    point a named slot at a function or an instance\n"
               "  inline SLOT         have a named slot inlined into the kernels\n"
               "  instantiate NAME FUNCTION [PARAMETER=VALUE...]\n"
               "                      give a function its own parameter values\n"
               "  set NAME VALUE      write a variable or a parameter\n"
               "  get NAME            read one\n"
               "  run NAME            apply a function to numbers\n"
               "  export              print what is live as a manifest\n"
               "  health              fail if anything is failed, missing or held back\n"
               "  metrics             counters and timings, for Prometheus\n"
               "  events              print each event as it comes\n\n"
               "A change prints 'live', or 'pending' if the program commits at its own pace.\n",
    .examples = "  gpuplug ctl --socket gpuplug.sock status\n"
                "  gpuplug ctl --socket gpuplug.sock load mine.cu -DWINDOW=20\n"
                "  gpuplug ctl --socket gpuplug.sock bind activation gelu\n"
                "  gpuplug ctl --socket gpuplug.sock run activation --values -1,0,1\n"
                "  gpuplug ctl --socket gpuplug.sock rollback gelu\n",
};
