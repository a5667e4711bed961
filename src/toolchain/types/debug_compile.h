// One run of NVRTC with debug information, for a cubin that is read and never loaded.
#ifndef GP_TOOLCHAIN_TYPES_DEBUG_COMPILE_H
#define GP_TOOLCHAIN_TYPES_DEBUG_COMPILE_H

#include "toolchain/toolchain.h"

// With a number after it, a variable in the cubin that holds the path of that source file.
#define GP_FILE_VARIABLE "gpuplug_file_"

// Compiles `body` as `object` was compiled. Returns the reply of gp_job_compile().
GVariant *gp_compile_for_debug_info(const gp_toolchain *toolchain, const gp_source *source,
                                    const gp_object *object, const char *body, GError **error);

// The worker's part: the PTX with every symbol under its own name, but with empty functions, so
// that assembling it is quick and meets none of a GPU's limits on code.
char *gp_ptx_without_code(const char *ptx);

#endif
