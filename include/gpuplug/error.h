// How calls fail. The rules in plugin.h apply.
#ifndef GPUPLUG_ERROR_H
#define GPUPLUG_ERROR_H

#include <gpuplug/common.h>

typedef enum plugin_status {
    PLUGIN_OK = 0,
    PLUGIN_ERROR_ARGUMENT = 1,  // the caller passed something invalid
    PLUGIN_ERROR_NOT_FOUND = 2, // no such file, plugin, function, kernel or variable
    PLUGIN_ERROR_SOURCE = 3,    // a plugin, dispatcher or manifest does not compile, link or parse
    PLUGIN_ERROR_CONFLICT = 4,  // the change does not fit with what is loaded
    PLUGIN_ERROR_LIMIT = 5,     // one of plugin_limits, or a budget of the device, was passed
    PLUGIN_ERROR_CHECK = 6,     // a plugin failed its trial run
    PLUGIN_ERROR_BUSY = 7,      // a prepared transaction or a running kernel is in the way
    PLUGIN_ERROR_UNSUPPORTED = 8, // this device cannot do that
    PLUGIN_ERROR_NO_DEVICE = 9,   // the driver or the GPU is missing, or the driver is too old
    PLUGIN_ERROR_TOOLCHAIN = 10,  // a compiler is missing or died
    PLUGIN_ERROR_CALL = 11,       // earlier work called an empty, unknown or mismatched slot
    PLUGIN_ERROR_DRIVER = 12,     // the driver refused a call; the context still works
    PLUGIN_ERROR_FAULT = 13,      // the device faulted, so the process must restart; or was reset
    PLUGIN_ERROR_SYSTEM = 14,     // the operating system refused something
} plugin_status;

typedef enum plugin_severity {
    PLUGIN_SEVERITY_ERROR = 0,
    PLUGIN_SEVERITY_WARNING = 1,
    PLUGIN_SEVERITY_NOTE = 2,
} plugin_severity;

typedef struct plugin_diagnostic {
    plugin_severity severity;
    const char *file; // NULL if it concerns no place in a file
    unsigned line;    // from 1; 0 if unknown
    unsigned column;  // from 1; 0 if unknown
    const char *message;
} plugin_diagnostic;

// A status and one or more diagnostics. Immutable; all its text is valid UTF-8.
typedef struct plugin_error plugin_error;

// A static name such as "not-found".
PLUGIN_API const char *plugin_status_name(plugin_status status);

// The status that the failing call returned; PLUGIN_OK for NULL.
PLUGIN_API plugin_status plugin_error_status(const plugin_error *error);

// All diagnostics as a compiler would print them, without a final newline; "" for NULL.
// Owned by `error`.
PLUGIN_API const char *plugin_error_message(const plugin_error *error);

// The diagnostic at `index`, or NULL past the last. Owned by `error`.
PLUGIN_API const plugin_diagnostic *plugin_error_diagnostic(const plugin_error *error,
                                                            size_t index);

// Accepts NULL. No other thread may be using `error`.
PLUGIN_API void plugin_error_free(plugin_error *error);

#endif
