// The table in a debug build's image that says which register holds each local variable.
#ifndef GP_TOOLCHAIN_LINK_REGISTER_MAP_H
#define GP_TOOLCHAIN_LINK_REGISTER_MAP_H

#include <glib.h>

// cuda-gdb looks a function up there by its name in the DWARF, which has no suffix. This gives a
// copy of the image with the suffixes taken out of the table. Functions that would then share a
// name keep theirs, since showing no locals is better than showing wrong ones.
GBytes *gp_register_map_drop_suffixes(GBytes *image);

#endif
