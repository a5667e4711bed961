#include "base/error.h"
#include "process/helper.h"
#include "worker/assemble.h"
#include "worker/headers.h"
#include "worker/jobs.h"
#include "worker/precompiled.h"
#include "worker/scratch.h"
#include "worker/tools.h"

#include <string.h>

#define GP_BODY_SUFFIX ".gpuplug"

typedef nvrtcResult (*size_getter)(nvrtcProgram, size_t *);
typedef nvrtcResult (*data_getter)(nvrtcProgram, char *);

static GBytes *fetch(nvrtcProgram program, size_getter get_size, data_getter get_data) {
    size_t size = 0;
    get_size(program, &size);
    char *data = g_malloc0(size + 1);
    get_data(program, data);
    return g_bytes_new_take(data, size);
}

static gp_precompiled *choose_precompiled(GVariant *job, const GPtrArray *options) {
    const char *prefix = gp_get_text(job, "prefix");
    if (!prefix)
        return NULL;
    g_autofree char *directory = g_path_get_dirname(gp_get_text(job, "path"));
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    gp_checksum_add(checksum, prefix);
    gp_checksum_add(checksum, directory);
    g_autofree const char **empty_headers = gp_get_texts(job, "empty_headers");
    gp_checksum_add(checksum, *empty_headers ? "empty" : "");
    for (guint i = 0; i < options->len; i++)
        gp_checksum_add(checksum, options->pdata[i]);
    return gp_precompiled_for(gp_checksum_finish(checksum), gp_get_number(job, "size_limit"));
}

static GPtrArray *gather_options(GVariant *job) {
    GPtrArray *options = gp_strings_new();
    g_autofree const char **given = gp_get_texts(job, "options");
    for (const char **option = given; *option; option++)
        gp_strings_add(options, "%s", *option);
    gp_strings_add(options, "-I" GP_EMBEDDED_DIRECTORY "/std");
    gp_strings_add(options, "-I" GP_EMBEDDED_DIRECTORY);
    for (const char **directory = gp_tools.includes; *directory; directory++)
        gp_strings_add(options, "-I%s", *directory);
    gp_strings_add(options, "-no-cache"); // which also keeps NVRTC from initialising CUDA
    return options;
}

// A compile that uses a precompiled header depends on that header's inputs without reading them.
static void share_inputs(nvrtcProgram program, gp_precompiled *precompiled, gp_headers *headers) {
    if (gp_tools.nvrtcGetPCHCreateStatus(program) == NVRTC_SUCCESS) {
        g_clear_pointer(&precompiled->inputs, g_array_unref);
        precompiled->inputs = gp_inputs_new();
        gp_inputs_append(precompiled->inputs, headers->inputs);
        g_array_set_size(precompiled->inputs, MIN(headers->prefix_inputs, headers->inputs->len));
    } else {
        gp_inputs_append(headers->inputs, precompiled->inputs);
    }
}

static gboolean run_nvrtc(nvrtcProgram program, GVariant *job, GVariantDict *reply, GString *log) {
    g_autoptr(GPtrArray) options = gather_options(job);
    gp_precompiled *precompiled = choose_precompiled(job, options);
    const gboolean reads_ours = !precompiled || !precompiled->inputs;
    if (precompiled) {
        gp_strings_add(options, "-pch");
        gp_strings_add(options, "-pch-dir=%s", precompiled->key.text);
        gp_strings_add(options, "-pch-messages=false");
    }
    gp_headers headers;
    gp_headers_begin(&headers, gp_get_number(job, "size_limit"), gp_get_number(job, "depth_limit"));
    const nvrtcResult result =
        gp_tools.nvrtcCompileProgram(program, (int)options->len, gp_strings_vector(options));
    gp_headers_stop();
    if (precompiled)
        share_inputs(program, precompiled, &headers);
    gp_put_inputs(reply, headers.inputs);

    g_autoptr(GBytes) said =
        fetch(program, gp_tools.nvrtcGetProgramLogSize, gp_tools.nvrtcGetProgramLog);
    g_autofree char *printed = gp_helper_take_output();
    g_string_append_printf(log, "%s%s\n", (const char *)g_bytes_get_data(said, NULL), printed);
    g_string_replace(log, headers.home, "", 0);
    if (result == NVRTC_SUCCESS && reads_ours && !headers.saw_ours)
        gp_fail(&headers.error, PLUGIN_ERROR_TOOLCHAIN,
                "this NVRTC reads headers in a way that gpuplug cannot follow; update gpuplug");
    if (result == NVRTC_ERROR_INVALID_OPTION && !headers.error)
        gp_fail(&headers.error, PLUGIN_ERROR_ARGUMENT, "%s", g_strstrip(log->str));
    gp_put_failure(reply, "refusal", headers.error);
    const gboolean compiled = result == NVRTC_SUCCESS && !headers.error;
    gp_headers_end(&headers);
    return compiled;
}

// The source is the first header. The rest are empty.
static nvrtcProgram create_program(GVariant *job) {
    // A #line directive in the main file would rule out a precompiled header, so the source follows
    // the prefix as a header. It is named after the user's file, beside which its includes are.
    const char *path = gp_get_text(job, "path");
    const char *prefix = gp_get_text(job, "prefix");
    g_autofree char *body = g_strconcat(path, GP_BODY_SUFFIX, NULL);
    g_autofree char *main_file =
        g_strdup_printf(strchr(body, '"') ? "%s#include <%s>\n" : "%s#include \"%s\"\n",
                        prefix ? prefix : "", body);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    g_autoptr(GPtrArray) texts = g_ptr_array_new();
    g_ptr_array_add(names, body);
    g_ptr_array_add(texts, (char *)gp_get_text(job, "source"));
    g_autofree const char **empty = gp_get_texts(job, "empty_headers");
    for (const char **name = empty; *name; name++) {
        g_ptr_array_add(names, (char *)*name);
        g_ptr_array_add(texts, (char *)"");
    }
    nvrtcProgram program = NULL;
    gp_tools.nvrtcCreateProgram(&program, main_file, path, (int)names->len,
                                (const char **)texts->pdata, (const char **)names->pdata);
    return program;
}

static GBytes *assemble(nvrtcProgram program, gp_assembler *assembler, GVariant *job,
                        GVariantDict *reply, GString *log, GError **error) {
    g_autoptr(GBytes) ptx = fetch(program, gp_tools.nvrtcGetPTXSize, gp_tools.nvrtcGetPTX);
    return gp_assemble_source(assembler, job, g_bytes_get_data(ptx, NULL), reply, log, error);
}

void gp_job_nvrtc(GVariant *job, GVariantDict *reply, GError **error) {
    nvrtcProgram program = create_program(job);
    g_autofree const char **kernels = gp_get_texts(job, "kernels");
    for (const char **kernel = kernels; *kernel; kernel++)
        gp_tools.nvrtcAddNameExpression(program, *kernel);

    const gboolean lto = gp_get_number(job, "lto") != 0;
    g_auto(gp_assembler) assembler = lto ? (gp_assembler){0} : gp_assembler_start(job);
    g_autoptr(GString) log = g_string_new(NULL);
    if (run_nvrtc(program, job, reply, log)) {
        for (const char **kernel = kernels; *kernel; kernel++)
            gp_tools.nvrtcGetLoweredName(program, *kernel, kernel);
        gp_put_texts(reply, "lowered", kernels);
        g_autoptr(GBytes) output =
            lto ? fetch(program, gp_tools.nvrtcGetLTOIRSize, gp_tools.nvrtcGetLTOIR)
                : assemble(program, &assembler, job, reply, log, error);
        gp_put_bytes(reply, "output", output);
    }
    gp_put_text(reply, "log", log->str);
    gp_tools.nvrtcDestroyProgram(&program);
}
