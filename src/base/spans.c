#include "base/spans.h"

#include "base/containers.h"

#include <string.h>

static void clear_span(void *span) {
    g_bytes_unref(((gp_span *)span)->bytes);
}

static size_t end_of(const gp_span *span) {
    return span->offset + g_bytes_get_size(span->bytes);
}

// Takes `bytes`. Small neighbours are joined, so that filling an array an element at a time does
// not leave a span for each.
static void append(GArray *spans, size_t offset, GBytes *bytes) {
    enum { LARGEST_JOINED = 4096 };
    gp_span *last = spans->len ? &g_array_index(spans, gp_span, spans->len - 1) : NULL;
    const size_t size = g_bytes_get_size(bytes);
    if (!last || end_of(last) != offset || offset - last->offset + size > LARGEST_JOINED) {
        g_array_append_val(spans, ((gp_span){offset, bytes}));
        return;
    }
    GByteArray *joined = g_bytes_unref_to_array(last->bytes);
    g_byte_array_append(joined, g_bytes_get_data(bytes, NULL), (guint)size);
    last->bytes = g_byte_array_free_to_bytes(joined);
    g_bytes_unref(bytes);
}

static void append_between(GArray *spans, const GArray *from, size_t start, size_t end) {
    for (guint i = 0; from && i < from->len; i++) {
        const gp_span *span = &g_array_index(from, gp_span, i);
        const size_t first = MAX(start, span->offset);
        const size_t last = MIN(end, end_of(span));
        if (first < last)
            append(spans, first,
                   g_bytes_new_from_bytes(span->bytes, first - span->offset, last - first));
    }
}

GArray *gp_spans_overlay(const GArray *below, size_t offset, GBytes *bytes) {
    GArray *spans = g_array_new(FALSE, FALSE, sizeof(gp_span));
    g_array_set_clear_func(spans, clear_span);
    append_between(spans, below, 0, offset);
    append(spans, offset, g_bytes_ref(bytes));
    append_between(spans, below, offset + g_bytes_get_size(bytes), G_MAXSIZE);
    return spans;
}

gboolean gp_spans_cover(const GArray *spans, size_t size) {
    return spans && spans->len && g_bytes_get_size(g_array_index(spans, gp_span, 0).bytes) == size;
}

void gp_spans_copy_to(const GArray *spans, void *object) {
    GP_EACH(const gp_span, span, spans)
        memcpy((guint8 *)object + span->offset, g_bytes_get_data(span->bytes, NULL),
               g_bytes_get_size(span->bytes));
}
