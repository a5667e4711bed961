// Some of the bytes of a larger object: an array of gp_span, in order, that do not overlap.
#ifndef GP_BASE_SPANS_H
#define GP_BASE_SPANS_H

#include <glib.h>

typedef struct gp_span {
    size_t offset;
    GBytes *bytes;
} gp_span;

// A new array with `bytes` at `offset`, over what is left of `below`, which may be NULL.
GArray *gp_spans_overlay(const GArray *below, size_t offset, GBytes *bytes);

// Whether one span has all `size` bytes. Accepts NULL.
gboolean gp_spans_cover(const GArray *spans, size_t size);

void gp_spans_copy_to(const GArray *spans, void *object);

#endif
