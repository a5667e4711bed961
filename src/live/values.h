// Reads and writes of variables and parameters in the live generation. They can wait for a stream,
// so they hold only the device's lock on values, which no launch or look-up needs.
#ifndef GP_LIVE_VALUES_H
#define GP_LIVE_VALUES_H

#include "transaction/runtime.h"

// A range of bytes, or with `whole`, what has to be all of them.
typedef struct gp_range {
    size_t offset, size;
    gboolean whole;
} gp_range;

// A NULL `text` or `value` restores the initial one.
gboolean gp_set_text(plugin_runtime *runtime, const char *name, const char *text,
                     plugin_stream stream, GError **error);
gboolean gp_set_value(plugin_runtime *runtime, const char *name, gp_value *value,
                      plugin_stream stream, GError **error);
gboolean gp_write_value(plugin_runtime *runtime, const char *name, gp_range range,
                        const void *bytes, plugin_stream stream, GError **error);

// `text` may be NULL, and otherwise gets the numbers as plugin_get() gives them.
gp_value *gp_get_value(plugin_runtime *runtime, const char *name, char **text, plugin_stream stream,
                       GError **error);
gboolean gp_read_value(plugin_runtime *runtime, const char *name, gp_range range, void *bytes,
                       plugin_stream stream, GError **error);

void *gp_variable_address(plugin_runtime *runtime, const char *name, size_t *size, GError **error);

// Gives a unit's new twin the written values of which only the GPU has the bytes.
gboolean gp_fetch_for_twin(plugin_runtime *runtime, const gp_unit *unit, GError **error);

#endif
