// All that depends on the wording of NVRTC's, nvcc's, ptxas's and nvJitLink's messages. NVIDIA
// promises none of it, so this is the file to check against a new toolkit.
#ifndef GP_TOOLCHAIN_NVIDIA_LOG_H
#define GP_TOOLCHAIN_NVIDIA_LOG_H

#include "base/diagnostic.h"

// The caller frees every text and array that these functions give.

// An error or a warning of the front end that NVRTC and nvcc share.
typedef struct gp_nvrtc_message {
    char *file; // NULL at the end of the source
    unsigned line;
    gboolean warning;
    char *text;    // any lines after the first are indented
    char *details; // the indented lines and the notes below it
} gp_nvrtc_message;

// The gp_nvrtc_messages in a log. `known_file` is recognised whatever characters it has.
GArray *gp_nvrtc_messages(const char *log, const char *known_file);

// The source line that a message's `details` quote, and in `indent` the blanks before the caret
// that is under it. NULL if they quote none.
char *gp_nvrtc_quoted_line(const char *details, char **indent);

// The gp_locations of the instantiations that led to a message, innermost first.
GPtrArray *gp_nvrtc_instantiations(const char *details);

// Whether the log has an error at this very line.
gboolean gp_nvrtc_has_error_at(const char *log, const char *file, unsigned line);

// A log cut into whole messages, each with its details.
GStrv gp_nvrtc_split(const char *log);

// The line of `file` that a whole message is at, or that led to it through templates. 0 if there is
// none, or if the message is no error.
unsigned gp_nvrtc_error_line_in(const char *message, const char *file);

// A log's first error, from the word "error" to the end of its line; or else the log's first line.
char *gp_nvrtc_first_error(const char *log);

// The text of a log's first error, or else of its first warning about host code, in one short line.
char *gp_first_objection(const char *log);

// What nvcc printed, with its preprocessor's messages in the front end's form. The lines that list
// the headers, as `gcc -H` writes them, go to `includes` instead.
char *gp_nvcc_messages(const char *printed, GPtrArray *includes);

// Adds what a log says of GP_NVCC_HOST_CODE to `names`, unless it is there: the last identifier of
// each function and variable, or "operator" and its signs.
void gp_nvcc_host_names(const char *log, GPtrArray *names);

typedef enum gp_nvrtc_topic {
    GP_NVRTC_NOT_CONSTANT,    // an expression has to be constant, and is not
    GP_NVRTC_SYNTAX,          // the text starts with what the parser expected
    GP_NVRTC_EXPECTATION,     // anything at all was expected
    GP_NVRTC_MISSING_BRACE,   // it expected a closing brace
    GP_NVRTC_ERROR_TYPE,      // a type that an earlier error has left undefined
    GP_NVRTC_OUR_DETAIL,      // anything in the namespace gpuplug::detail
    GP_NVRTC_EXPORT_MISMATCH, // pick_overload(): the function lacks the interface's type
    GP_NVRTC_DEVICE_EXPORTER, // the exporter for a __device__ function's interface
    GP_NVCC_HOST_CODE,        // device code uses a function or a variable of the host's
} gp_nvrtc_topic;

// Whether a message's text, or a whole log, is about `topic`. The words of a static_assert or an
// #error are about none.
gboolean gp_nvrtc_is_about(const char *text, gp_nvrtc_topic topic);

// The identifier that a message's text calls undefined, or NULL.
char *gp_nvrtc_undefined_identifier(const char *text);

// For a call that matches no function: the types of its arguments. NULL if NVRTC does not know.
char *gp_nvrtc_argument_types(const char *details);

// For GP_NVRTC_EXPORT_MISMATCH: the interface's result type, and in `arguments` its argument
// types. NULL if the text does not give them.
char *gp_nvrtc_wanted_type(const char *text, char **arguments);

// Adds the pure virtual functions that a whole message names to `names`, which owns its strings.
// Template parameters are replaced by their arguments.
void gp_nvrtc_pure_virtuals(const char *message, GPtrArray *names);

// A text with NVRTC's names of built-in types replaced by those of C++.
char *gp_nvrtc_plain_types(const char *text);

// The report of ptxas, with each error that the PTX has a source line for in the front end's form.
char *gp_ptxas_messages(const char *report, const char *ptx);

// The line of PTX that one line of ptxas's report finds an error in, and its `text`; or 0 and NULL.
unsigned gp_ptxas_error(const char *line, char **text);

// The bytes of spill stores that the report of `ptxas -v` gives for a function; 0 if it lacks it.
unsigned gp_ptxas_spills(const char *report, const char *function);

typedef enum gp_link_refusal {
    GP_REFUSAL_OTHER,
    GP_REFUSAL_NO_DEVICE_RUNTIME, // libcudadevrt.a has no code for the architecture
    GP_REFUSAL_CONSTANT_MEMORY,   // too much of it is used
    GP_REFUSAL_SHARED_MEMORY,
} gp_link_refusal;

gp_link_refusal gp_nvjitlink_refusal(const char *log);

// The symbol of a function that needs more registers than a caller's `cap`, or NULL. ptxas says
// this in the linker's words.
char *gp_over_register_cap(const char *log, unsigned *cap);

// Whether a line of a link's log says nothing about why it failed.
gboolean gp_nvjitlink_is_noise(const char *line);

#endif
