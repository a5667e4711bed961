#include "array/operand.h"

#include "base/error.h"
#include "base/number.h"
#include "base/scalar.h"

#include <string.h>

// No memory is that large, and below it no sum or product of offsets overflows.
#define MOST_ELEMENTS (G_GINT64_CONSTANT(1) << 48)

char *gp_array_shape_describe(int32_t ndim, const int64_t *extents) {
    GString *text = g_string_new("(");
    for (int32_t i = 0; i < ndim; i++)
        g_string_append_printf(text, "%s%" G_GINT64_FORMAT, i ? ", " : "", extents[i]);
    return g_string_free(g_string_append_c(text, ')'), FALSE);
}

static gboolean check_extents(int32_t ndim, const int64_t *extents, const char *verb,
                              GError **error) {
    gint64 count = 1;
    for (int32_t i = 0; i < ndim; i++) {
        if (extents[i] >= 0 && !__builtin_mul_overflow(count, MAX(1, extents[i]), &count) &&
            count <= MOST_ELEMENTS)
            continue;
        g_autofree char *shape = gp_array_shape_describe(ndim, extents);
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "%s the shape %s, which is %s", verb, shape,
                       extents[i] < 0 ? "negative" : "too large");
    }
    return TRUE;
}

gboolean gp_array_check_shape(const plugin_array *array, GError **error) {
    if (array->ndim < 0 || array->ndim > PLUGIN_MAX_AXES)
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "has %d axes, and may have 0 to %d",
                       array->ndim, PLUGIN_MAX_AXES);
    if (array->ndim && !array->shape)
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "has axes, but its shape is NULL");
    return check_extents(array->ndim, array->shape, "has", error);
}

gboolean gp_array_shape_join(gp_array_shape *shape, const plugin_array *array, GError **error) {
    gp_array_shape joined;
    joined.ndim = MAX(shape->ndim, array->ndim);
    for (int32_t back = 1; back <= joined.ndim; back++) {
        const int64_t ours = back <= shape->ndim ? shape->extents[shape->ndim - back] : 1;
        const int64_t theirs = back <= array->ndim ? array->shape[array->ndim - back] : 1;
        joined.extents[joined.ndim - back] = ours == 1 ? theirs : ours;
        if (ours == theirs || ours == 1 || theirs == 1)
            continue;
        g_autofree char *own = gp_array_shape_describe(array->ndim, array->shape);
        g_autofree char *others = gp_array_shape_describe(shape->ndim, shape->extents);
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                       "has the shape %s, which does not broadcast with %s", own, others);
    }
    shape->ndim = joined.ndim;
    memcpy(shape->extents, joined.extents, (size_t)joined.ndim * sizeof *joined.extents);
    return check_extents(shape->ndim, shape->extents, "makes", error);
}

void gp_array_strides(const plugin_array *array, int32_t ndim, gint64 *strides) {
    gint64 dense = 1;
    for (int32_t back = 1; back <= ndim; back++) {
        const int32_t own = array->ndim - back;
        const gboolean moves = own >= 0 && array->shape[own] > 1;
        strides[ndim - back] = !moves ? 0 : array->strides ? array->strides[own] : dense;
        dense *= moves ? array->shape[own] : 1;
    }
}

static gint64 count_of(const plugin_array *array) {
    gint64 count = 1;
    for (int32_t i = 0; i < array->ndim; i++)
        count *= array->shape[i];
    return count;
}

static char *describe_device(plugin_array_device device) {
    switch (device.memory) {
    case PLUGIN_MEMORY_HOST:
        return g_strdup("the host");
    case PLUGIN_MEMORY_GPU:
        return g_strdup_printf("GPU %d", device.ordinal);
    default:
        return g_strdup_printf("DLPack's device type %d", device.memory);
    }
}

static gboolean check_device(plugin_array_device own, plugin_array_device wanted, GError **error) {
    if (own.memory == PLUGIN_MEMORY_PINNED || own.memory == PLUGIN_MEMORY_MANAGED ||
        (own.memory == wanted.memory &&
         (own.memory == PLUGIN_MEMORY_HOST || own.ordinal == wanted.ordinal)))
        return TRUE;
    g_autofree char *is = describe_device(own);
    g_autofree char *runs = describe_device(wanted);
    return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "is on %s, but the runtime runs on %s", is, runs);
}

static gboolean check_strides(const gp_operand *operand, GError **error) {
    const plugin_array *array = operand->array;
    for (int32_t i = 0; array->strides && i < array->ndim; i++) {
        gint64 reach = 0;
        if (__builtin_mul_overflow(array->strides[i], array->shape[i] - 1, &reach) ||
            reach > MOST_ELEMENTS || reach < -MOST_ELEMENTS)
            return gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                           "has the stride %" G_GINT64_FORMAT " on axis %d, which is too large",
                           array->strides[i], i);
        if (operand->role == GP_ROLE_OUTPUT && array->shape[i] > 1 && !reach)
            return gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                           "has the stride 0 on axis %d, so its elements share memory", i);
    }
    return TRUE;
}

// A real or complex number: the kind and size of one part, and how many there are. None for others.
typedef struct number_parts {
    gp_scalar_kind kind;
    size_t size, count;
} number_parts;

static number_parts parts_of(plugin_array_type type) {
    const size_t count = type.code == PLUGIN_TYPE_COMPLEX ? 2 : 1;
    const size_t size = type.bits / 8 / count;
    if (type.lanes != 1 || !size || type.bits & (type.bits - 1))
        return (number_parts){0};
    switch (type.code) {
    case PLUGIN_TYPE_BOOL:
        return (number_parts){GP_BOOLEAN, size, size == 1};
    case PLUGIN_TYPE_INT:
        return (number_parts){GP_SIGNED, size, 1};
    case PLUGIN_TYPE_UINT:
        return (number_parts){GP_UNSIGNED, size, 1};
    case PLUGIN_TYPE_BFLOAT:
        return (number_parts){GP_BFLOAT, size, size == 2};
    case PLUGIN_TYPE_FLOAT:
    case PLUGIN_TYPE_COMPLEX:
        return (number_parts){GP_REAL, size, size > 1 ? count : 0};
    default:
        return (number_parts){0};
    }
}

static gboolean refuse_type(const gp_operand *operand, GError **error) {
    g_autofree char *found = gp_array_type_describe(operand->array->type);
    g_autofree char *wanted = gp_element_describe(operand->element);
    return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "is %s, but must be %s", found, wanted);
}

static gboolean convert_scalar(gp_operand *operand, GError **error) {
    const gp_element *element = operand->element;
    const number_parts from = parts_of(operand->array->type);
    // A struct such as float2 counts as complex only for a value that is.
    const number_parts to =
        from.count == 2 && element->lanes.code == PLUGIN_TYPE_FLOAT && element->lanes.lanes == 2
            ? (number_parts){GP_REAL, element->lanes.bits / 8, 2}
            : parts_of(element->shown.type);
    if (!from.count || from.count > to.count || from.size > sizeof(guint64))
        return refuse_type(operand, error);
    memset(operand->converted, 0, sizeof operand->converted);
    for (size_t i = 0; i < from.count; i++) {
        const long double part =
            gp_scalar_fetch(from.kind, from.size, operand->data + i * from.size);
        if (gp_scalar_store(to.kind, to.size, part, (char *)operand->converted + i * to.size))
            continue;
        g_autofree char *wanted = gp_element_describe(element);
        g_autofree char *value = gp_scalar_is_integer(from.kind)
                                     ? g_strdup_printf("%.0Lf", part)
                                     : g_strdup(gp_number_format((double)part, GP_DOUBLE).text);
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "is %s, which %s cannot hold", value, wanted);
    }
    operand->data = (char *)operand->converted;
    return TRUE;
}

gboolean gp_operand_bind(gp_operand *operand, const plugin_array *array, plugin_array_device device,
                         GError **error) {
    const plugin_element *element = &operand->element->shown;
    operand->array = array;
    operand->data = (char *)((uintptr_t)array->data + array->byte_offset);
    operand->scalar = operand->role == GP_ROLE_INPUT && array->ndim == 0 &&
                      array->device.memory == PLUGIN_MEMORY_HOST;
    if (!gp_array_check_shape(array, error) ||
        !(operand->scalar || check_device(array->device, device, error)))
        return FALSE;
    const gboolean empty = count_of(array) == 0;
    if (!array->data && !empty)
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT, "has elements, but its data is NULL");
    if (!gp_element_takes(operand->element, array->type))
        return operand->scalar ? convert_scalar(operand, error) : refuse_type(operand, error);
    if (operand->scalar || empty)
        return TRUE;
    if ((uintptr_t)operand->data & (element->alignment - 1))
        return gp_fail(error, PLUGIN_ERROR_ARGUMENT,
                       "is not aligned to the %zu bytes that %s needs", element->alignment,
                       element->type_name);
    return check_strides(operand, error);
}

// The bytes of an array that has no gaps. For any other they are none.
typedef struct span {
    uintptr_t start, end;
} span;

static span dense_span(const gp_operand *operand) {
    const plugin_array *array = operand->array;
    const gint64 count = operand->scalar ? 0 : count_of(array);
    gint64 before = 0;
    gint64 after = array->strides ? 1 : count;
    for (int32_t i = 0; count && array->strides && i < array->ndim; i++) {
        const gint64 reach = array->strides[i] * (array->shape[i] - 1);
        *(reach < 0 ? &before : &after) += ABS(reach);
    }
    const size_t size = operand->element->shown.size;
    const uintptr_t first = (uintptr_t)operand->data;
    return count && before + after <= count
               ? (span){first - (size_t)before * size, first + (size_t)after * size}
               : (span){0, 0};
}

gboolean gp_operands_overlap(const gp_operand *a, const gp_operand *b) {
    const span first = dense_span(a);
    const span second = dense_span(b);
    return first.start < second.end && second.start < first.end;
}
