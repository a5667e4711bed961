#include "device/gpu/operations.h"

#include "device/gpu/launch.h"
#include "device/gpu/scratch.h"

#include <builtin.h>

enum { WARP = 32, MOST_TILES_IN_LAST_PASS = 4 };

void gp_operations_declare(gp_gpu *gpu) {
    static const char *const names[] = {
        [GP_MAP] = "map", [GP_ZIP] = "zip", [GP_MAP_EACH] = "map_each", [GP_REDUCE] = "reduce"};
    for (int kind = 0; kind < GP_OPERATION_KINDS; kind++) {
        for (int wide = 0; wide < 2; wide++) {
            g_autofree char *name =
                g_strdup_printf("gpuplug_%s_%s", names[kind], wide ? "double" : "float");
            gpu->operations[kind][wide] = gp_kernel_new(gpu, name, 0);
            // Beyond the default, with what the plugins' own shared memory takes.
            if (kind == GP_REDUCE)
                gp_kernel_preset_attribute(gpu->operations[kind][wide],
                                           CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                           GP_REDUCE_SHARED_BYTES);
        }
    }
}

static gp_kernel *kernel_for(const gp_gpu *gpu, const gp_operation *op) {
    return gpu->operations[op->kind][op->wide != FALSE];
}

gboolean gp_operations_warm(gp_device *device, const gp_operation *operation, GError **error) {
    return gp_kernel_warm(kernel_for((gp_gpu *)device, operation), error);
}

static size_t divide_up(size_t a, size_t b) {
    return a / b + (a % b != 0);
}

static gboolean enqueue(gp_submission *submission, const gp_operation *op, size_t blocks,
                        void *const *arguments, GError **error) {
    const plugin_launch_config config = {
        .grid = {(unsigned)MIN(blocks, G_MAXUINT)},
        .block = {op->kind == GP_REDUCE ? GP_REDUCE_WARPS * WARP : GP_BLOCK_THREADS},
        .shared_bytes = op->kind == GP_REDUCE ? GP_REDUCE_SHARED_BYTES : 0,
    };
    return gp_kernel_enqueue(kernel_for(submission->scope.gpu, op), submission, &config, arguments,
                             error);
}

// One pass, in which each warp folds `span` elements and each block writes one.
static gboolean fold(gp_submission *submission, gp_operation op, size_t blocks, size_t span,
                     GError **error) {
    bool last = blocks == 1;
    float narrow = (float)op.initial;
    void *const arguments[] = {&op.slot,  &op.input, &op.output,
                               &op.count, &span,     op.wide ? (void *)&op.initial : &narrow,
                               &last};
    return enqueue(submission, &op, blocks, arguments, error);
}

static gboolean reduce(gp_submission *submission, const gp_operation *op, GError **error) {
    const size_t tile = GP_REDUCE_TILE_BYTES / gp_operation_element_size(op);
    const size_t tiles_in_one_block = MAX(1, divide_up(op->count, GP_REDUCE_WARPS * tile));
    if (tiles_in_one_block <= MOST_TILES_IN_LAST_PASS)
        return fold(submission, *op, 1, tiles_in_one_block * tile, error);

    const size_t tiles =
        MIN(divide_up(tiles_in_one_block, GP_REDUCE_ENOUGH_BLOCKS), GP_REDUCE_MOST_TILES);
    const size_t blocks = divide_up(tiles_in_one_block, tiles);
    const CUdeviceptr partials =
        gp_scratch_take(submission, blocks * gp_operation_element_size(op), error);
    if (!partials)
        return FALSE;
    gp_operation first = *op;
    gp_operation rest = *op;
    rest.input = first.output = gp_pointer_at(partials);
    rest.count = blocks;
    const gboolean launched =
        fold(submission, first, blocks, tiles * tile, error) && reduce(submission, &rest, error);
    gp_scratch_return(submission, partials);
    return launched;
}

gboolean gp_operations_launch(gp_device *device, const gp_operation *operation,
                              plugin_stream stream, GError **error) {
    gp_operation op = *operation;
    g_auto(gp_submission) submission = {0};
    if (!gp_submission_begin(&submission, (gp_gpu *)device, stream, error))
        return FALSE;
    if (op.kind == GP_REDUCE)
        return reduce(&submission, &op, error);
    const size_t blocks = divide_up(
        op.count, (size_t)GP_BLOCK_THREADS * (op.kind == GP_ZIP ? GP_ZIP_BYTES : GP_MAP_BYTES) /
                      gp_operation_element_size(&op));
    void *const zip[] = {&op.slot, &op.input, &op.second, &op.output, &op.count};
    void *const map[] = {op.kind == GP_MAP ? (void *)&op.slot : &op.second, &op.input, &op.output,
                         &op.count};
    return enqueue(&submission, &op, blocks, op.kind == GP_ZIP ? zip : map, error);
}
