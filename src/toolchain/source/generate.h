// Writes what the compilers get: the user's source, between our headers and the exports.
#ifndef GP_TOOLCHAIN_SOURCE_GENERATE_H
#define GP_TOOLCHAIN_SOURCE_GENERATE_H

#include "toolchain/source/source.h"

// The file names that generated lines carry. Line N of the exports is the Nth of gp_exports_of().
#define GP_EXPORTS_FILE "<exports>"
#define GP_GENERATED_FILE "<generated>"
#define GP_END_FILE "<end>" // a declaration that takes the blame if the source stops inside one

// The function that a plugin exports with no other word: its name, made an identifier.
char *gp_default_function(const gp_source *source);

// What the options ask to export, or else the default function if `by_default`: pairs of a function
// and an interface as the user gave it. For gp_pairs_free().
plugin_pair *gp_exports_of(const gp_source *source, gboolean by_default);

// An interface as a C++ type.
char *gp_interface_expression(const gp_source *source, const char *interface);

// Appends an #include of a path, without a newline.
void gp_generate_include(GString *unit, const char *path);

// Whether an interface's `header`, which may be NULL, goes ahead of the source, whose tokens these
// are. It does unless the source includes it, or a copy of it, itself.
gboolean gp_interface_header_is_added(const gp_source *source, const GArray *tokens,
                                      const char *header);

// Appends the interfaces' headers, the source's text, and the exports.
void gp_generate_body(GString *unit, const gp_source *source, const plugin_pair *exports);

#endif
