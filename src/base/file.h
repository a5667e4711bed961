// Reading users' files, and remembering what was read.
#ifndef GP_BASE_FILE_H
#define GP_BASE_FILE_H

#include "base/digest.h"

// An absolute path without "." parts, from `directory` or, if that is NULL, the working directory.
// Symbolic links stay as they are, so that the path follows one that is swapped, unless ".." leads
// out of one.
char *gp_absolute_path(const char *path, const char *directory);

// Fails if the file, or the text in memory, that messages call `label` is too large.
gboolean gp_check_size(const char *label, size_t size, size_t limit, GError **error);

// Reads a regular file of at most `limit` bytes. It never blocks on a FIFO or reads a device.
// A NUL follows the data.
GBytes *gp_read_file(const char *path, size_t limit, GError **error);

// The same for text, as gp_clean_text() gives it. It refuses NUL bytes.
char *gp_read_text(const char *path, size_t limit, GError **error);

// A copy with no byte order mark, and a newline for each lone carriage return. That ends a line for
// nvcc and the host's compiler, but NVRTC would let a comment run on past it.
char *gp_clean_text(const char *text);

// `text` past its byte order mark, if it has one.
const char *gp_skip_byte_order_mark(const char *text);

// Removes a directory of our own with all that it holds, as far as it can.
void gp_remove_tree(const char *path);

// A file that a compile depends on. An empty digest means that it looked there and found nothing,
// so a file that appears there would shadow the header that it did read.
typedef struct gp_input {
    char *path;
    gp_digest digest; // from gp_read_input()
} gp_input;

// An array of gp_input that owns its paths.
GArray *gp_inputs_new(void);
void gp_inputs_add(GArray *inputs, const char *path, gp_digest digest);
void gp_inputs_append(GArray *inputs, const GArray *from); // copies; `from` may be NULL

// gp_read_text(), with the digest of the file. For compiled code the text is empty.
char *gp_read_input(const char *path, size_t limit, gp_digest *digest, GError **error);

// The digest that an input at `path` would have now; empty if it cannot be read.
gp_digest gp_input_digest(const char *path, size_t limit);

// The path of the first input whose content is no longer what was read, or NULL.
const char *gp_inputs_changed(const GArray *inputs, size_t limit);

#endif
