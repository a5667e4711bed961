#include "device/operations.h"

#include "device/kernel.h"

#include <builtin.h>

enum { WARP = 32, WARPS = GP_BLOCK_THREADS / WARP };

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

static size_t element_size(const gp_operation *op) {
    return op->wide ? sizeof(double) : sizeof(float);
}

static gboolean enqueue(gp_pass *pass, const gp_operation *op, size_t blocks,
                        void *const *arguments, GError **error) {
    const plugin_launch_config config = {
        .grid = {(unsigned)MIN(blocks, G_MAXUINT)},
        .block = {GP_BLOCK_THREADS},
        .shared_bytes = op->kind == GP_REDUCE ? GP_REDUCE_SHARED_BYTES : 0,
    };
    return gp_kernel_enqueue(kernel_for(pass->visit.gpu, op), pass, &config, arguments, error);
}

// Folds `count` elements into at most `most` results, and stores how many.
static gboolean fold(gp_pass *pass, gp_operation *op, CUdeviceptr input, CUdeviceptr output,
                     size_t *count, size_t most, GError **error) {
    const size_t tile = (size_t)WARP * GP_REDUCE_BYTES / element_size(op);
    size_t span = tile * MAX(1, divide_up(*count, most * WARPS * tile));
    const size_t blocks = MAX(1, divide_up(*count, WARPS * span));
    bool last = most == 1;
    float narrow = (float)op->initial;
    void *const arguments[] = {
        &op->slot, &input, &output, count, &span, op->wide ? (void *)&op->initial : &narrow, &last};
    const gboolean launched = enqueue(pass, op, blocks, arguments, error);
    *count = blocks;
    return launched;
}

static gboolean reduce(gp_pass *pass, gp_operation *op, GError **error) {
    gp_gpu *gpu = pass->visit.gpu;
    const CUdeviceptr input = gp_address_of(op->input);
    const CUdeviceptr result = gp_address_of(op->output);
    size_t count = op->count;
    if (count * element_size(op) <= (size_t)GP_BLOCK_THREADS * GP_REDUCE_BYTES)
        return fold(pass, op, input, result, &count, 1, error);

    // A captured allocation would be a node that keeps the graph from being cloned.
    const size_t bytes = GP_REDUCE_BLOCKS * element_size(op);
    CUdeviceptr partials = 0;
    if (!gp_visit_relax(&pass->visit, error) ||
        !(pass->capture ? gp_capture_allocate(gpu, pass->capture, bytes, &partials, error)
                        : GP_CU(gpu, error, MemAllocFromPoolAsync, &partials, bytes, gpu->pool,
                                pass->stream)))
        return FALSE;
    const gboolean launched = fold(pass, op, input, partials, &count, GP_REDUCE_BLOCKS, error) &&
                              fold(pass, op, partials, result, &count, 1, error);
    if (!pass->capture)
        gpu->cu.MemFreeAsync(partials, pass->stream);
    return launched;
}

gboolean gp_operations_launch(gp_device *device, const gp_operation *operation,
                              plugin_stream stream, GError **error) {
    gp_operation op = *operation;
    g_auto(gp_pass) pass = {0};
    if (!gp_pass_begin(&pass, (gp_gpu *)device, stream, error))
        return FALSE;
    if (op.kind == GP_REDUCE)
        return reduce(&pass, &op, error);
    const size_t blocks = divide_up(
        op.count, (size_t)GP_BLOCK_THREADS * (op.kind == GP_ZIP ? GP_ZIP_BYTES : GP_MAP_BYTES) /
                      element_size(&op));
    void *const zip[] = {&op.slot, &op.input, &op.second, &op.output, &op.count};
    void *const map[] = {op.kind == GP_MAP ? (void *)&op.slot : &op.second, &op.input, &op.output,
                         &op.count};
    return enqueue(&pass, &op, blocks, op.kind == GP_ZIP ? zip : map, error);
}
