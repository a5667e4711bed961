// nvcc runs its tools through a shell. So it gets no path or text of the user's: the source is in a
// file of ours, and the preprocessor reads its options from another.
#include "base/error.h"
#include "base/file.h"
#include "process/process.h"
#include "toolchain/names.h"
#include "toolchain/nvidia_log.h"
#include "worker/assemble.h"
#include "worker/jobs.h"
#include "worker/make_rule.h"
#include "worker/scratch.h"
#include "worker/tools.h"

#include <string.h>
#include <unistd.h>

// The source has a directory of its own, where no quoted include can find one of our files.
#define SOURCE_FILE "nvcc/unit.cu"
#define OPTIONS_FILE "nvcc.options"
#define RULE_FILE "nvcc.d"
#define OUTPUT_FILE "nvcc.output"

static void append_quoted(GString *file, const char *word) {
    g_string_append_c(file, '"');
    for (; *word; word++)
        g_string_append_printf(file, strchr("\"'\\", *word) ? "\\%c" : "%c", *word);
    g_string_append(file, "\"\n");
}

static gboolean write_host_options(GVariant *job, GError **error) {
    g_autoptr(GString) file = g_string_new("-H -MD -MF " RULE_FILE "\n");
    g_autofree const char **given = gp_get_texts(job, "host_options");
    for (const char **option = given; *option; option++)
        append_quoted(file, *option);
    g_string_append(file, "-I" GP_EMBEDDED_DIRECTORY "\n");
    // Some layouts of the toolkit leave it to the caller to name these.
    for (const char **directory = gp_tools.includes; *directory; directory++) {
        g_string_append(file, "-isystem ");
        append_quoted(file, *directory);
    }
    return gp_write_scratch(OPTIONS_FILE, file->str, error);
}

// Returns what nvcc printed, and stores its wait status. `plain` leaves out the job's options.
static char *run_nvcc(GVariant *job, const char *source, gboolean plain, int *status,
                      GError **error) {
    g_autoptr(GPtrArray) command = gp_strings_new();
    gp_strings_add(command, "%s", gp_get_text(gp_tools.toolkit, "nvcc"));
    gp_strings_add(command, plain                              ? "-ptx"
                            : gp_get_number(job, "preprocess") ? "-E"
                            : gp_get_number(job, "lto")        ? "-ltoir"
                                                               : "-ptx");
    g_autofree const char **given = gp_get_texts(job, "options");
    for (const char **option = given; !plain && *option; option++)
        gp_strings_add(command, "%s", *option);
    if (!plain)
        gp_strings_add(command, gp_get_number(job, "preprocessed") ? "-Xcompiler=-fpreprocessed"
                                                                   : "-Xcompiler=@" OPTIONS_FILE);
    // Its own run of ptxas would only check the PTX, and stumble on a quotation mark in a path.
    gp_strings_add(command, "-Xptxas=--version");
    gp_strings_add(command, "-o=" OUTPUT_FILE);
    gp_strings_add(command, SOURCE_FILE);
    unlink(OUTPUT_FILE);
    unlink(RULE_FILE);
    return gp_write_scratch(SOURCE_FILE, source, error) && write_host_options(job, error)
               ? gp_run_compiler_program(job, command, status, error)
               : NULL;
}

// -H leaves out the pre-included headers and all that they include, but the make rule has them.
static void put_headers(GVariantDict *reply) {
    g_autoptr(GPtrArray) words = gp_read_make_rule(RULE_FILE);
    g_autoptr(GPtrArray) headers = gp_strings_new();
    for (guint i = 0; words && i < words->len; i++) {
        if (g_file_test(words->pdata[i], G_FILE_TEST_EXISTS))
            gp_strings_add(headers, "%s", (const char *)words->pdata[i]);
    }
    gp_put_texts(reply, "headers", gp_strings_vector(headers));
}

// Deletes the variables that only served to instantiate kernels, and gives the kernels' symbols.
static char *take_kernels(const char *ptx, GVariantDict *reply) {
    g_autoptr(GRegex) variable =
        g_regex_new("^.* " GP_KERNEL_VARIABLE "(\\d+) = (?:generic\\()?([\\w$]+)\\)?;$",
                    G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
    g_autoptr(GPtrArray) lowered = gp_strings_new();
    g_autoptr(GMatchInfo) match = NULL;
    for (g_regex_match(variable, ptx, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL))
        g_ptr_array_add(lowered, g_match_info_fetch(match, 2));
    gp_put_texts(reply, "lowered", gp_strings_vector(lowered));
    return g_regex_replace_literal(variable, ptx, -1, 0, "", 0, NULL);
}

static void explain_failure(GVariant *job, int status, const char *log, GVariantDict *reply,
                            GError **error) {
    if (gp_compiler_broke_down(status, log)) {
        g_autofree char *ending = gp_describe_ending(status);
        gp_fail(error, PLUGIN_ERROR_TOOLCHAIN, "nvcc %s and built nothing:\n%.2000s", ending, log);
    } else if (!strstr(log, "): error") && !strstr(log, "): catastrophic error")) {
        g_autofree char *said = run_nvcc(job, "", TRUE, &status, NULL);
        if (!said || status != 0)
            gp_put_text(reply, "unusable", said ? g_strdelimit(g_strstrip(said), "\n", ' ') : log);
    }
}

void gp_job_nvcc(GVariant *job, GVariantDict *reply, GError **error) {
    if (!gp_get_text(gp_tools.toolkit, "nvcc")) {
        gp_put_text(reply, "unusable", "the toolkit does not have it");
        return;
    }
    int status = 0;
    g_autofree char *said = run_nvcc(job, gp_get_text(job, "source"), FALSE, &status, error);
    if (!said)
        return;
    g_autoptr(GPtrArray) includes = gp_strings_new();
    g_autofree char *messages = gp_nvcc_messages(said, includes);
    g_autoptr(GString) log = g_string_new(messages);
    gp_put_texts(reply, "includes", gp_strings_vector(includes));
    put_headers(reply);
    g_autoptr(GBytes) made = status == 0 ? gp_read_file(OUTPUT_FILE, G_MAXSSIZE, error) : NULL;
    if (status != 0) {
        explain_failure(job, status, messages, reply, error);
    } else if (gp_get_number(job, "preprocess") || gp_get_number(job, "lto")) {
        gp_put_bytes(reply, "output", made);
    } else if (made) {
        g_auto(gp_assembler) assembler = gp_assembler_start(job);
        g_autofree char *ptx = take_kernels(g_bytes_get_data(made, NULL), reply);
        g_autoptr(GBytes) cubin = gp_assemble_source(&assembler, job, ptx, reply, log, error);
        gp_put_bytes(reply, "output", cubin);
    }
    gp_put_text(reply, "log", log->str);
}
