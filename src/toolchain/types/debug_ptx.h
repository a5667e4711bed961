// PTX with debug information, cut down for a cubin that is read and never loaded.
#ifndef GP_TOOLCHAIN_TYPES_DEBUG_PTX_H
#define GP_TOOLCHAIN_TYPES_DEBUG_PTX_H

// With a number after it, a variable in the cubin that holds the path of that source file.
#define GP_FILE_VARIABLE "gpuplug_file_"

// The PTX with every symbol under its own name, but with empty functions, so that assembling it is
// quick and meets none of a GPU's limits on code.
char *gp_ptx_without_code(const char *ptx);

#endif
