// Messages between the library and its helper programs, which are also what the cache stores: a
// GVariant dictionary, preceded on a socket by a header. Text travels as byte strings, since paths
// and sources need not be UTF-8.
#ifndef GP_PROCESS_WIRE_H
#define GP_PROCESS_WIRE_H

#include <glib.h>
#include <gpuplug/error.h>

// Where a helper program finds its end of the socket.
#define GP_WIRE_FD 3

#define GP_WIRE_MAGIC G_GUINT64_CONSTANT(0x67756C70757067FF)

typedef struct gp_wire_header {
    guint64 magic;   // so that stray bytes are not taken for a size
    guint64 request; // its number, which the reply repeats; 0 for a greeting
    guint64 size;
} gp_wire_header;

// FALSE if the other end has gone. It raises no SIGPIPE.
gboolean gp_wire_send(int fd, guint64 request, GVariant *message);

// Blocks for a whole message. NULL if the other end has gone, or has sent something else.
GVariant *gp_wire_receive(int fd, guint64 *request);

// The put functions accept NULL, which leaves the key out.
void gp_put_text(GVariantDict *message, const char *key, const char *text);
void gp_put_texts(GVariantDict *message, const char *key, const char *const *texts);
void gp_put_bytes(GVariantDict *message, const char *key, GBytes *bytes);
void gp_put_number(GVariantDict *message, const char *key, guint64 number);
void gp_put_inputs(GVariantDict *message, const GArray *inputs);
void gp_put_error(GVariantDict *message, const char *key, const plugin_error *error);
void gp_put_failure(GVariantDict *message, const char *key, const GError *failure);

// Ends the dictionary, and returns a full reference. Its fields are sorted by key, on which the
// functions below rely.
GVariant *gp_message_end(GVariantDict *message);

// A missing key reads as NULL, an empty list, or 0. Texts belong to the message; the caller frees
// the list that holds them, the bytes, the inputs and a variant.
GVariant *gp_get_variant(GVariant *message, const char *key, const GVariantType *type);
const char *gp_get_text(GVariant *message, const char *key);
const char **gp_get_texts(GVariant *message, const char *key);
GBytes *gp_get_bytes(GVariant *message, const char *key);
guint64 gp_get_number(GVariant *message, const char *key);
GArray *gp_get_inputs(GVariant *message);

// Whether gp_put_error() or gp_put_failure() has filled `key`. If so it sets `error`, with the
// status and the diagnostics.
gboolean gp_get_error(GVariant *message, const char *key, GError **error);

#endif
