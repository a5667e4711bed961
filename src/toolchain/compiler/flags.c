#include "toolchain/compiler/flags.h"

#include "base/error.h"
#include "toolchain/compiler/system_names.h"

#define SAFE_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "-_=+.,/:"

typedef enum destination { MACRO, PATH, HOST, ASSEMBLER } destination;

// The options whose values do not pass through nvcc.
static const struct {
    const char *name, *long_name;
    destination to;
} diverted[] = {
    {"-D", "--define-macro", MACRO},
    {"-U", "--undefine-macro", MACRO},
    {"-I", "--include-path", PATH},
    {"-isystem", "--system-include", PATH},
    {"-include", "--pre-include", PATH},
    {"-Xcompiler", "--compiler-options", HOST},
    {"-Xptxas", "--ptxas-options", ASSEMBLER},
};

static const struct {
    const char *names, *advice;
} refused[] = {
    {" -o --output-file -c --compile -dc -dw -dlink -lib -shared -run -ptx --ptx -cubin --cubin "
     "-fatbin --fatbin -ltoir -dlto -E -M -MM -MD -MMD -MF -x -rdc --relocatable-device-code "
     "-dryrun --dryrun -optf --options-file ",
     "gpuplug chooses what the compiler reads and writes"},
    {" -arch --gpu-architecture -code --gpu-code -gencode --generate-code ",
     "the runtime chooses the architecture"},
    {" -maxrregcount --maxrregcount ", "use the option max_registers"},
    {" -G --device-debug ", "use the option debug"},
    {" -std --std ", "use the option standard"},
};

static void divert(const gp_source *source, gp_flags *flags, size_t option, const char *value) {
    const destination to = diverted[option].to;
    if (to == HOST || to == ASSEMBLER) {
        g_auto(GStrv) parts = g_strsplit_set(value, ", ", 0);
        for (char **part = parts; *part; part++) {
            if (**part)
                gp_strings_add(to == HOST ? flags->host : flags->assembler, "%s", *part);
        }
        return;
    }
    g_autofree char *directory = source->path ? g_path_get_dirname(source->path) : NULL;
    g_autofree char *path = to == PATH ? gp_absolute_path(value, directory) : NULL;
    if (strlen(diverted[option].name) == 2) {
        gp_strings_add(flags->preprocessor, "%s%s", diverted[option].name, path ? path : value);
    } else {
        gp_strings_add(flags->preprocessor, "%s", diverted[option].name);
        gp_strings_add(flags->preprocessor, "%s", path);
    }
}

// What follows the name in `word`, without an equals sign; or NULL if it is another option.
static const char *after_name(const char *word, const char *name) {
    const char *rest = g_str_has_prefix(word, name) ? word + strlen(name) : NULL;
    return rest && *rest == '=' ? rest + 1 : rest && (!*rest || strlen(name) == 2) ? rest : NULL;
}

// Returns the number of words that it has used, or 0.
static size_t read_flag(const gp_source *source, const char *const *word, gp_flags *flags,
                        GError **error) {
    for (size_t i = 0; i < G_N_ELEMENTS(diverted); i++) {
        const char *value = after_name(*word, diverted[i].name);
        value = value ? value : after_name(*word, diverted[i].long_name);
        if (value && !*value && !word[1])
            return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "flags: '%s' needs a value", *word);
        if (value) {
            divert(source, flags, i, *value ? value : word[1]);
            return *value ? 1 : 2;
        }
    }
    g_autofree char *name = g_strndup(*word, strcspn(*word, "= "));
    for (size_t i = 0; i < G_N_ELEMENTS(refused); i++) {
        if (gp_is_among(name, refused[i].names))
            return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "flags: '%s' cannot be given: %s", name,
                           refused[i].advice);
    }
    if ((*word)[strspn(*word, SAFE_CHARACTERS)])
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                       "flags: '%s' has a space or a sign that nvcc would hand to a shell; give "
                       "each argument by itself",
                       *word);
    // A value stays with its option, so that none can be taken for an input file.
    if (**word != '-')
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "flags: '%s' is not an option", *word);
    const gboolean has_value = !strchr(*word, '=') && word[1] && *word[1] != '-' &&
                               !word[1][strspn(word[1], SAFE_CHARACTERS)];
    gp_strings_add(flags->compiler, "%s%s%s", *word, has_value ? "=" : "",
                   has_value ? word[1] : "");
    if (gp_is_among(name, " -fmad --fmad "))
        gp_strings_add(flags->assembler, "%s",
                       (const char *)flags->compiler->pdata[flags->compiler->len - 1]);
    return 1 + (size_t)has_value;
}

gboolean gp_flags_of(const gp_source *source, gp_flags *flags, GError **error) {
    *flags = (gp_flags){gp_strings_new(), gp_strings_new(), gp_strings_new(), gp_strings_new()};
    for (const char *const *word = source->options->flags; word && *word;) {
        const size_t used = read_flag(source, word, flags, error);
        if (!used) {
            gp_error_locate(error, GP_IN_FILE(gp_source_label(source)));
            return FALSE;
        }
        word += used;
    }
    return TRUE;
}

void gp_flags_clear(gp_flags *flags) {
    g_clear_pointer(&flags->preprocessor, g_ptr_array_unref);
    g_clear_pointer(&flags->host, g_ptr_array_unref);
    g_clear_pointer(&flags->compiler, g_ptr_array_unref);
    g_clear_pointer(&flags->assembler, g_ptr_array_unref);
}
