#include "toolchain/object/ptxas_options.h"

#include "base/containers.h"
#include "base/error.h"

#include <string.h>

#define SPACES " \t\n"
#define VALUE_CHARACTERS G_CSET_a_2_z G_CSET_DIGITS ","
enum { LONGEST_QUOTED = 60 };

enum {
    TAKES_VALUE = 1,
    AFFECTS_CODE = 2,
    MAKES_RELOCATABLE = 4,
};

typedef struct option {
    const char *name, *short_name;
    unsigned traits;
} option;

static const option known[] = {
    {"--compile-only", "-c", MAKES_RELOCATABLE},

    {"--Ofast-compile", "-Ofc", AFFECTS_CODE | TAKES_VALUE},
    {"--allow-expensive-optimizations", "-allow-expensive-optimizations",
     AFFECTS_CODE | TAKES_VALUE},
    {"--def-load-cache", "-dlcm", AFFECTS_CODE | TAKES_VALUE},
    {"--def-store-cache", "-dscm", AFFECTS_CODE | TAKES_VALUE},
    {"--device-function-maxrregcount", "-func-maxrregcount", AFFECTS_CODE | TAKES_VALUE},
    {"--device-stack-protector", "-device-stack-protector", AFFECTS_CODE | TAKES_VALUE},
    {"--fmad", "-fmad", AFFECTS_CODE | TAKES_VALUE},
    {"--force-load-cache", "-flcm", AFFECTS_CODE | TAKES_VALUE},
    {"--force-store-cache", "-fscm", AFFECTS_CODE | TAKES_VALUE},
    {"--maxntid", "-maxntid", AFFECTS_CODE | TAKES_VALUE},
    {"--maxrregcount", "-maxrregcount", AFFECTS_CODE | TAKES_VALUE},
    {"--minnctapersm", "-minnctapersm", AFFECTS_CODE | TAKES_VALUE},
    {"--opt-level", "-O", AFFECTS_CODE | TAKES_VALUE},
    {"--position-independent-code", "-pic", AFFECTS_CODE | TAKES_VALUE},
    {"--register-usage-level", "-regUsageLevel", AFFECTS_CODE | TAKES_VALUE},

    {"--compiler-annotations", "-annotate", AFFECTS_CODE},
    {"--device-debug", "-g", AFFECTS_CODE},
    {"--disable-optimizer-constants", "-disable-optimizer-consts", AFFECTS_CODE},
    {"--dont-merge-basicblocks", "-no-bb-merge", AFFECTS_CODE},
    {"--g-tensor-memory-access-check", "-g-tmem-access-check", AFFECTS_CODE},
    {"--generate-line-info", "-lineinfo", AFFECTS_CODE},
    {"--gno-tensor-memory-access-check", "-gno-tmem-access-check", AFFECTS_CODE},
    {"--make-errors-visible-at-exit", "-make-errors-visible-at-exit", AFFECTS_CODE},
    {"--optimize-float-atomics", "-opt-fp-atomics", AFFECTS_CODE},
    {"--override-directive-values", "-override-directive-values", AFFECTS_CODE},
    {"--preserve-relocs", "-preserve-relocs", AFFECTS_CODE},
    {"--return-at-end", "-ret-end", AFFECTS_CODE},
    {"--sp-bounds-check", "-sp-bounds-check", AFFECTS_CODE},
    {"--suppress-debug-info", "-suppress-debug-info", AFFECTS_CODE},

    {"--machine", "-m", TAKES_VALUE},
    {"--split-compile", "-split-compile", TAKES_VALUE},
    {"--disable-warnings", "-w", 0},
    {"--legacy-bar-warp-wide-behavior", "-legacy-bar-warp-wide-behavior", 0},
    {"--suppress-async-bulk-multicast-advisory-warning",
     "-suppress-async-bulk-multicast-advisory-warning", 0},
    {"--suppress-double-demote-warning", "-suppress-double-demote-warning", 0},
    {"--suppress-sparse-mma-advisory-info", "-suppress-sparse-mma-advisory-info", 0},
    {"--suppress-stack-size-warning", "-suppress-stack-size-warning", 0},
    {"--verbose", "-v", 0},
    {"--warn-on-double-precision-use", "-warn-double-usage", 0},
    {"--warn-on-local-memory-usage", "-warn-lmem-usage", 0},
    {"--warn-on-spills", "-warn-spills", 0},
    {"--warning-as-error", "-Werror", 0},
};

// Stores the value if it is part of the word, as in -dlcm=cg and -O3, and otherwise NULL.
static const option *find_option(const char *word, const char **value) {
    const gboolean joined = word[0] == '-' && word[1] && g_ascii_isdigit(word[2]);
    const size_t length = joined ? 2 : strcspn(word, "=");
    *value = word[length] ? word + length + !joined : NULL;
    g_autofree char *name = g_strndup(word, length);
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++) {
        if (g_str_equal(name, known[i].name) || g_str_equal(name, known[i].short_name))
            return &known[i];
    }
    return NULL;
}

static gboolean accepts(const option *o, const char *value) {
    if (!(o->traits & TAKES_VALUE))
        return !value;
    return value && *value && !value[strspn(value, VALUE_CHARACTERS)];
}

static void refuse(const char *word, GError **error) {
    g_autofree char *start = g_strndup(word, LONGEST_QUOTED);
    g_autofree char *printable = g_strescape(start, NULL);
    gp_fail(error, PLUGIN_ERROR_NOT_FOUND, "it was built with an unsupported ptxas option, '%s'",
            printable);
}

GPtrArray *gp_read_ptxas_options(const char *command_line, GError **error) {
    g_autoptr(GPtrArray) options = gp_strings_new();
    g_autofree char *words = g_strdup(command_line);
    gboolean relocatable = FALSE;
    char *rest = NULL;
    for (const char *word = strtok_r(words, SPACES, &rest); word;
         word = strtok_r(NULL, SPACES, &rest)) {
        const char *value = NULL;
        const option *found = find_option(word, &value);
        if (found && (found->traits & TAKES_VALUE) && !value)
            value = strtok_r(NULL, SPACES, &rest);
        if (!found || !accepts(found, value)) {
            refuse(word, error);
            return NULL;
        }
        if (found->traits & AFFECTS_CODE)
            gp_strings_add(options, "%s%s%s", found->name, value ? "=" : "", value ? value : "");
        relocatable |= (found->traits & MAKES_RELOCATABLE) != 0;
    }
    if (relocatable)
        return g_steal_pointer(&options);
    gp_fail(error, PLUGIN_ERROR_NOT_FOUND, "its device code is not relocatable");
    return NULL;
}
