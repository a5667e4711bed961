// After a fault: which recorded change is the most likely cause, and the state without it.
#ifndef GP_STATE_SUSPECT_H
#define GP_STATE_SUSPECT_H

#include <glib.h>
#include <jansson.h>

// Adds to `delta` what holds one change back, unless none is left. `slot` is what the latest
// operation was asked to call, or "". `histories` are those in `entries`, by name, and are brought
// up to date.
void gp_hold_back(json_t *delta, json_t *entries, GHashTable *histories, const char *slot);

#endif
