// What the kernels for arrays and the code that plans their launches agree on.
//
// A kernel has one argument, made of 64-bit words: a gp_array_work; a cell for each operand, which
// is its address or a scalar's value; for a reduction a cell with the initial value; the kept axes;
// and the reduced ones. An axis is a gp_array_extent, and then each operand's stride in elements.
#ifndef GP_RUNTIME_KERNELS_ARRAYS_LAUNCH_H
#define GP_RUNTIME_KERNELS_ARRAYS_LAUNCH_H

enum {
    GP_ARRAY_WARP = 32,
    GP_ARRAY_MAP_THREADS = 128,
    GP_ARRAY_REDUCE_THREADS = 256,
    GP_ARRAY_TILE = 32,         // elements on a side
    GP_ARRAY_TILE_PITCH = 33,   // in shared memory, so that a column lies in all the banks
    GP_ARRAY_PACKET_BYTES = 16, // the widest access
};

// How a kernel reaches an operand's part of a packet: some neighbours along the fastest axis.
typedef enum gp_array_access {
    GP_ACCESS_NONE,     // a result that is void
    GP_ACCESS_SCALAR,   // its value is in its cell
    GP_ACCESS_INDEX,    // its value is its offset
    GP_ACCESS_STRIDED,  // an access for each element
    GP_ACCESS_PACKED,   // one aligned access
    GP_ACCESS_REPEATED, // one element for the whole packet
    GP_ACCESS_TILED,    // along the second axis, and then through shared memory
} gp_array_access;

typedef struct gp_array_work {
    unsigned slots[2];          // the function, and the transform or 0
    unsigned long long kept;    // how many elements an output has
    unsigned long long reduced; // how many are folded into each

    // In a map by tiles, the first two axes count tiles, and these are their extents in elements.
    unsigned long long columns, rows;

    // A reduction is cut into segments, one for each blockIdx.y, and those into spans.
    unsigned long long span;
    long long segment_stride; // in the output
    unsigned shift;           // the logarithm of the warps for an output, or of a block's columns
    unsigned has_initial;
} gp_array_work;

// For n below 2^31, n / count is (n + (n * multiplier >> 32)) >> shift.
typedef struct gp_array_extent {
    unsigned long long count;
    unsigned multiplier, shift;
} gp_array_extent;

#endif
