// What builtin.cu and the code that launches it agree on.
#ifndef GP_RUNTIME_KERNELS_BUILTIN_H
#define GP_RUNTIME_KERNELS_BUILTIN_H

#define GP_BLOCK_THREADS 64
#define GP_MAP_BYTES 64 // for one thread
#define GP_ZIP_BYTES 32 // of each buffer, for one thread

#define GP_REDUCE_WARPS 8         // in a block
#define GP_REDUCE_TILE_BYTES 2048 // for one warp in one step
#define GP_REDUCE_SHARED_BYTES (GP_REDUCE_WARPS * sizeof(double))

// A warp of a reduction takes more tiles once there are blocks enough to fill any GPU, but only a
// few: with spans of 128 KiB, an H200 reads a tenth slower than with 32 KiB.
#define GP_REDUCE_ENOUGH_BLOCKS 4096
#define GP_REDUCE_MOST_TILES 16

typedef enum gp_move_kind {
    GP_MOVE_COPY,    // the word at the address `operand`
    GP_MOVE_STORE,   // `value`
    GP_MOVE_REPLACE, // `value`, if the word is `operand` now
} gp_move_kind;

// What to write to the eight bytes at `to`. In a packed struct they need not be aligned.
typedef struct gp_word_move {
    unsigned long long to, operand, value;
    gp_move_kind kind;
} gp_word_move;

#endif
