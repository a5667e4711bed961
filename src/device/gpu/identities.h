// A table by gp_identity, where one key can have a value for each of several types.
#ifndef GP_DEVICE_GPU_IDENTITIES_H
#define GP_DEVICE_GPU_IDENTITIES_H

#include "toolchain/link/addresses.h"

GHashTable *gp_identities_new(void);

// The value with this key and type, or NULL. Where either type is unknown, the one that was found
// last. A value whose type was unknown takes this one.
void *gp_identities_find(GHashTable *table, gp_identity identity);

void gp_identities_add(GHashTable *table, gp_identity identity, void *value);
void gp_identities_remove(GHashTable *table, const char *key, const void *value);

#endif
