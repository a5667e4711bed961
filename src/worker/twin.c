#include "base/file.h"
#include "worker/jobs.h"
#include "worker/scratch.h"

#include <string.h>
#include <sys/resource.h>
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

void gp_job_twin(GVariant *job, GVariantDict *reply) {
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
    g_autofree char *log = NULL;
    g_autoptr(GError) error = NULL;
    int status = 0;
    // The source has a directory of its own, where no quoted include can find one of our files.
    if (gp_write_scratch("twin/twin.cpp", gp_get_text(job, "source"), &error) &&
        g_spawn_sync(NULL, (char **)gp_strings_vector(command), environment, G_SPAWN_DEFAULT,
                     limit_memory, &memory, NULL, &log, &status, &error) &&
        status == 0) {
        g_autoptr(GBytes) library = gp_read_file("twin.so", G_MAXSSIZE, &error);
        gp_put_bytes(reply, "output", library);
        put_headers(reply);
    }
    gp_put_text(reply, "log", error ? error->message : log);
}
