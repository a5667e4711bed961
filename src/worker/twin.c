#include "base/error.h"
#include "base/file.h"
#include "process/process.h"
#include "worker/jobs.h"
#include "worker/make_rule.h"
#include "worker/scratch.h"
#include "worker/tools.h"

#include <string.h>
#include <unistd.h>

static void put_headers(GVariantDict *reply) {
    g_autoptr(GPtrArray) words = gp_read_make_rule("twin.d");
    g_autoptr(GPtrArray) headers = gp_strings_new();
    if (!words)
        gp_strings_add(headers, "/"); // unknown, so it matches no input
    for (guint i = 0; words && i < words->len; i++) {
        if (g_path_is_absolute(words->pdata[i]))
            gp_strings_add(headers, "%s", (const char *)words->pdata[i]);
    }
    gp_put_texts(reply, "headers", gp_strings_vector(headers));
}

// Returns what the compiler printed, and stores its wait status.
static char *run_compiler(GVariant *job, const char *const *sources, int *status, GError **error) {
    g_autofree const char **given = gp_get_texts(job, "command");
    g_autoptr(GPtrArray) command = gp_strings_new();
    for (const char **word = given; *word; word++)
        gp_strings_add(command, "%s", *word);
    gp_strings_add(command, "-I" GP_EMBEDDED_DIRECTORY "/twin");
    gp_strings_add(command, "-I" GP_EMBEDDED_DIRECTORY);
    for (const char **directory = gp_tools.includes; *directory; directory++)
        gp_strings_add(command, "-idirafter%s", *directory);
    for (const char *const *word = PLUGIN_STRINGS("-MMD", "-MFtwin.d", "-otwin.so"); *word; word++)
        gp_strings_add(command, "%s", *word);
    // The sources have a directory of their own, where no quoted include can find one of our files.
    for (guint i = 0; sources[i]; i++) {
        gp_strings_add(command, "twin/twin%u.cpp", i);
        if (!gp_write_scratch(command->pdata[command->len - 1], sources[i], error))
            return NULL;
    }
    unlink("twin.d");
    g_autoptr(GError) failure = NULL;
    char *log = gp_run_compiler_program(job, command, status, &failure);
    if (!log)
        gp_fail(error, PLUGIN_ERROR_TOOLCHAIN, "cannot start the host compiler %s: %s", given[0],
                failure->message);
    return log;
}

// Whether the compiler failed for a reason that is not in the source: it died, it ran out of
// something, or it cannot build even an empty library.
static gboolean compiler_is_at_fault(GVariant *job, int status, const char *log) {
    if (gp_compiler_broke_down(status, log))
        return TRUE;
    g_autofree char *said = run_compiler(job, PLUGIN_STRINGS(""), &status, NULL);
    return !said || status != 0;
}

void gp_job_twin(GVariant *job, GVariantDict *reply, GError **error) {
    int status = 0;
    unlink("twin.so");
    g_autofree const char **sources = gp_get_texts(job, "sources");
    g_autofree char *log = run_compiler(job, sources, &status, error);
    if (!log)
        return;
    gp_put_text(reply, "log", log);
    g_autoptr(GBytes) library = status == 0 ? gp_read_file("twin.so", G_MAXSSIZE, NULL) : NULL;
    if (library) {
        gp_put_bytes(reply, "output", library);
        put_headers(reply);
    } else if (status == 0 || compiler_is_at_fault(job, status, log)) {
        g_autofree const char **command = gp_get_texts(job, "command");
        g_autofree char *ending = gp_describe_ending(status);
        gp_fail(error, PLUGIN_ERROR_TOOLCHAIN, "the host compiler %s %s and built nothing%s%.2000s",
                command[0], ending, *g_strstrip(log) ? ":\n" : "", log);
        gp_error_note(
            error, NULL,
            "the plugin is not at fault; repair the compiler, or set GPUPLUG_CXX to another");
    }
}
