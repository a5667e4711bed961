// Where a loaded module's variables and functions are, and the writing of their addresses to
// wherever its code and its initialisers expect them.
#ifndef GP_DEVICE_GPU_PLACEMENT_H
#define GP_DEVICE_GPU_PLACEMENT_H

#include "device/gpu/blocks.h"
#include "device/gpu/homes.h"

// A pointer in an initialiser, with what it comes to in this module.
typedef struct gp_filled_pointer {
    size_t offset;
    guint64 value;
    gboolean to_program; // it points into a variable of the program's own module
} gp_filled_pointer;

// One gp_storage in one module.
typedef struct gp_placed {
    const gp_symbol *definition;
    CUdeviceptr address;
    gp_home *home;    // NULL if it is in the module
    gboolean fresh;   // the load has given it its initialiser, and nothing has run since
    GArray *pointers; // of gp_filled_pointer, by offset
} gp_placed;

typedef struct gp_placement {
    GArray *storage;       // of gp_placed, as in the image's addresses
    guint64 *words;        // the loaded words
    CUdeviceptr functions; // the table of addresses by number
    gp_block scratch;      // for moves, and for the words on their way to the host
    size_t most_moves;
    CUfunction move_words;
} gp_placement;

// Sets the module's placement, also on failure. Persistent kernels must be parked.
gboolean gp_place_module(gp_gpu *gpu, gp_module *module, GError **error);

// With `release`, the module has been unloaded, and its memory and homes are given back.
void gp_placement_free(gp_gpu *gpu, gp_placement *placement, gboolean release);

gboolean gp_find_global(gp_gpu *gpu, const gp_module *module, const char *symbol,
                        CUdeviceptr *address, GError **error);

const gp_placed *gp_placed_variable(const gp_module *module, const gp_variable *variable);

// Gives it its initialiser.
gboolean gp_placed_restart(gp_gpu *gpu, const gp_placed *placed, CUstream stream, GError **error);

// Runs an array of gp_word_move in the GPU's own stream.
gboolean gp_move_words(gp_gpu *gpu, const gp_placement *placement, const GArray *moves,
                       GError **error);

#endif
