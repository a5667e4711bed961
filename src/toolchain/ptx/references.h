// Which of a module's symbols refer to which, and which of them deal in the addresses of code.
#ifndef GP_TOOLCHAIN_PTX_REFERENCES_H
#define GP_TOOLCHAIN_PTX_REFERENCES_H

#include <glib.h>

// For each symbol that the module defines: its name, its flags, and the symbols that it names.
#define GP_REFERENCES_TYPE "a(suas)"

typedef enum gp_reference_flags {
    GP_REFERENCE_KERNEL = 1,
    GP_REFERENCE_LOCAL = 2,
    // It calls through a pointer or a slot, or holds the address of a function or a kernel.
    GP_REFERENCE_INDIRECT = 4,
} gp_reference_flags;

GVariant *gp_ptx_references(const char *ptx);

#endif
