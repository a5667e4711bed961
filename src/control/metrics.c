#include "control/metrics.h"

#include "base/number.h"
#include "control/describe.h"

static void add_heading(GString *text, const char *name, const char *help) {
    g_string_append_printf(text, "# HELP gpuplug_%s %s\n# TYPE gpuplug_%s %s\n", name, help, name,
                           g_str_has_suffix(name, "_total") ? "counter" : "gauge");
}

// `label` may be NULL.
static void add_sample(GString *text, const char *name, const char *label, const char *value,
                       double number) {
    g_string_append_printf(text, "gpuplug_%s", name);
    if (label) {
        g_autoptr(GString) escaped = g_string_new(value);
        g_string_replace(escaped, "\\", "\\\\", 0);
        g_string_replace(escaped, "\"", "\\\"", 0);
        g_string_replace(escaped, "\n", "\\n", 0);
        g_string_append_printf(text, "{%s=\"%s\"}", label, escaped->str);
    }
    g_string_append_printf(text, " %s\n", gp_number_format(number, GP_DOUBLE).text);
}

static void add_single(GString *text, const char *name, const char *help, double number) {
    add_heading(text, name, help);
    add_sample(text, name, NULL, NULL, number);
}

static void add_stages(GString *text, const char *name, const char *help, const double *ms) {
    static const char *const stages[] = {"compile", "link",   "trial", "load",
                                         "record",  "commit", "pause"};
    add_heading(text, name, help);
    for (size_t i = 0; i < G_N_ELEMENTS(stages); i++)
        add_sample(text, name, "stage", stages[i], ms[i] / 1e3);
}

static void add_problems(GString *text, const plugin_report *report) {
    add_heading(text, "problems", "What is wrong now.");
    for (int kind = PLUGIN_PROBLEM_FAILED; kind <= PLUGIN_PROBLEM_FAULT; kind++) {
        size_t count = 0;
        for (size_t i = 0; i < report->problem_count; i++)
            count += (int)report->problems[i]->kind == kind;
        add_sample(text, "problems", "kind", gp_problem_name((plugin_problem_kind)kind),
                   (double)count);
    }
}

char *gp_format_metrics(const plugin_report *report) {
    GString *text = g_string_new(NULL);
    add_single(text, "healthy", "1 if nothing is failed, missing or held back.",
               !report->problem_count);
    add_problems(text, report);
    add_single(text, "commits_total", "Commits, with the one that started the runtime.",
               (double)report->generation);
    add_single(text, "failed_changes_total", "Changes that failed.",
               (double)report->failed_changes);
    add_single(text, "last_error_timestamp_seconds", "When the latest one failed, or 0.",
               (double)report->last_error_time / 1e6);
    add_single(text, "generations_loaded", "Generations of code that the device holds.",
               (double)report->generations_loaded);
    add_single(text, "pending", "1 if a change waits for the program to commit it.",
               report->pending);
    add_stages(text, "stage_seconds_total", "Time in each stage, over all commits.",
               (const double[]){report->total_compile_ms, report->total_link_ms,
                                report->total_trial_ms, report->total_load_ms,
                                report->total_record_ms, report->total_commit_ms,
                                report->total_pause_ms});
    add_stages(text, "last_stage_seconds", "Time in each stage of the latest commit.",
               (const double[]){report->compile_ms, report->link_ms, report->trial_ms,
                                report->load_ms, report->record_ms, report->commit_ms,
                                report->pause_ms});
    add_heading(text, "plugin_version", "The version that is live, or 0.");
    for (size_t i = 0; i < report->plugin_count; i++)
        add_sample(text, "plugin_version", "plugin", report->plugins[i]->name,
                   report->plugins[i]->version);
    return g_string_free(text, FALSE);
}
