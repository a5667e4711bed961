// Writes what the compilers get: the user's source, between our headers and the exports.
#ifndef GP_TOOLCHAIN_SOURCE_GENERATE_H
#define GP_TOOLCHAIN_SOURCE_GENERATE_H

#include "toolchain/source/source.h"

// The file names that generated lines carry. Line N of the exports is the Nth of gp_exports_of().
#define GP_EXPORTS_FILE "<exports>"
#define GP_GENERATED_FILE "<generated>"
#define GP_END_FILE "<end>" // a declaration that takes the blame if the source stops inside one

// What every unit for NVRTC starts with.
#define GP_OUR_HEADERS "#include <prelude.cuh>\n#include <gpuplug/device.cuh>\n"

// The function that a plugin exports with no other word: its name, made an identifier.
char *gp_default_function(const gp_source *source);

// What the options ask to export, or else the default function if `by_default`: pairs of a function
// and an interface as the user gave it. For gp_pairs_free().
plugin_pair *gp_exports_of(const gp_source *source, gboolean by_default);

// An interface as a C++ type.
char *gp_interface_expression(const gp_source *source, const char *interface);

// The start of a unit for NVRTC, which a precompiled header can stand for: our headers, and the
// heavy includes that the source starts with.
char *gp_generate_prefix(const gp_source *source);

// Appends the interfaces' headers, `text` as the source's contents, and the exports.
void gp_generate_body(GString *unit, const gp_source *source, const char *text,
                      const plugin_pair *exports);

#endif
