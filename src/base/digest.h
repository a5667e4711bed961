// The hashes behind cache keys and versions.
#ifndef GP_BASE_DIGEST_H
#define GP_BASE_DIGEST_H

#include <glib.h>

// SHA-256 in hexadecimal, with its terminator.
typedef struct gp_digest {
    char text[65];
} gp_digest;

gp_digest gp_digest_of(const void *data, size_t size);

// Adds a string so that neighbours cannot run together. Accepts NULL.
void gp_checksum_add(GChecksum *checksum, const char *text);
gp_digest gp_checksum_finish(GChecksum *checksum);

// Adds what tells one installed copy of a tool from another: its path, size and date.
void gp_checksum_add_tool(GChecksum *checksum, const char *path);

#endif
