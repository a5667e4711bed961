// What builtin.cu and the code that launches it agree on.
#ifndef GP_RUNTIME_KERNELS_BUILTIN_H
#define GP_RUNTIME_KERNELS_BUILTIN_H

#define GP_BLOCK_THREADS 64
#define GP_MAP_BYTES 64 // for one thread
#define GP_ZIP_BYTES 32 // of each buffer, for one thread

#define GP_REDUCE_WARPS 8         // in a block
#define GP_REDUCE_TILE_BYTES 2048 // for one warp in one step
#define GP_REDUCE_SHARED_BYTES (GP_REDUCE_WARPS * sizeof(double))

// Copies the word at `from` to `to`, unless it equals `value`. With no `from`, it stores `value`.
typedef struct gp_word_move {
    unsigned long long from, to, value;
} gp_word_move;

#endif
