// The only program that links NVRTC and nvJitLink. They take over signals, initialise CUDA, leak,
// crash and cannot be cancelled, none of which may happen in the user's process.
#include "base/digest.h"
#include "base/error.h"
#include "process/helper.h"
#include "worker/embedded.h"
#include "worker/jobs.h"
#include "worker/scratch.h"

#include <dlfcn.h>
#include <nvJitLink.h>
#include <nvrtc.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static void add_library_identity(GChecksum *checksum, const char *function) {
    Dl_info library;
    if (dladdr(dlsym(RTLD_DEFAULT, function), &library))
        gp_checksum_add_tool(checksum, library.dli_fname);
}

static char *list_architectures(void) {
    int count = 0;
    nvrtcGetNumSupportedArchs(&count);
    g_autofree int *numbers = g_new0(int, (size_t)count);
    nvrtcGetSupportedArchs(numbers);
    GString *list = g_string_new(NULL);
    for (int i = 0; i < count; i++)
        g_string_append_printf(list, "%ssm_%d", i ? ", " : "", numbers[i]);
    return g_string_free(list, FALSE);
}

static GVariant *greet(void) {
    int major = 0;
    int minor = 0;
    nvrtcVersion(&major, &minor);
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    gp_checksum_add(checksum, gp_embedded_digest);
    add_library_identity(checksum, "nvrtcVersion");
    add_library_identity(checksum, "nvJitLinkVersion");
    gp_checksum_add_tool(checksum, GP_CUDA_ASSEMBLER);
    gp_checksum_add_tool(checksum, GP_CUDA_INCLUDE "/cuda.h");
    gp_checksum_add_tool(checksum, GP_CUDA_INCLUDE "/cccl/cuda/std/version");

    GVariantDict greeting;
    g_variant_dict_init(&greeting, NULL);
    gp_put_number(&greeting, "version", (guint64)major * 1000 + (guint64)minor * 10);
    g_autofree char *architectures = list_architectures();
    gp_put_text(&greeting, "architectures", architectures);
    gp_put_text(&greeting, "include", GP_CUDA_INCLUDE);
    gp_put_text(&greeting, "identity", g_checksum_get_string(checksum));
    return gp_message_end(&greeting);
}

static void run_job(GVariant *job, GVariantDict *reply, GError **error) {
    const char *kind = gp_get_text(job, "job");
    if (g_str_equal(kind, "link")) {
        gp_job_link(job, reply);
    } else if (g_str_equal(kind, "assemble")) {
        gp_job_assemble(job, reply, error);
    } else if (gp_unpack_embedded(error)) {
        (g_str_equal(kind, "twin") ? gp_job_twin : gp_job_compile)(job, reply, error);
        gp_put_number(reply, "lost_files", !gp_embedded_intact());
    }
}

int main(int argc, char **argv) {
    gp_helper_init(argc, argv);
    if (access(GP_CUDA_INCLUDE "/cuda.h", R_OK) != 0 || access(GP_CUDA_ASSEMBLER, X_OK) != 0) {
        g_printerr("%s or the headers in %s are missing\n", GP_CUDA_ASSEMBLER, GP_CUDA_INCLUDE);
        return 1;
    }
    (void)signal(SIGPIPE, SIG_IGN); // an assembler that has refused its options reads no input
    g_autoptr(GVariant) greeting = greet();
    gp_helper_reply(greeting);
    for (;;) {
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
    }
}
