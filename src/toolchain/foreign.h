// Dispatcher code from `nvcc -dc`, in any of its forms.
#ifndef GP_TOOLCHAIN_FOREIGN_H
#define GP_TOOLCHAIN_FOREIGN_H

#include "toolchain/object/fatbin.h"
#include "toolchain/toolchain.h"

// An entry whose "output" is the source's code as one relocatable cubin. With "as_given" that only
// describes the code, which is linked in the form that it came in.
GVariant *gp_read_foreign(const gp_toolchain *toolchain, const gp_source *source, GError **error);

// Whether the code carries LTO-IR. The linker would take it into an LTO link without, and inline
// nothing.
gboolean gp_foreign_has_lto(const gp_toolchain *toolchain, const gp_source *source);

// The file's PTX for this GPU, or else what its LTO-IR comes to. It fails as gp_find_ptx() does.
gboolean gp_foreign_ptx(const gp_toolchain *toolchain, const gp_source *source,
                        gp_embedded_ptx *ptx, GError **error);

#endif
