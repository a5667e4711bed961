#include "array/variant.h"

#include <gpuplug/detail/abi.h>
#include <string.h>

static size_t bytes_used(const gp_array_form *form) {
    return offsetof(gp_array_form, access) + form->operands;
}

guint gp_array_variant_hash(const void *variant) {
    const gp_array_variant *v = variant;
    guint64 hash = v->function->type + (v->transform ? 3 * v->transform->type : 0);
    for (size_t i = 0; i < bytes_used(&v->form); i++)
        hash = GPUPLUG_HASH_STEP(hash, ((const guint8 *)&v->form)[i]);
    return (guint)hash;
}

gboolean gp_array_variant_equal(const void *a, const void *b) {
    const gp_array_variant *first = a;
    const gp_array_variant *second = b;
    return first->function == second->function && first->transform == second->transform &&
           memcmp(&first->form, &second->form, bytes_used(&first->form)) == 0;
}

const gp_array_argument *gp_array_variant_operand(const gp_array_variant *variant, guint number) {
    const gp_array_signature *applied = variant->transform ? variant->transform : variant->function;
    return &applied->arguments[number + 1 == variant->form.operands ? applied->count : number];
}

static guint words_for(const gp_element *element) {
    return (guint)((element->shown.size + sizeof(guint64) - 1) / sizeof(guint64));
}

guint gp_array_cell_words(const gp_array_variant *variant, guint number) {
    return variant->form.access[number] == GP_ACCESS_SCALAR
               ? words_for(gp_array_variant_operand(variant, number)->element)
               : 1;
}

guint gp_array_tile_bytes(const gp_array_variant *variant, guint number) {
    return variant->form.access[number] == GP_ACCESS_TILED
               ? (guint)gp_array_variant_operand(variant, number)->element->shown.size *
                     GP_ARRAY_TILE * GP_ARRAY_TILE_PITCH
               : 0;
}

guint gp_array_initial_words(const gp_array_variant *variant) {
    return variant->form.reduced_rank ? words_for(gp_array_result(variant->function)) : 0;
}

static unsigned total_bytes(const gp_array_variant *variant) {
    return (unsigned)gp_array_result(variant->function)->shown.size;
}

unsigned gp_array_variant_threads(const gp_array_variant *variant) {
    enum { MOST_SHARED_BYTES = 32 * 1024 };
    if (!variant->form.reduced_rank)
        return GP_ARRAY_MAP_THREADS;
    unsigned threads = GP_ARRAY_REDUCE_THREADS;
    while (variant->form.method == GP_REDUCE_ACROSS &&
           threads * variant->form.width * total_bytes(variant) > MOST_SHARED_BYTES)
        threads /= 2;
    return threads;
}

unsigned gp_array_variant_shared_bytes(const gp_array_variant *variant) {
    if (variant->form.method == GP_REDUCE_ALONG)
        return GP_ARRAY_REDUCE_THREADS / GP_ARRAY_WARP * total_bytes(variant);
    if (variant->form.method == GP_REDUCE_ACROSS)
        return gp_array_variant_threads(variant) * variant->form.width * total_bytes(variant);
    unsigned bytes = 0;
    for (guint i = 0; variant->form.method == GP_MAP_IN_TILES && i < variant->form.operands; i++)
        bytes += gp_array_tile_bytes(variant, i);
    return bytes;
}
