// Changes -> image. This is what the other files here share, and all of it is thread-safe.
#ifndef GP_TOOLCHAIN_TOOLCHAIN_H
#define GP_TOOLCHAIN_TOOLCHAIN_H

#include "toolchain/cache.h"
#include "toolchain/object/object.h"
#include "toolchain/pool.h"
#include "toolchain/source/source.h"

typedef struct gp_toolchain {
    plugin_limits limits;
    char *architecture;   // "sm_90"
    gp_rewrite rewrite;   // GP_REWRITE_NOTHING under GPUPLUG_REWRITE=0
    gboolean all_kernels; // of a program are taken, under GPUPLUG_REWRITE=all
    gp_pool *pool;
    gp_cache *cache;
} gp_toolchain;

// `driver` is the version of the one that is to run the code, or 0. `warning` is set if the cache
// cannot be used.
gp_toolchain *gp_toolchain_new(const char *architecture, int driver, const char *cache_directory,
                               const plugin_limits *limits, GError **warning, GError **error);
void gp_toolchain_free(gp_toolchain *toolchain);

// The cache key of one `form` of a source, such as "cubin".
gp_digest gp_toolchain_key(const gp_toolchain *toolchain, const gp_source *source,
                           const char *form);

// How the source's PTX is to be rewritten.
gp_rewrite gp_toolchain_rewrite(const gp_toolchain *toolchain, const gp_source *source);

// PTX on its way to a cubin, which is relocatable unless it is `whole`.
typedef struct gp_assembly {
    const char *ptx;
    gp_rewrite rewrite;
    const char *tag; // keeps the rewrite's symbols apart from other code's
    const char *const *held_functions;
    const char *const *options; // for ptxas, beside -c and -arch; may be NULL
    gboolean constants_in_homes;
    const char *const *kernels; // the only ones to keep, or NULL for all
    const gp_source *plugin;    // whose code it is, if it is to be isolated first; or NULL
    gboolean whole; // it is a whole program, which needs no link and takes fewer registers
} gp_assembly;

// Gives an entry for gp_object_new(), or fails as a job does.
GVariant *gp_toolchain_assemble(const gp_toolchain *toolchain, const gp_assembly *assembly,
                                const char *subject, GError **error);

// A piece of code for the linker.
typedef struct gp_piece {
    gp_code_kind kind;
    const char *name;
    GBytes *code;
} gp_piece;

typedef enum gp_link_flags {
    GP_LINK_RELOCATABLE = 1,
    GP_LINK_LTO = 2,
    GP_LINK_PTX = 4,            // with LTO: stop at PTX
    GP_LINK_DEVICE_RUNTIME = 8, // the next bits are a gp_arithmetic, for LTO
    GP_LINK_DEBUG = 1 << 16,
    GP_LINK_UNOPTIMISED = 1 << 17, // with LTO
} gp_link_flags;

// Runs nvJitLink. `registers` caps what it compiles, unless 0. It fails as a job does; the
// linker's own refusal is a PLUGIN_ERROR_SOURCE whose message is its log as it stands.
GBytes *gp_toolchain_link(const gp_toolchain *toolchain, const gp_piece *pieces, size_t count,
                          unsigned flags, unsigned registers, GError **error);

#define GP_NO_KERNEL "gpuplug_no_kernel"

// LTO as far as PTX. It spends no time on other kernels than `kernel`, unless that is NULL.
char *gp_toolchain_lto(const gp_toolchain *toolchain, const GArray *pieces, unsigned flags,
                       unsigned registers, const char *kernel, GError **error);

#endif
