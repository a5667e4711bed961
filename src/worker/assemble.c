// nvJitLink's -r looks as if it could do this, but it fixes the addresses of __constant__ and
// __shared__ variables as though the code were alone in its module.
#include "base/file.h"
#include "worker/jobs.h"

#include <string.h>

GBytes *gp_assemble(const char *ptx, const char **options, GString *log, char **report) {
    g_autoptr(GPtrArray) command = gp_strings_new();
    const char *const fixed[] = {GP_CUDA_ASSEMBLER, "-c", "-v", "-o", "code.cubin", "code.ptx"};
    for (size_t i = 0; i < G_N_ELEMENTS(fixed); i++)
        gp_strings_add(command, "%s", fixed[i]);
    for (; *options; options++)
        gp_strings_add(command, "%s", *options);
    if (strstr(ptx, "\t.loc"))
        gp_strings_add(command, "-lineinfo");

    g_autoptr(GError) error = NULL;
    GBytes *cubin = NULL;
    int status = 0;
    // Leaving descriptors open lets GLib use posix_spawn(), and not copy this large process.
    if (gp_write_scratch("code.ptx", ptx, &error) &&
        g_spawn_sync(NULL, (char **)gp_strings_vector(command), NULL,
                     G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL, NULL, NULL, report, &status, &error) &&
        status == 0)
        cubin = gp_read_file("code.cubin", G_MAXSSIZE, &error);
    if (!cubin)
        g_string_append(log, error ? error->message : *report);
    return cubin;
}

void gp_job_assemble(GVariant *job, GVariantDict *reply) {
    g_autofree const char **options = gp_get_texts(job, "assemble");
    g_autoptr(GString) log = g_string_new(NULL);
    g_autofree char *report = NULL;
    g_autoptr(GBytes) cubin = gp_assemble(gp_get_text(job, "source"), options, log, &report);
    gp_put_bytes(reply, "output", cubin);
    gp_put_text(reply, "log", log->str);
}
