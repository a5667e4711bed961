#include "toolchain/nvrtc.h"

#include "toolchain/names.h"

#include <string.h>

static void put_compile_options(GVariantDict *job, const gp_toolchain *toolchain,
                                const gp_nvrtc_run *run) {
    g_autoptr(GPtrArray) options = gp_strings_new();
    gp_strings_add(options, "-arch=compute_%s", toolchain->architecture + strlen("sm_"));
    gp_strings_add(options, "-rdc=true");
    // Line information for the library's own kernels would triple what every link and load has to
    // read.
    if (!run->source->ours)
        gp_strings_add(options, "-lineinfo");
    gp_strings_add(options, "-device-int128");
    gp_strings_add(options, run->lenient ? "-default-device" : "-minimal");
    if (run->lto)
        gp_strings_add(options, "-dlto");
    if (run->wrapper)
        gp_strings_add(options, "-DGPUPLUG_WRAPPER=%s", run->wrapper);
    if (run->source->options->fast_math)
        gp_strings_add(options, "-use_fast_math");
    gp_source_add_arguments(run->source, options);
    gp_put_texts(job, "options", gp_strings_vector(options));
}

static void put_assemble_options(GVariantDict *job, const gp_toolchain *toolchain,
                                 const gp_source *source) {
    g_autoptr(GPtrArray) options = gp_strings_new();
    gp_strings_add(options, "-arch=%s", toolchain->architecture);
    if (!source->ours)
        gp_strings_add(options, "-lineinfo");
    const unsigned cap = source->options->max_registers;
    if (cap || !source->dispatcher)
        gp_strings_add(options, "-maxrregcount=%u", cap ? cap : GP_PLUGIN_REGISTERS);
    // The assembler's own constants would use up the bank that all plugins share.
    if (!source->dispatcher)
        gp_strings_add(options, "--disable-optimizer-constants");
    gp_put_texts(job, "assemble", gp_strings_vector(options));
}

GVariant *gp_nvrtc(const gp_toolchain *toolchain, const gp_nvrtc_run *run, GError **error) {
    const gp_source *source = run->source;
    // Quoted includes are looked up beside the path, so source in memory gets one that leads
    // nowhere.
    g_autofree char *path =
        source->path ? g_strdup(source->path) : g_strdup_printf("memory/%s.cu", source->name);
    g_autofree char *suffix =
        run->wrapper ? g_strdup("")
                     : g_strdup_printf(GP_SUFFIX_START "%.*s", GP_TAG_LENGTH, run->tag);
    GVariantDict job;
    g_variant_dict_init(&job, NULL);
    gp_put_text(&job, "job", "compile");
    gp_put_text(&job, "source", run->unit);
    gp_put_text(&job, "prefix", run->prefix);
    gp_put_text(&job, "path", path);
    gp_put_text(&job, "suffix", suffix);
    gp_put_texts(&job, "blanks", run->blanks);
    gp_put_texts(&job, "kernels", source->dispatcher ? source->options->kernels : NULL);
    gp_put_number(&job, "shared", source->dispatcher != FALSE);
    gp_put_number(&job, "constants_in_homes", source->constants_in_homes != FALSE);
    gp_put_texts(&job, "held", (const char *const *)source->held_functions);
    gp_put_texts(&job, "share", source->dispatcher ? NULL : source->options->share);
    gp_put_number(&job, "rewrite",
                  run->wrapper ? GP_REWRITE_NOTHING : gp_toolchain_rewrite(toolchain, source));
    gp_put_number(&job, "lto", run->lto != FALSE);
    gp_put_number(&job, "size_limit", toolchain->limits.source_bytes);
    gp_put_number(&job, "depth_limit", toolchain->limits.include_depth);
    put_compile_options(&job, toolchain, run);
    put_assemble_options(&job, toolchain, source);
    return gp_pool_run(toolchain->pool, &job, &toolchain->limits, gp_source_label(source), error);
}
