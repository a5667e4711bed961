// Applies a function of any interface to arrays, and reduces arrays with one. The rules in plugin.h
// apply.
//
// A function's interface says which arrays it takes:
//
//     T, const T &     an input
//     the result, T &  an output, in that order
//     plugin_index     no array: the element's position, counted in row-major order
//
// T is a number, bool, __half, __nv_bfloat16, a complex number, an enum, a pointer, or a plain
// struct of up to 256 bytes. An array must have exactly that type: none is converted.
//
// The first call for an interface and a kind of layout compiles a kernel, or takes it from the
// cache, and waits as plugin_load() does. Later calls only launch. They are ordered in `stream`,
// and may be captured into a graph. The descriptions are not kept; the memory must be valid until
// the stream has run the operation. An output may be an input with the same layout, but must not
// overlap one otherwise.
#ifndef GPUPLUG_ARRAY_H
#define GPUPLUG_ARRAY_H

#include <gpuplug/error.h>

enum {
    PLUGIN_MAX_AXES = 32,  // of one array
    PLUGIN_MAX_ARRAYS = 64 // in one call
};

// Where an array's memory is. The numbers are DLPack's.
typedef enum plugin_memory {
    PLUGIN_MEMORY_HOST = 1,     // for the CPU; on a GPU, only for a scalar
    PLUGIN_MEMORY_GPU = 2,      // for that GPU
    PLUGIN_MEMORY_PINNED = 3,   // page-locked host memory, for either
    PLUGIN_MEMORY_MANAGED = 13, // for either
} plugin_memory;

// The numbers are DLPack's.
typedef enum plugin_type_code {
    PLUGIN_TYPE_INT = 0,
    PLUGIN_TYPE_UINT = 1,
    PLUGIN_TYPE_FLOAT = 2,
    PLUGIN_TYPE_OPAQUE = 3, // a pointer, with 64 bits; or a struct, with 8 and a lane for each byte
    PLUGIN_TYPE_BFLOAT = 4,
    PLUGIN_TYPE_COMPLEX = 5, // its bits count both parts
    PLUGIN_TYPE_BOOL = 6,
} plugin_type_code;

// An element's type: a float is {PLUGIN_TYPE_FLOAT, 32, 1}. A struct whose members are all of one
// number type, such as float3, also takes that type with a lane for each member; and if they are
// two floats or doubles, the complex type.
typedef struct plugin_array_type {
    uint8_t code; // a plugin_type_code
    uint8_t bits;
    uint16_t lanes;
} plugin_array_type;

typedef struct plugin_array_device {
    int32_t memory;  // a plugin_memory
    int32_t ordinal; // of the GPU, for PLUGIN_MEMORY_GPU
} plugin_array_device;

// It has the layout of DLPack's DLTensor, so a pointer to one of those may be cast. It never grows.
//
// An input in PLUGIN_MEMORY_HOST with no axes is a scalar, and is read during the call. If it is an
// integer or a real number it is converted to the argument's type, unless that cannot hold it.
typedef struct plugin_array {
    void *data;
    plugin_array_device device;
    int32_t ndim;
    plugin_array_type type;
    const int64_t *shape;
    const int64_t *strides; // in elements, of any sign; NULL for row-major with no gaps
    uint64_t byte_offset;   // from `data` to the first element
} plugin_array;

typedef struct plugin_array_map_options {
    size_t size;
    plugin_stream stream;
    bool update; // a `T &` starts with the output's element, and not with zeros
} plugin_array_map_options;

// Calls `function` for each element of the outputs, which have one shape. The inputs are broadcast
// to that.
PLUGIN_API plugin_status plugin_array_map(plugin_runtime *runtime, plugin_slot function,
                                          const plugin_array *inputs, size_t input_count,
                                          const plugin_array *outputs, size_t output_count,
                                          const plugin_array_map_options *options,
                                          plugin_error **error);

typedef struct plugin_array_reduce_options {
    size_t size;
    plugin_stream stream;
    // A function that returns a T, and has no other output. It is applied to the inputs, which are
    // broadcast together, and its results are what is reduced. Its plugin_index counts along the
    // reduced axes only. Default: there is one input, of T.
    plugin_slot transform;
    const int32_t *axes; // to reduce; -1 is the last. Default: all
    size_t axis_count;
    // A scalar that goes first in each result. Default: none, so reducing no elements is refused.
    const plugin_array *initial;
} plugin_array_reduce_options;

// Folds elements, in row-major order, with a T(T, T) that must be associative; it need not be
// commutative. Its arguments may be `const T &`. `output` has the inputs' shape without the reduced
// axes, or with 1 for each, and must not overlap an input.
PLUGIN_API plugin_status plugin_array_reduce(plugin_runtime *runtime, plugin_slot function,
                                             const plugin_array *inputs, size_t input_count,
                                             const plugin_array *output,
                                             const plugin_array_reduce_options *options,
                                             plugin_error **error);

// What an argument's or a member's elements are.
typedef struct plugin_element {
    const char *type_name; // in C++: "float", "__half", "Best"
    plugin_array_type type;
    size_t size, alignment;
    // A struct's members. There are none for a union, or for a struct with bit-fields or one whose
    // layout is not known, which are only bytes.
    const struct plugin_element *const *members;
    size_t member_count;
    // Of a member only.
    const char *name;
    size_t offset;
    size_t count; // 1, or all the elements of a member that is an array
} plugin_element;

typedef struct plugin_array_signature {
    const plugin_element *const *inputs;
    size_t input_count;
    const plugin_element *const *outputs;
    size_t output_count;
} plugin_array_signature;

// Stores which arrays `function` takes, or says why it cannot be applied to any. Nothing is
// compiled. The result is owned by the runtime, for its life.
PLUGIN_API plugin_status plugin_array_signature_of(plugin_runtime *runtime, plugin_slot function,
                                                   const plugin_array_signature **signature,
                                                   plugin_error **error);

// Where the runtime's arrays are, and those from plugin_allocate().
PLUGIN_API plugin_array_device plugin_array_device_of(const plugin_runtime *runtime);

// Stores the shape to which `arrays` broadcast, by NumPy's rules. `shape` has room for
// PLUGIN_MAX_AXES.
PLUGIN_API plugin_status plugin_array_broadcast(const plugin_array *arrays, size_t count,
                                                int32_t *ndim, int64_t *shape,
                                                plugin_error **error);

#endif
