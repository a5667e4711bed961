// Writes the source of a kernel for arrays.
//
// It includes nothing of the user's, so that no edit touches it. Each of the user's types has a
// stand-in, which is passed in the same way and is spelt the same.
#ifndef GP_ARRAY_GENERATE_H
#define GP_ARRAY_GENERATE_H

#include "array/variant.h"

// The kernel's name, which is the same in every process.
char *gp_array_kernel_name(const gp_array_variant *variant);

char *gp_array_kernel_source(const gp_array_variant *variant, const char *name);

#endif
