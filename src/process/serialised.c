// An array is its elements, each aligned, and then the offset of the end of each. A dictionary's
// entry is its key, then its variant at a multiple of 8, and then the offset of the key's end. A
// variant is its value, a NUL and its type. Offsets are little-endian.
#include "process/serialised.h"

#include <string.h>

enum { VARIANT_ALIGNMENT = 8 };

static size_t offset_size(gp_serialised container) {
    return container.size > G_MAXUINT32   ? sizeof(guint64)
           : container.size > G_MAXUINT16 ? sizeof(guint32)
           : container.size > G_MAXUINT8  ? sizeof(guint16)
                                          : sizeof(guint8);
}

// The container's last offset is number 1, and the one before it number 2.
static size_t offset_from_end(gp_serialised container, size_t number) {
    const size_t width = offset_size(container);
    guint64 offset = 0;
    memcpy(&offset, container.data + container.size - number * width, width);
    return GUINT64_FROM_LE(offset);
}

// From the first multiple of `alignment` that is not before `start`, up to `end`.
static gp_serialised slice(gp_serialised whole, size_t start, size_t alignment, size_t end) {
    const size_t aligned = (MIN(start, whole.size) + alignment - 1) / alignment * alignment;
    return aligned <= end && end <= whole.size
               ? (gp_serialised){whole.data + aligned, end - aligned}
               : (gp_serialised){0};
}

size_t gp_serialised_count(gp_serialised array) {
    const size_t end = array.size ? offset_from_end(array, 1) : 0;
    return end < array.size ? (array.size - end) / offset_size(array) : 0;
}

gp_serialised gp_serialised_element(gp_serialised array, size_t index, size_t alignment) {
    const size_t count = gp_serialised_count(array);
    if (index >= count)
        return (gp_serialised){0};
    return slice(array, index ? offset_from_end(array, count - index + 1) : 0, alignment,
                 offset_from_end(array, count - index));
}

static gp_serialised value_of(gp_serialised entry, const GVariantType *type) {
    const gp_serialised variant =
        slice(entry, offset_from_end(entry, 1), VARIANT_ALIGNMENT, entry.size - offset_size(entry));
    const size_t length = g_variant_type_get_string_length(type);
    if (variant.size <= length)
        return (gp_serialised){0};
    const size_t size = variant.size - length - 1;
    return !variant.data[size] &&
                   memcmp(variant.data + size + 1, g_variant_type_peek_string(type), length) == 0
               ? (gp_serialised){variant.data, size}
               : (gp_serialised){0};
}

gp_serialised gp_serialised_look_up(gp_serialised dictionary, const char *key,
                                    const GVariantType *type) {
    for (size_t low = 0, high = gp_serialised_count(dictionary); low < high;) {
        const size_t middle = low + (high - low) / 2;
        const gp_serialised entry = gp_serialised_element(dictionary, middle, VARIANT_ALIGNMENT);
        const int order = entry.size ? strncmp(key, entry.data, entry.size) : 1;
        if (!order)
            return value_of(entry, type);
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return (gp_serialised){0};
}
