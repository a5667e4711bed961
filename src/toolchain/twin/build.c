#include "toolchain/twin/build.h"

#include "base/error.h"
#include "toolchain/compiler/flags.h"
#include "toolchain/diagnostics.h"
#include "toolchain/parts.h"
#include "toolchain/source/generate.h"
#include "toolchain/source/includes.h"

#include <string.h>

typedef struct twin_build {
    const gp_toolchain *toolchain;
    const gp_source *source;
    const gp_object *object;
    const char *compiler;
    gboolean long_long; // int64_t is that, as for bare NVRTC
} twin_build;

char *gp_host_compiler(GError **error) {
    const char *chosen = g_getenv("GPUPLUG_CXX");
    const char *name = chosen && *chosen ? chosen : "c++";
    g_autofree char *path = g_find_program_in_path(name);
    if (!path)
        gp_fail(error, PLUGIN_ERROR_TOOLCHAIN,
                "running plugins on the CPU needs a C++ compiler, and there is no '%s'; install "
                "g++, or set GPUPLUG_CXX",
                name);
    return path ? gp_absolute_path(path, NULL) : NULL;
}

// The headers of -include may use the prelude, so they follow it in the unit, and are left out of
// the command.
static void write_preincludes(GString *unit, const gp_source *source) {
    g_auto(gp_flags) given = {0};
    gp_flags_of(source, &given, NULL);
    for (const char *const *each = gp_strings_vector(given.preprocessor); *each; each++) {
        if (g_str_equal(*each, "-include")) {
            gp_generate_include(unit, *++each);
            g_string_append_c(unit, '\n');
        }
    }
}

static void add_unit(const gp_toolchain *toolchain, GPtrArray *units, const gp_source *source,
                     const gp_object *object) {
    g_autofree char *headers = gp_shield_headers(
        toolchain, source, "#include <twin/prelude.h>\n#include <gpuplug/device.cuh>\n", FALSE);
    GString *unit = g_string_new(headers);
    write_preincludes(unit, source);
    if (!units->len)
        g_string_append(unit, "gpuplug_twin_state gpuplug_twin_module;\n");
    gp_regenerate_body(unit, source, object, FALSE);
    // Only a variable whose type could be declared is known to have a name that reaches it.
    unsigned count = 0;
    GP_EACH(const gp_variable, variable, object->variables) {
        if (variable->nameable && variable->shape.element)
            g_string_append_printf(unit, "GPUPLUG_TWIN_STORAGE(%u, %s);\n", count++,
                                   variable->name);
    }
    g_ptr_array_add(units, g_string_free(unit, FALSE));
}

static GPtrArray *write_units(const twin_build *b, GError **error) {
    g_autoptr(GPtrArray) units = gp_strings_new();
    if (!gp_has_parts(b->source)) {
        add_unit(b->toolchain, units, b->source, b->object);
        return g_steal_pointer(&units);
    }
    g_autoptr(GArray) inputs = gp_inputs_new();
    g_autoptr(GArray) files = gp_compile_files(b->toolchain, b->source, inputs, error);
    if (!files)
        return NULL;
    GP_EACH(const gp_plugin_file, file, files) {
        if (!file->object) {
            gp_fail_at(error, PLUGIN_ERROR_UNSUPPORTED, GP_IN_FILE(gp_source_label(b->source)),
                       "this plugin runs only on a GPU, since %s is compiled code",
                       file->source->path);
            return NULL;
        }
        add_unit(b->toolchain, units, file->source, file->object);
    }
    return g_steal_pointer(&units);
}

static void look_beside(GPtrArray *command, const char *path) {
    g_autofree char *directory = g_path_get_dirname(path);
    gp_strings_add(command, "-iquote%s", directory);
}

// The GPU's code then takes that branch. Libraries that see the macro go on to use CUDA, so it is
// not defined for every source.
static gboolean mentions_nvcc(const twin_build *b, const gp_flags *given) {
    g_autoptr(gp_includes) includes =
        gp_flags_read_includes(given, b->source, b->toolchain->limits.source_bytes);
    gboolean any = FALSE;
    for (guint i = 0; i < includes->texts->len; i++)
        any |= strstr(((const gp_text *)includes->texts->pdata[i])->text, "__NVCC__") != NULL;
    return any && gp_is_nvcc(b->object->compiler);
}

static void put_command(GVariantDict *job, const twin_build *b) {
    static const char *const flags[] = {
        "-O2",
        "-g1",
        "-fPIC",
        "-shared",
        "-fvisibility=hidden",
        "-ffunction-sections",
        "-fdata-sections",
        "-Wl,--gc-sections",
        "-Wl,-z,defs",
        "-Wl,-Bsymbolic",
        "-DGPUPLUG_TWIN",
    };
    g_autoptr(GPtrArray) command = gp_strings_new();
    gp_strings_add(command, "%s", b->compiler);
    for (size_t i = 0; i < G_N_ELEMENTS(flags); i++)
        gp_strings_add(command, "%s", flags[i]);
    if (b->source->path)
        look_beside(command, b->source->path);
    for (const char *const *path = b->source->options->sources; path && *path; path++)
        look_beside(command, *path);
    gp_strings_add(command, "-std=%s", gp_source_standard(b->source));
    const unsigned version =
        (unsigned)gp_get_number(gp_pool_toolkit(b->toolchain->pool), "version");
    gp_strings_add(command, "-DCUDART_VERSION=%u", version);
    g_auto(gp_flags) given = {0};
    gp_flags_of(b->source, &given, NULL);
    if (mentions_nvcc(b, &given)) {
        gp_strings_add(command, "-D__NVCC__");
        gp_strings_add(command, "-D__CUDACC_VER_MAJOR__=%u", version / 1000);
        gp_strings_add(command, "-D__CUDACC_VER_MINOR__=%u", version % 1000 / 10);
    }
    if (b->long_long)
        gp_strings_add(command, "-DGPUPLUG_LONG_LONG");
    gp_source_add_arguments(b->source, command);
    for (const char *const *each = gp_strings_vector(given.preprocessor); *each; each++) {
        if (g_str_equal(*each, "-include"))
            each++;
        else
            gp_strings_add(command, "%s", *each);
    }
    gp_put_texts(job, "command", gp_strings_vector(command));
}

static gboolean read_only_inputs(const twin_build *b, GVariant *reply) {
    g_autofree const char **headers = gp_get_texts(reply, "headers");
    for (const char **header = headers; *header; header++) {
        g_autofree char *path = g_canonicalize_filename(*header, NULL);
        gboolean known = FALSE;
        GP_EACH(const gp_input, input, b->object->inputs) {
            g_autofree char *candidate = g_canonicalize_filename(input->path, NULL);
            known |= g_str_equal(candidate, path);
        }
        if (!known)
            return FALSE;
    }
    return TRUE;
}

static char *errors_in(const char *log) {
    g_auto(GStrv) lines = g_strsplit(log, "\n", 0);
    g_autoptr(GString) errors = g_string_new(NULL);
    for (char **line = lines; *line; line++) {
        if (strstr(*line, "error") || strstr(*line, "undefined") || strstr(*line, "__shared__"))
            g_string_append_printf(errors, "%s\n", *line);
    }
    return gp_rewrite_tool_log(errors->len ? errors->str : log);
}

static GVariant *make_twin(void *data, GError **error) {
    twin_build *b = data;
    g_autoptr(GPtrArray) units = write_units(b, error);
    if (!units)
        return NULL;
    GVariantDict job;
    g_variant_dict_init(&job, NULL);
    gp_put_text(&job, "job", "twin");
    gp_put_texts(&job, "sources", gp_strings_vector(units));
    gp_put_number(&job, "memory_limit", b->toolchain->limits.compile_bytes);
    put_command(&job, b);
    g_autoptr(GVariant) reply = gp_pool_run(b->toolchain->pool, &job, &b->toolchain->limits,
                                            gp_source_label(b->source), error);
    if (!reply || !gp_same_headers(b->toolchain, b->source, b->object, "its CPU twin", error))
        return NULL;
    // The twin has <cstdint> unasked, which nvcc does not, so a source may have its own uint64_t.
    if (!gp_get_text(reply, "output") && !b->long_long &&
        g_regex_match_simple("(conflicting declaration|redefinition).*int(64|ptr)_t",
                             gp_get_text(reply, "log"), G_REGEX_RAW, 0)) {
        b->long_long = TRUE;
        return make_twin(b, error);
    }
    if (!gp_get_text(reply, "output")) {
        g_autofree char *said = errors_in(gp_get_text(reply, "log"));
        gp_fail_at(error, PLUGIN_ERROR_UNSUPPORTED, GP_IN_FILE(gp_source_label(b->source)),
                   "this plugin runs only on a GPU; the CPU twin has no threads, warps, "
                   "shared memory, toolkit libraries or dispatcher:\n%s",
                   said);
        return NULL;
    }
    GVariantDict entry;
    g_variant_dict_init(&entry, reply);
    // The key covers the object's headers, but not one that only host code includes.
    gp_put_number(&entry, "transient", !read_only_inputs(b, reply));
    return gp_message_end(&entry);
}

GBytes *gp_build_twin(const gp_toolchain *toolchain, const gp_source *source,
                      const gp_object *object, GError **error) {
    if (source->options->share && *source->options->share) {
        gp_fail_at(error, PLUGIN_ERROR_UNSUPPORTED, GP_IN_FILE(gp_source_label(source)),
                   "this plugin runs only on a GPU, since it shares '%s' with the dispatcher",
                   *source->options->share);
        return NULL;
    }
    g_autofree char *compiler = gp_host_compiler(error);
    if (!compiler)
        return NULL;
    g_autoptr(GChecksum) form = g_checksum_new(G_CHECKSUM_SHA256);
    gp_checksum_add_tool(form, compiler);
    const gp_digest key = gp_derived_key(toolchain, source, object, g_checksum_get_string(form));
    twin_build b = {toolchain, source, object, compiler, gp_is_bare(object->compiler)};
    g_autoptr(GVariant) entry = gp_cache_get(toolchain->cache, &key, make_twin, &b, NULL, error);
    return entry ? gp_get_bytes(entry, "output") : NULL;
}
