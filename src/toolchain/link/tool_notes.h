// Each cubin has a note that names the assembler and its options. nvJitLink keeps them all, in a
// time that grows with the square of their number: a sixth of a link of thousands of plugins.
#ifndef GP_TOOLCHAIN_LINK_TOOL_NOTES_H
#define GP_TOOLCHAIN_LINK_TOOL_NOTES_H

#include <glib.h>

// Empties the cubin's note, in place, if it is one of `seen`. Otherwise it adds it to that set of
// GBytes, which then points into the cubin.
void gp_drop_repeated_tool_note(char *cubin, size_t size, GHashTable *seen);

#endif
