// The only program that loads NVRTC and nvJitLink. They take over signals, initialise CUDA, leak,
// crash and cannot be cancelled, none of which may happen in the user's process.
#include "base/digest.h"
#include "base/error.h"
#include "process/helper.h"
#include "toolchain/toolkit.h"
#include "worker/embedded.h"
#include "worker/jobs.h"
#include "worker/scratch.h"
#include "worker/tools.h"

#include <dlfcn.h>
#include <malloc.h>
#include <signal.h>

enum { LARGE_JOB_BYTES = 8 << 20 };

static char *list_architectures(void) {
    int count = 0;
    gp_tools.nvrtcGetNumSupportedArchs(&count);
    g_autofree int *numbers = g_new0(int, (size_t)count);
    gp_tools.nvrtcGetSupportedArchs(numbers);
    GString *list = g_string_new(NULL);
    for (int i = 0; i < count; i++) {
        if (numbers[i] >= GP_OLDEST_ARCHITECTURE)
            g_string_append_printf(list, "%ssm_%d", list->len ? ", " : "", numbers[i]);
    }
    return g_string_free(list, FALSE);
}

// All that a compile's result depends on, beside its job.
static gp_digest identify(void) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    gp_checksum_add(checksum, gp_embedded_digest);
    for (const char *const *key = PLUGIN_STRINGS("nvrtc", "nvjitlink", "ptxas", "nvcc"); *key;
         key++) {
        const char *path = gp_get_text(gp_tools.toolkit, *key);
        gp_checksum_add_tool(checksum, path ? path : "");
    }
    for (const char **directory = gp_tools.includes; *directory; directory++)
        gp_checksum_add_tool(checksum, *directory);
    return gp_checksum_finish(checksum);
}

static GVariant *greet(void) {
    GVariantDict greeting;
    g_variant_dict_init(&greeting, NULL);
    g_autofree char *architectures = list_architectures();
    gp_put_text(&greeting, "architectures", architectures);
    gp_put_text(&greeting, "identity", identify().text);
    return gp_message_end(&greeting);
}

static void run_job(GVariant *job, GVariantDict *reply, GError **error) {
    const char *kind = gp_get_text(job, "job");
    if (g_str_equal(kind, "link")) {
        gp_job_link(job, reply);
    } else if (g_str_equal(kind, "assemble")) {
        gp_job_assemble(job, reply, error);
    } else if (gp_unpack_embedded(error)) {
        if (g_str_equal(kind, "twin"))
            gp_job_twin(job, reply, error);
        else
            (g_str_equal(kind, "nvcc") ? gp_job_nvcc : gp_job_nvrtc)(job, reply, error);
        gp_put_number(reply, "lost_files", !gp_embedded_intact());
    }
}

// Returns the job's size.
static size_t answer_next_job(void) {
    g_autoptr(GVariant) job = gp_helper_receive();
    g_auto(GVariantDict) reply = G_VARIANT_DICT_INIT(NULL);
    g_autoptr(GError) error = NULL;
    run_job(job, &reply, &error);
    if (error) {
        gp_put_failure(&reply, "trouble", error);
        // The only files that a job can miss are those that it has just made.
        if (gp_error_status(error) == PLUGIN_ERROR_NOT_FOUND ||
            g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_NOENT))
            gp_put_number(&reply, "lost_files", TRUE);
    }
    g_autoptr(GVariant) answer = gp_message_end(&reply);
    gp_helper_reply(answer);
    return g_variant_get_size(job);
}

int main(int argc, char **argv) {
    gp_helper_init(argc, argv);
    g_autoptr(GVariant) toolkit = gp_helper_receive();
    if (!gp_tools_open(toolkit)) {
        g_printerr("%s\n", dlerror());
        return 1;
    }
    (void)signal(SIGPIPE, SIG_IGN); // an assembler that has refused its options reads no input
    g_autoptr(GVariant) greeting = greet();
    gp_helper_reply(greeting);
    for (;;) {
        // A link of thousands of plugins would leave tens of megabytes in a process that is mostly
        // idle. A smaller one keeps its memory, which the next link would have to fault in again.
        if (answer_next_job() > LARGE_JOB_BYTES)
            malloc_trim(0);
    }
}
