// The specialiser thread: it builds and loads the specialised kernels that launches ask for.
#ifndef GP_BACKGROUND_SPECIALISER_H
#define GP_BACKGROUND_SPECIALISER_H

#include "transaction/runtime.h"

typedef struct gp_specialiser gp_specialiser;

// NULL without a GPU. The thread starts when the first kernel is hot. The rest accept NULL.
gp_specialiser *gp_specialiser_new(plugin_runtime *runtime);

// Waits for the thread, after gp_runtime_stop(). Kernels may still be launched until the second.
void gp_specialiser_join(gp_specialiser *specialiser);
void gp_specialiser_free(gp_specialiser *specialiser);

// Waits until every kernel that has been launched is specialised for its present bindings, or has
// been refused.
gboolean gp_specialiser_wait(gp_specialiser *specialiser, GError **error);

#endif
