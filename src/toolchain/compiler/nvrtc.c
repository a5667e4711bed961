#include "toolchain/compiler/jobs.h"

// Under nvcc these come from the host's compiler, and so from the same machine as ours.
#define SAME_MACRO(name) "-D" #name "=" G_STRINGIFY(name)
static const char *const platform_macros[] = {
    SAME_MACRO(__linux__),
    SAME_MACRO(__unix__),
#ifdef __aarch64__
    SAME_MACRO(__aarch64__),
#else
    SAME_MACRO(__x86_64__),
#endif
    SAME_MACRO(__CHAR_BIT__),
    SAME_MACRO(__BYTE_ORDER__),
    SAME_MACRO(__ORDER_LITTLE_ENDIAN__),
    SAME_MACRO(__ORDER_BIG_ENDIAN__),
    SAME_MACRO(__SIZEOF_INT__),
    SAME_MACRO(__SIZEOF_LONG__),
    SAME_MACRO(__SIZEOF_POINTER__),
    SAME_MACRO(__SIZEOF_SIZE_T__),
};

// They have nothing for device code. A file that nvcc refuses may include them all the same.
static const char host_headers[] =
    "cctype cerrno chrono condition_variable ctype.h deque errno.h exception filesystem fstream "
    "future iomanip ios iostream istream list map memory mutex ostream queue random regex set "
    "sstream stack stdexcept string string_view sys/time.h thread thrust/device_vector.h "
    "thrust/host_vector.h typeinfo unistd.h unordered_map unordered_set vector";

GVariant *gp_run_nvrtc(const gp_compile_job *job, GError **error) {
    const gp_run *run = job->run;
    const gp_source *source = run->source;
    const gp_compiler compiler = run->recipe->compiler;
    GPtrArray *options = job->options;
    gp_strings_add(options, "-device-int128");
    gp_strings_add(options, compiler == GP_NVRTC_MINIMAL || compiler == GP_NVRTC_BARE_MINIMAL
                                ? "-minimal"
                                : "-default-device");
    if (run->recipe->by_name)
        gp_strings_add(options, "-DGPUPLUG_RECORDS_BY_NAME");
    if (gp_is_bare(compiler))
        gp_strings_add(options, "-DGPUPLUG_LONG_LONG");
    for (size_t i = 0; !gp_is_bare(compiler) && i < G_N_ELEMENTS(platform_macros); i++)
        gp_strings_add(options, "%s", platform_macros[i]);
    for (guint i = 0; i < job->preprocessor->len; i++)
        gp_strings_add(options, "%s", (const char *)job->preprocessor->pdata[i]);

    // Quoted includes are looked up beside the path, so source in memory gets one that leads
    // nowhere.
    g_autofree char *path =
        source->path ? g_strdup(source->path) : g_strdup_printf("memory/%s.cu", source->name);
    g_autofree char *start =
        run->whole ? g_strconcat(job->headers, run->unit, NULL)
                   : g_strconcat(job->headers, run->recipe->prefix ? run->recipe->prefix : "",
                                 "#pragma nv_hdrstop\n", NULL);
    g_auto(GStrv) empty = compiler == GP_NVRTC_MINIMAL ? NULL : g_strsplit(host_headers, " ", 0);
    GVariantDict fields;
    g_variant_dict_init(&fields, job->fields);
    gp_put_text(&fields, "job", "nvrtc");
    gp_put_text(&fields, "path", path);
    gp_put_text(&fields, "prefix", run->whole ? NULL : start);
    gp_put_text(&fields, "source", run->whole ? start : run->unit);
    gp_put_texts(&fields, "empty_headers", (const char *const *)empty);
    gp_put_texts(&fields, "kernels", source->dispatcher ? source->options->kernels : NULL);
    gp_put_texts(&fields, "options", gp_strings_vector(options));
    gp_put_number(&fields, "size_limit", run->toolchain->limits.source_bytes);
    gp_put_number(&fields, "depth_limit", run->toolchain->limits.include_depth);
    return gp_pool_run(run->toolchain->pool, &fields, &run->toolchain->limits,
                       gp_source_label(source), error);
}
