// Source -> object, through the cache.
#ifndef GP_TOOLCHAIN_COMPILE_H
#define GP_TOOLCHAIN_COMPILE_H

#include "toolchain/compiler/run.h"

// The object's entry also holds the compiler's "warnings", its recipe with the "reason" for it, and
// what gp_regenerate_body() needs.
// `inputs` is set whenever headers were looked for, also on failure. It and `cached` may be NULL.
gp_object *gp_compile(const gp_toolchain *toolchain, const gp_source *source, gboolean *cached,
                      GArray **inputs, GError **error);

// "nvrtc" or "nvcc"; NULL for code that came compiled.
const char *gp_compiler_of(const gp_object *object);

// The compiler's PTX, if the source had `keep_ptx`.
const char *gp_ptx_of(const gp_object *object);

// Appends the body from which `object` was compiled, to build another form of it. `typed` adds
// the declarations of its variables' types.
void gp_regenerate_body(GString *unit, const gp_source *source, const gp_object *object,
                        gboolean typed);

// Compiles `run` by the object's recipe, to build `what`. It fails as gp_same_headers() does.
GVariant *gp_compile_again(const gp_object *object, gp_run run, const char *what, GError **error);

// The cache key of another `form` of the object. It covers the headers as the object read them, so
// that entry needs no inputs of its own, and also serves a version that was rolled back to.
gp_digest gp_derived_key(const gp_toolchain *toolchain, const gp_source *source,
                         const gp_object *object, const char *form);

// Fails if a header is no longer what `object` was compiled from, so that `what` cannot be built.
gboolean gp_same_headers(const gp_toolchain *toolchain, const gp_source *source,
                         const gp_object *object, const char *what, GError **error);

#endif
