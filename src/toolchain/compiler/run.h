// One run of a compiler in a worker.
#ifndef GP_TOOLCHAIN_COMPILER_RUN_H
#define GP_TOOLCHAIN_COMPILER_RUN_H

#include "toolchain/toolchain.h"

typedef enum gp_compiler {
    GP_NVRTC_MINIMAL, // a quarter faster, with fewer declarations
    GP_NVRTC_FULL,    // code without a qualifier counts as device code, and host headers as empty
    GP_NVRTC_BARE_MINIMAL, // the same two with NVRTC's own int64_t, and without nvcc's macros
    GP_NVRTC_BARE_FULL,
    GP_NVCC,
    GP_NVCC_RELAXED, // constexpr functions, and those that are `qualified`, are for the device too
} gp_compiler;

// How a source is compiled. Every other form of its object is made in the same way.
typedef struct gp_recipe {
    gp_compiler compiler;
    gboolean by_name;     // for NVRTC: the records of variables hold no addresses
    char *prefix;         // for NVRTC: includes to precompile, or NULL
    GPtrArray *qualified; // the names of functions and variables that lack a __device__
} gp_recipe;

gp_recipe gp_recipe_load(GVariant *entry);
void gp_recipe_store(const gp_recipe *recipe, GVariantDict *entry);
void gp_recipe_clear(gp_recipe *recipe);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gp_recipe, gp_recipe_clear)

static inline gboolean gp_is_nvcc(gp_compiler compiler) {
    return compiler >= GP_NVCC;
}

static inline gboolean gp_is_bare(gp_compiler compiler) {
    return compiler == GP_NVRTC_BARE_MINIMAL || compiler == GP_NVRTC_BARE_FULL;
}

typedef enum gp_product {
    GP_PRODUCT_CUBIN,
    GP_PRODUCT_LTO_IR,
    GP_PRODUCT_TYPES, // a cubin with debug information and no code
} gp_product;

typedef struct gp_run {
    const gp_toolchain *toolchain;
    const gp_source *source;
    const gp_recipe *recipe;
    const char *unit; // what follows our headers
    gp_product product;
    const char *tag;     // for isolated symbols, or NULL
    const char *wrapper; // the namespace around an inlined plugin, or NULL
    gboolean whole;      // `unit` has its includes in another order, so nothing is precompiled
} gp_run;

// Returns the reply of gp_job_nvrtc() or gp_job_nvcc(), which lacks "output" if the source has
// errors.
GVariant *gp_run_compiler(const gp_run *run, GError **error);

// `headers`, which are #includes of ours, among directives that hide from them the macros of the
// source's flags. Those hold from the first line, and one such as N or T would do harm.
char *gp_shield_headers(const gp_toolchain *toolchain, const gp_source *source, const char *headers,
                        gboolean nvrtc);

// Adds the options for ptxas, apart from the architecture.
void gp_add_assembler_options(const gp_source *source, GPtrArray *options);

// A plugin's default cap, which lets its callers have 1,024 threads in a block.
enum { GP_PLUGIN_REGISTERS = 64 };

#endif
