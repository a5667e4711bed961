// The memory in which rewritten code keeps its variables, vtables and literals. A home belongs to a
// key and not to a module, so its address outlasts every commit. All of this needs the park lock.
#ifndef GP_DEVICE_GPU_HOMES_H
#define GP_DEVICE_GPU_HOMES_H

#include "device/gpu/gpu.h"

typedef struct gp_homes gp_homes;

typedef struct gp_home {
    CUdeviceptr address;
    gboolean published; // code may have seen it; until then it holds nothing that matters
    gboolean adopted;   // it is a variable of the program's own module
    GArray *pointers;   // as in gp_placed, from the latest generation that had it; or NULL

    CUdeviceptr allocation;
    size_t size;
    char *key;
    guint modules;
    gboolean permanent;
    GList retired; // its place in the queue of those that no module has
} gp_home;

// The storage's home, which is allocated if it is new. The caller later gives it back.
gp_home *gp_home_take(gp_gpu *gpu, const gp_storage *storage, GError **error);

// Device code may still hold its address, so the memory is not freed at once, and a vtable's never.
void gp_home_give_back(gp_gpu *gpu, gp_home *home);

// Frees the homes that were given back longest ago, down to a small total.
void gp_homes_trim(gp_gpu *gpu);

gp_homes *gp_homes_new(void);
void gp_homes_release(gp_gpu *gpu); // frees the memory of all that no module has
void gp_homes_free(gp_homes *homes);

#endif
