// The only program that links NVRTC and nvJitLink. They take over signals, initialise CUDA, leak,
// crash and cannot be cancelled, none of which may happen in the user's process.
#include "base/file.h"
#include "worker/embedded.h"
#include "worker/helper.h"
#include "worker/jobs.h"

#include <dlfcn.h>
#include <nvJitLink.h>
#include <nvrtc.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static void add_file_identity(GChecksum *checksum, const char *path) {
    struct stat status = {0};
    stat(path, &status);
    g_autofree char *identity =
        g_strdup_printf("%s %jd %jd", path, (intmax_t)status.st_size, (intmax_t)status.st_mtime);
    gp_checksum_add(checksum, identity);
}

static void add_library_identity(GChecksum *checksum, const char *function) {
    Dl_info library;
    if (dladdr(dlsym(RTLD_DEFAULT, function), &library))
        add_file_identity(checksum, library.dli_fname);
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
    add_file_identity(checksum, GP_CUDA_ASSEMBLER);
    add_file_identity(checksum, GP_CUDA_INCLUDE "/cuda.h");
    add_file_identity(checksum, GP_CUDA_INCLUDE "/cccl/cuda/std/version");

    GVariantDict greeting;
    g_variant_dict_init(&greeting, NULL);
    gp_put_number(&greeting, "version", (guint64)major * 1000 + (guint64)minor * 10);
    g_autofree char *architectures = list_architectures();
    gp_put_text(&greeting, "architectures", architectures);
    gp_put_text(&greeting, "include", GP_CUDA_INCLUDE);
    gp_put_text(&greeting, "identity", g_checksum_get_string(checksum));
    return gp_message_end(&greeting);
}

gboolean gp_write_scratch(const char *path, const char *text, GError **error) {
    g_autofree char *parent = g_path_get_dirname(path);
    g_mkdir_with_parents(parent, 0700);
    unlink(path); // some versions of GLib do not truncate a file that they write over
    return g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_NONE, 0600, error);
}

static gboolean unpack_embedded(GError **error) {

    // A cleaner of temporary files may have removed them from under a worker that ran for days.
    for (const gp_embedded_file *file = gp_embedded_files; file->path; file++) {
        g_autofree char *path = g_build_filename(GP_EMBEDDED_DIRECTORY, file->path, NULL);
        if (access(path, R_OK) != 0 && !gp_write_scratch(path, file->text, error))
            return FALSE;
    }

    return TRUE;
}

int main(int argc, char **argv) {
    gp_helper_settle_in(argc, argv);
    if (access(GP_CUDA_INCLUDE "/cuda.h", R_OK) != 0 || access(GP_CUDA_ASSEMBLER, X_OK) != 0) {
        g_printerr("%s or the headers in %s are missing\n", GP_CUDA_ASSEMBLER, GP_CUDA_INCLUDE);
        return 1;
    }
    (void)signal(SIGPIPE, SIG_IGN); // an assembler that has refused its options reads no input
    g_autoptr(GVariant) greeting = greet();
    gp_wire_send(GP_WIRE_FD, greeting);
    for (;;) {
        g_autoptr(GVariant) job = gp_wire_receive(GP_WIRE_FD);
        while (!job)
            pause(); // the watchdog cleans up and ends the process
        const char *kind = gp_get_text(job, "job");
        g_auto(GVariantDict) reply = G_VARIANT_DICT_INIT(NULL);
        g_autoptr(GError) error = NULL;
        if (g_str_equal(kind, "link")) {
            gp_job_link(job, &reply);
        } else if (g_str_equal(kind, "assemble")) {
            gp_job_assemble(job, &reply);
        } else if (!unpack_embedded(&error)) {
            g_printerr("%s\n", error->message);
            return 1;
        } else if (g_str_equal(kind, "compile")) {
            gp_job_compile(job, &reply);
        } else if (g_str_equal(kind, "twin")) {
            gp_job_twin(job, &reply);
        }
        g_autoptr(GVariant) answer = gp_message_end(&reply);
        gp_wire_send(GP_WIRE_FD, answer);
    }
}
