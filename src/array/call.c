#include "array/call.h"

#include "base/error.h"

#include <string.h>

static const gp_array_function *applied(const gp_array_call *call) {
    return call->transform.signature ? &call->transform : &call->function;
}

// Gives an operand's error its subject.
static gboolean blame(const gp_array_call *call, guint operand, GError **error) {
    const gp_array_function *function = applied(call);
    const gboolean output = call->operands[operand].role == GP_ROLE_OUTPUT;
    if (call->reduces && output)
        g_prefix_error(error, "the output of '%s' ", call->function.name);
    else
        g_prefix_error(error, "%s %u of '%s' ", output ? "output" : "input",
                       function->signature->arguments[operand].position + 1, function->name);
    return FALSE;
}

static gboolean check_count(const gp_array_function *function, const char *what, size_t wanted,
                            size_t given, GError **error) {
    return wanted == given ||
           gp_fail(error, PLUGIN_ERROR_ARGUMENT, "'%s' is a %s, which has %zu %s%s, not %zu",
                   function->name, function->signature->type_name, wanted, what,
                   wanted == 1 ? "" : "s", given);
}

static gboolean add_operand(gp_array_call *call, const gp_array_argument *argument,
                            const plugin_array *inputs, const plugin_array *outputs,
                            GError **error) {
    gp_operand *operand = &call->operands[call->count++];
    *operand = (gp_operand){.element = argument->element, .role = argument->role};
    if (argument->role != GP_ROLE_INPUT && argument->role != GP_ROLE_OUTPUT)
        return TRUE;
    const plugin_array *arrays = argument->role == GP_ROLE_INPUT ? inputs : outputs;
    return gp_operand_bind(operand, &arrays[argument->position], call->device, error) ||
           blame(call, call->count - 1, error);
}

static gboolean add_operands(gp_array_call *call, const plugin_array *inputs,
                             const plugin_array *outputs, GError **error) {
    const gp_array_signature *signature = applied(call)->signature;
    const guint arguments = call->reduces && !call->transform.signature ? 1 : signature->count;
    call->count = 0;
    for (guint i = 0; i < arguments; i++) {
        if (!add_operand(call, &signature->arguments[i], inputs, outputs, error))
            return FALSE;
    }
    return add_operand(call, &signature->arguments[signature->count], inputs, outputs, error);
}

static gboolean has_shape(const plugin_array *array, const gp_array_shape *shape) {
    return array->ndim == shape->ndim &&
           (!shape->ndim || memcmp(array->shape, shape->extents,
                                   (size_t)shape->ndim * sizeof *shape->extents) == 0);
}

static gboolean broadcasts_to(const plugin_array *array, const gp_array_shape *shape) {
    const int32_t added = shape->ndim - array->ndim;
    for (int32_t i = 0; added >= 0 && i < array->ndim; i++) {
        if (array->shape[i] != 1 && array->shape[i] != shape->extents[added + i])
            return FALSE;
    }
    return added >= 0;
}

static gboolean refuse_shape(const gp_array_call *call, guint operand, const plugin_array *array,
                             const char *relation, const gp_array_shape *shape, GError **error) {
    g_autofree char *own = gp_array_shape_describe(array->ndim, array->shape);
    g_autofree char *wanted = gp_array_shape_describe(shape->ndim, shape->extents);
    gp_fail(error, PLUGIN_ERROR_ARGUMENT, "has the shape %s, %s %s", own, relation, wanted);
    return blame(call, operand, error);
}

static gboolean has_axis(guint64 axes, int32_t axis) {
    return (gboolean)(axes >> (guint32)axis % PLUGIN_MAX_AXES & 1);
}

// Shares the axes between `kept` and `reduced`, which has those whose bits are set.
static void lay_out(gp_array_call *call, const gp_array_shape *shape, guint64 reduced) {
    gp_axes_init(&call->kept, call->count);
    gp_axes_init(&call->reduced, call->count);
    gp_axis *axes[PLUGIN_MAX_AXES];
    gint64 index_strides[PLUGIN_MAX_AXES];
    gint64 counted = 1;
    for (int32_t i = shape->ndim - 1; i >= 0; i--) {
        const gboolean folded = has_axis(reduced, i);
        axes[i] = gp_axes_add(folded ? &call->reduced : &call->kept, shape->extents[i]);
        index_strides[i] = folded || !call->reduces ? counted : 0;
        counted *= index_strides[i] ? shape->extents[i] : 1;
    }
    for (guint number = 0; number < call->count; number++) {
        const gp_operand *operand = &call->operands[number];
        gint64 strides[PLUGIN_MAX_AXES];
        if (operand->array)
            gp_array_strides(operand->array, shape->ndim, strides);
        for (int32_t i = 0; operand->element && i < shape->ndim; i++)
            axes[i]->strides[number] = operand->array ? strides[i] : index_strides[i];
    }
}

static gboolean is_in_place(const gp_array_call *call, guint output, guint input) {
    const gp_operand *a = &call->operands[output];
    const gp_operand *b = &call->operands[input];
    gboolean same = !call->reduces && b->role == GP_ROLE_INPUT && a->data == b->data &&
                    a->element->shown.size == b->element->shown.size;
    for (guint i = 0; same && i < call->kept.rank; i++)
        same = call->kept.axis[i].strides[output] == call->kept.axis[i].strides[input];
    return same;
}

static gboolean check_overlaps(const gp_array_call *call, GError **error) {
    for (guint i = 0; i < call->count; i++) {
        for (guint j = 0; call->operands[i].role == GP_ROLE_OUTPUT && j < call->count; j++) {
            const gp_operand *other = &call->operands[j];
            if (i == j || !other->array || !gp_operands_overlap(&call->operands[i], other) ||
                is_in_place(call, i, j))
                continue;
            const gboolean input = other->role == GP_ROLE_INPUT;
            gp_fail(error, PLUGIN_ERROR_ARGUMENT, "overlaps %s %u%s", input ? "input" : "output",
                    applied(call)->signature->arguments[j].position + 1,
                    input && !call->reduces ? ", and has another layout" : "");
            return blame(call, i, error);
        }
    }
    return TRUE;
}

gboolean gp_array_call_map(gp_array_call *call, const plugin_array *inputs, size_t input_count,
                           const plugin_array *outputs, size_t output_count, gboolean update,
                           GError **error) {
    const plugin_array_signature *takes = &call->function.signature->shown;
    call->reduces = FALSE;
    call->update = update;
    call->initial.data = NULL;
    if (!check_count(&call->function, "input", takes->input_count, input_count, error) ||
        !check_count(&call->function, "output", takes->output_count, output_count, error) ||
        !add_operands(call, inputs, outputs, error))
        return FALSE;
    gp_array_shape shape;
    shape.ndim = outputs->ndim;
    for (int32_t i = 0; i < shape.ndim; i++)
        shape.extents[i] = outputs->shape[i];
    call->leader = 0;
    for (guint i = 0; i < call->count; i++) {
        const gp_operand *operand = &call->operands[i];
        if (operand->role == GP_ROLE_INPUT && !broadcasts_to(operand->array, &shape))
            return refuse_shape(call, i, operand->array, "which does not broadcast to the output's",
                                &shape, error);
        if (operand->role == GP_ROLE_OUTPUT && !has_shape(operand->array, &shape))
            return refuse_shape(call, i, operand->array, "but output 1 has", &shape, error);
        call->leader = operand->role == GP_ROLE_OUTPUT ? i : call->leader;
    }
    lay_out(call, &shape, 0);
    gp_axes_sort(&call->kept, call->leader);
    gp_axes_collapse(&call->kept);
    return check_overlaps(call, error);
}

static gboolean is_same_type(const gp_element *a, const gp_element *b) {
    return a && b && g_str_equal(a->spelling, b->spelling);
}

static gboolean check_functions(const gp_array_call *call, size_t input_count, GError **error) {
    const gp_array_signature *fold = call->function.signature;
    const gp_array_signature *transform = call->transform.signature;
    const gp_element *total = gp_array_result(fold);
    if (fold->count != 2 || fold->shown.input_count != 2 ||
        !is_same_type(total, fold->arguments[0].element) ||
        !is_same_type(total, fold->arguments[1].element))
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                       "'%s' is a %s, and a reduction needs a T(T, T)", call->function.name,
                       fold->type_name);
    if (!transform)
        return input_count == 1 ||
               gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                       "a reduction with no transform has 1 input, not %zu", input_count);
    if (transform->shown.output_count != 1 || !is_same_type(total, gp_array_result(transform)))
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                       "the transform '%s' is a %s, but must return the %s that '%s' reduces, and "
                       "have no other output",
                       call->transform.name, transform->type_name, total->shown.type_name,
                       call->function.name);
    if (!transform->shown.input_count)
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                       "the transform '%s' is a %s, which has no input to give a shape",
                       call->transform.name, transform->type_name);
    return check_count(&call->transform, "input", transform->shown.input_count, input_count, error);
}

static gboolean read_axes(const plugin_array_reduce_options *options, int32_t ndim,
                          guint64 *reduced, GError **error) {
    if (options->axis_count && !options->axes)
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "'axis_count' is %zu, but 'axes' is NULL",
                       options->axis_count);
    *reduced = options->axes ? 0 : G_MAXUINT64;
    for (size_t i = 0; i < options->axis_count; i++) {
        const int32_t axis = options->axes[i];
        if (axis < -ndim || axis >= ndim)
            return gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                           "cannot reduce along axis %d, since the input has %d %s", axis, ndim,
                           ndim == 1 ? "axis" : "axes");
        const guint64 bit = G_GUINT64_CONSTANT(1) << (axis < 0 ? axis + ndim : axis);
        if (*reduced & bit)
            return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "axis %d is given twice", axis);
        *reduced |= bit;
    }
    return TRUE;
}

// An output with an axis of 1 for each reduced one, whether or not it was given so.
typedef struct padded_output {
    plugin_array array;
    gp_array_shape shape;
    int64_t strides[PLUGIN_MAX_AXES];
} padded_output;

static gboolean pad_output(const gp_array_call *call, const plugin_array *output,
                           const gp_array_shape *shape, guint64 reduced, padded_output *padded,
                           GError **error) {
    gp_array_shape without = {0};
    padded->shape.ndim = shape->ndim;
    for (int32_t i = 0; i < shape->ndim; i++) {
        padded->shape.extents[i] = has_axis(reduced, i) ? 1 : shape->extents[i];
        if (!has_axis(reduced, i))
            without.extents[without.ndim++] = shape->extents[i];
    }
    padded->array = *output;
    if (has_shape(output, &padded->shape))
        return TRUE;
    if (!has_shape(output, &without))
        return refuse_shape(call, call->count - 1, output, "but the reduction gives", &without,
                            error);
    padded->array.ndim = shape->ndim;
    padded->array.shape = padded->shape.extents;
    padded->array.strides = output->strides ? padded->strides : NULL;
    for (int32_t i = 0, own = 0; output->strides && i < shape->ndim; i++)
        padded->strides[i] = has_axis(reduced, i) ? 0 : output->strides[own++];
    return TRUE;
}

static gboolean read_initial(gp_array_call *call, const plugin_array *initial, GError **error) {
    call->initial =
        (gp_operand){.element = gp_array_result(call->function.signature), .role = GP_ROLE_INPUT};
    if (!initial)
        return gp_axes_count(&call->reduced) || !gp_axes_count(&call->kept) ||
               gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                       "'%s' has no elements to reduce, so it needs an initial value",
                       call->function.name);
    if (initial->ndim || initial->device.memory != PLUGIN_MEMORY_HOST)
        gp_fail(error, PLUGIN_ERROR_ARGUMENT, "must be a scalar: on the host, with no axes");
    else if (gp_operand_bind(&call->initial, initial, call->device, error))
        return TRUE;
    g_prefix_error(error, "the initial value of '%s' ", call->function.name);
    return FALSE;
}

// The input that has the most memory to be read.
static guint largest_input(const gp_array_call *call) {
    guint largest = 0;
    guint64 most = 0;
    for (guint i = 0; i < call->count; i++) {
        const guint64 reach = gp_axes_reach(&call->kept, i) + gp_axes_reach(&call->reduced, i) + 1;
        if (call->operands[i].role == GP_ROLE_INPUT && reach > most) {
            largest = i;
            most = reach;
        }
    }
    return largest;
}

gboolean gp_array_call_reduce(gp_array_call *call, const plugin_array *inputs, size_t input_count,
                              const plugin_array *output,
                              const plugin_array_reduce_options *options, GError **error) {
    call->reduces = TRUE;
    call->update = FALSE;
    if (!check_functions(call, input_count, error) || !add_operands(call, inputs, output, error))
        return FALSE;
    gp_array_shape shape;
    shape.ndim = 0;
    for (guint i = 0; i < call->count; i++) {
        if (call->operands[i].role == GP_ROLE_INPUT &&
            !gp_array_shape_join(&shape, call->operands[i].array, error))
            return blame(call, i, error);
    }
    guint64 reduced = 0;
    padded_output padded;
    if (!read_axes(options, shape.ndim, &reduced, error) ||
        !pad_output(call, output, &shape, reduced, &padded, error))
        return FALSE;
    call->operands[call->count - 1].array = &padded.array;
    lay_out(call, &shape, reduced);
    call->operands[call->count - 1].array = output;
    call->leader = largest_input(call);
    gp_axes_sort(&call->kept, call->leader);
    gp_axes_collapse(&call->kept);
    gp_axes_collapse(&call->reduced);
    return check_overlaps(call, error) && read_initial(call, options->initial, error);
}
