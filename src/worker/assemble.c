#include "worker/assemble.h"

#include "base/error.h"
#include "base/file.h"
#include "toolchain/nvidia_log.h"
#include "toolchain/ptx/isolate.h"
#include "toolchain/ptx/lines.h"
#include "toolchain/ptx/rewrite.h"
#include "toolchain/types/debug_ptx.h"
#include "worker/jobs.h"
#include "worker/tools.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#define REPORT_FILE "assembler.log"

// `registers` caps every function, unless it is 0.
static gp_assembler start(GVariant *job, unsigned registers) {
    g_autoptr(GPtrArray) command = gp_strings_new();
    const char *const fixed[] = {gp_get_text(gp_tools.toolkit, "ptxas"), "-v", "-o", "code.cubin",
                                 "/dev/stdin"};
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        gp_strings_add(command, "%s", fixed[i]);
    if (!gp_get_number(job, "whole"))
        gp_strings_add(command, "-c");
    g_autofree const char **options = gp_get_texts(job, "assemble");
    for (const char **option = options; *option; option++)
        gp_strings_add(command, "%s", *option);
    if (registers)
        gp_strings_add(command, "-maxrregcount=%u", registers);

    gp_assembler assembler = {.input = -1};
    const int report = open(REPORT_FILE, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    // Leaving descriptors open lets GLib use posix_spawn(), and not copy this large process.
    g_spawn_async_with_pipes_and_fds(NULL, gp_strings_vector(command), NULL,
                                     G_SPAWN_LEAVE_DESCRIPTORS_OPEN | G_SPAWN_DO_NOT_REAP_CHILD |
                                         G_SPAWN_CLOEXEC_PIPES,
                                     NULL, NULL, -1, -1, report, NULL, NULL, 0, &assembler.pid,
                                     &assembler.input, NULL, NULL, &assembler.error);
    if (report >= 0)
        close(report);
    return assembler;
}

gp_assembler gp_assembler_start(GVariant *job) {
    return start(job, 0);
}

static int await_exit(gp_assembler *assembler) {
    close(assembler->input);
    int status = 0;
    TEMP_FAILURE_RETRY(waitpid(assembler->pid, &status, 0));
    assembler->pid = 0;
    return status;
}

static GBytes *run_to_end(gp_assembler *assembler, const char *ptx, char **report, GError **error) {
    *report = NULL;
    if (!assembler->pid) {
        gp_fail(error, PLUGIN_ERROR_SYSTEM, "cannot start ptxas: %s", assembler->error->message);
        return NULL;
    }
    const gboolean fed = dprintf(assembler->input, "%s", ptx) >= 0;
    const int status = await_exit(assembler);
    if (WIFSIGNALED(status)) {
        gp_fail(error, PLUGIN_ERROR_TOOLCHAIN, "ptxas died (%s)", g_strsignal(WTERMSIG(status)));
        return NULL;
    }
    *report = gp_read_text(REPORT_FILE, G_MAXSSIZE, error);
    return *report && status == 0 && fed ? gp_read_file("code.cubin", G_MAXSSIZE, error) : NULL;
}

void gp_assembler_clear(gp_assembler *assembler) {
    if (assembler->pid) {
        kill(assembler->pid, SIGKILL);
        await_exit(assembler);
    }
    g_clear_error(&assembler->error);
}

// The check in front of a call takes registers, which can put a function over the launch bounds of
// a kernel that calls it. With a cap it spills instead.
static GBytes *run_within_bounds(gp_assembler *assembler, GVariant *job, const char *ptx,
                                 char **report, GError **error) {
    for (unsigned tried = G_MAXUINT;;) {
        GBytes *cubin = run_to_end(assembler, ptx, report, error);
        unsigned cap = 0;
        g_autofree char *callee = !cubin && *report ? gp_over_register_cap(*report, &cap) : NULL;
        if (!callee || cap >= tried)
            return cubin;
        tried = cap;
        g_free(*report);
        gp_assembler_clear(assembler);
        *assembler = start(job, cap);
    }
}

// NULL if the rewrite or the assembler refused, with the `reason`; or if ptxas could not run.
static GBytes *assemble_rewritten(gp_assembler *assembler, GVariant *job, const char *ptx,
                                  gp_rewrite how, GVariantDict *reply, char **reason,
                                  GError **error) {
    g_autoptr(GError) refusal = NULL;
    g_autoptr(GVariant) description = NULL;
    g_autofree const char **held = gp_get_texts(job, "held");
    const gp_rewrite_options options = {gp_get_text(job, "suffix"), how, held,
                                        gp_get_number(job, "constants_in_homes") != 0};
    g_autofree char *rewritten = gp_ptx_rewrite(ptx, &options, &description, &refusal);
    if (!rewritten) {
        *reason = g_strdup(refusal->message);
        return NULL;
    }
    g_autofree char *report = NULL;
    GBytes *cubin = run_within_bounds(assembler, job, rewritten, &report, error);
    if (cubin) {
        gp_put_text(reply, "report", report);
        g_variant_dict_insert_value(reply, "rewritten", description);
    } else if (report) {
        *reason = g_strdup("the assembler refused the rewritten PTX");
        gp_assembler_clear(assembler);
        *assembler = gp_assembler_start(job);
    }
    return cubin;
}

GBytes *gp_assembler_finish(gp_assembler *assembler, GVariant *job, const char *ptx,
                            GVariantDict *reply, GString *log, GError **error) {
    g_autofree char *reason = NULL;
    // The assembler refuses words that do not fit in constant memory, so the next form is tried.
    for (guint64 how = gp_get_number(job, "rewrite"); how < GP_REWRITE_NOTHING; how++) {
        g_clear_pointer(&reason, g_free);
        GBytes *cubin =
            assemble_rewritten(assembler, job, ptx, (gp_rewrite)how, reply, &reason, error);
        if (!reason)
            return cubin;
    }
    gp_put_text(reply, "plain", reason);
    g_autofree char *report = NULL;
    GBytes *cubin = run_to_end(assembler, ptx, &report, error);
    gp_put_text(reply, "report", report);
    g_autofree char *messages = !cubin && report ? gp_ptxas_messages(report, ptx) : NULL;
    if (messages)
        g_string_append(log, messages);
    return cubin;
}

// The compilers take the name of a source in memory for a path in the working directory.
static char *types_only(const char *ptx) {
    g_autofree char *directory = g_get_current_dir();
    g_autofree char *prefix = g_strconcat("\"", directory, "/", NULL);
    g_autoptr(GString) text = g_string_new(ptx);
    g_string_replace(text, prefix, "\"", 0);
    return gp_ptx_without_code(text->str);
}

GBytes *gp_assemble_source(gp_assembler *assembler, GVariant *job, const char *ptx,
                           GVariantDict *reply, GString *log, GError **error) {
    gp_digest shape = {""};
    g_autofree const char **share = gp_get_texts(job, "share");
    g_autofree const char **held = gp_get_texts(job, "held");
    const gp_isolation how = {gp_get_text(job, "suffix"), gp_get_number(job, "shared") != 0, share,
                              held, NULL};
    g_autofree char *lined = gp_ptx_keep_users_lines(ptx);
    g_autofree char *isolated =
        gp_get_number(job, "types") ? types_only(ptx) : gp_ptx_isolate(lined, &how, &shape);
    gp_put_text(reply, "shape", shape.text);
    gp_put_text(reply, "ptx", gp_get_number(job, "keep_ptx") ? lined : NULL);
    return gp_assembler_finish(assembler, job, isolated, reply, log, error);
}

void gp_job_assemble(GVariant *job, GVariantDict *reply, GError **error) {
    g_auto(gp_assembler) assembler = gp_assembler_start(job);
    g_autoptr(GString) log = g_string_new(NULL);
    g_autofree char *ptx = gp_ptx_keep_users_lines(gp_get_text(job, "source"));
    g_autofree const char **kernels = gp_get_texts(job, "kernels");
    g_autofree const char **held = gp_get_texts(job, "held");
    const gp_isolation how = {"", TRUE, NULL, held, kernels};
    g_autofree char *pruned = gp_get_number(job, "prune") ? gp_ptx_isolate(ptx, &how, NULL) : NULL;
    g_autoptr(GBytes) cubin =
        (gp_get_number(job, "isolate") ? gp_assemble_source : gp_assembler_finish)(
            &assembler, job, pruned ? pruned : ptx, reply, log, error);
    gp_put_bytes(reply, "output", cubin);
    gp_put_text(reply, "log", log->str);
}
