// What users' text may be, wherever it comes from. Text that passes can be put into generated code,
// a compiler's arguments or a message without becoming anything else. Each check sets
// PLUGIN_ERROR_ARGUMENT, with a message that has no place in it.
#ifndef GP_BASE_WORDS_H
#define GP_BASE_WORDS_H

#include <glib.h>

typedef gboolean (*gp_word_check)(const char *text, GError **error);

// The name of a plugin or an instance: any printable UTF-8 without '/'.
gboolean gp_check_name(const char *text, GError **error);

// A C identifier.
gboolean gp_check_identifier(const char *text, GError **error);

// A macro's name, with its parameters if it has any.
gboolean gp_check_macro(const char *text, GError **error);

// A macro's value: one line.
gboolean gp_check_line(const char *text, GError **error);

// One C++ type or name, such as "void(Neuron &, float)" or "filters::apply<float, 3>".
gboolean gp_check_fragment(const char *text, GError **error);

// A path: not empty, and without control characters.
gboolean gp_check_path(const char *text, GError **error);

gboolean gp_check_compiler(const char *text, GError **error);
gboolean gp_check_standard(const char *text, GError **error);

gboolean gp_is_identifier_char(char c);

#endif
