#include "base/digest.h"

#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

gp_digest gp_checksum_finish(GChecksum *checksum) {
    gp_digest digest;
    g_strlcpy(digest.text, g_checksum_get_string(checksum), sizeof digest.text);
    return digest;
}

gp_digest gp_digest_of(const void *data, size_t size) {
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, data, (gssize)size);
    return gp_checksum_finish(checksum);
}

void gp_checksum_add(GChecksum *checksum, const char *text) {
    g_checksum_update(checksum, (const guchar *)(text ? "+" : "-"), 1);
    if (text)
        g_checksum_update(checksum, (const guchar *)text, (gssize)strlen(text) + 1);
}

void gp_checksum_add_tool(GChecksum *checksum, const char *path) {
    struct stat status = {0};
    stat(path, &status);
    g_autofree char *identity =
        g_strdup_printf("%s %jd %jd", path, (intmax_t)status.st_size, (intmax_t)status.st_mtime);
    gp_checksum_add(checksum, identity);
}
