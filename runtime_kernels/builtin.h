// What builtin.cu and the code that launches it agree on.
#ifndef GP_RUNTIME_KERNELS_BUILTIN_H
#define GP_RUNTIME_KERNELS_BUILTIN_H

#define GP_BLOCK_THREADS 64
#define GP_MAP_BYTES 64       // for one thread
#define GP_ZIP_BYTES 32       // of each buffer, for one thread
#define GP_REDUCE_BYTES 512   // for one thread in one step
#define GP_REDUCE_BLOCKS 4096 // at most, in the first of two passes
#define GP_REDUCE_SHARED_BYTES (GP_BLOCK_THREADS * (GP_REDUCE_BYTES + 16))

// Copies the word at `from` to `to`, unless it equals `value`. With no `from`, it stores `value`.
typedef struct gp_word_move {
    unsigned long long from, to, value;
} gp_word_move;

#endif
