#include "base/error.h"
#include "base/file.h"
#include "process/process.h"
#include "worker/jobs.h"
#include "worker/scratch.h"

#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static void limit_memory(void *bytes) {
    const struct rlimit limit = {*(const rlim_t *)bytes, *(const rlim_t *)bytes};
    setrlimit(RLIMIT_DATA, &limit);
}

// The compiler's list of what it read is a make rule, whose words split much as a shell's do.
static void put_headers(GVariantDict *reply) {
    g_autofree char *rule = gp_read_text("twin.d", G_MAXINT, NULL);
    g_auto(GStrv) words = NULL;
    g_autoptr(GPtrArray) headers = gp_strings_new();
    if (!rule || !g_shell_parse_argv(rule, NULL, &words, NULL))
        gp_strings_add(headers, "/"); // unknown, so it matches no input
    for (char **word = words; word && *word; word++) {
        if (g_path_is_absolute(*word))
            gp_strings_add(headers, "%s", *word);
    }
    gp_put_texts(reply, "headers", gp_strings_vector(headers));
}

// Returns what the compiler printed, and stores its wait status.
static char *run_compiler(GVariant *job, const char *source, int *status, GError **error) {
    g_autofree const char **given = gp_get_texts(job, "command");
    g_autoptr(GPtrArray) command = gp_strings_new();
    for (const char **word = given; *word; word++)
        gp_strings_add(command, "%s", *word);
    const char *const ours[] = {"-I" GP_EMBEDDED_DIRECTORY "/twin",
                                "-I" GP_EMBEDDED_DIRECTORY,
                                "-idirafter" GP_CUDA_INCLUDE,
                                "-idirafter" GP_CUDA_INCLUDE "/cccl",
                                "-MMD",
                                "-MFtwin.d",
                                "-otwin.so",
                                "twin/twin.cpp"};
    for (size_t i = 0; i < G_N_ELEMENTS(ours); i++)
        gp_strings_add(command, "%s", ours[i]);
    g_auto(GStrv) environment = g_environ_setenv(g_get_environ(), "LC_ALL", "C", TRUE);

    unlink("twin.d");
    rlim_t memory = gp_get_number(job, "memory_limit");
    // The source has a directory of its own, where no quoted include can find one of our files.
    if (!gp_write_scratch("twin/twin.cpp", source, error))
        return NULL;
    char *log = NULL;
    g_autoptr(GError) failure = NULL;
    if (!g_spawn_sync(NULL, (char **)gp_strings_vector(command), environment, G_SPAWN_DEFAULT,
                      limit_memory, &memory, NULL, &log, status, &failure))
        gp_fail(error, PLUGIN_ERROR_TOOLCHAIN, "cannot start the host compiler %s: %s", given[0],
                failure->message);
    return log;
}

// Whether the compiler failed for a reason that is not in the source: it died, it ran out of
// something, or it cannot build even an empty library.
static gboolean compiler_is_at_fault(GVariant *job, int status, const char *log) {
    // The lines that quote the source are indented.
    if (WIFSIGNALED(status) ||
        g_regex_match_simple("^(?!\\s).*(memory exhausted|out of memory|No space left on device|"
                             "Resource temporarily unavailable|signal terminated program|"
                             "terminated with signal|failed due to signal|internal compiler error)",
                             log, G_REGEX_RAW | G_REGEX_MULTILINE, 0))
        return TRUE;
    g_autofree char *said = run_compiler(job, "", &status, NULL);
    return !said || status != 0;
}

void gp_job_twin(GVariant *job, GVariantDict *reply, GError **error) {
    int status = 0;
    unlink("twin.so");
    g_autofree char *log = run_compiler(job, gp_get_text(job, "source"), &status, error);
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
