#include "device/gpu/placement.h"

#include "device/gpu/context.h"
#include "device/gpu/function_numbers.h"

#include <builtin.h>
#include <pointers.h>
#include <string.h>

// One module's placement under way.
typedef struct placer {
    gp_gpu *gpu;
    const gp_module *module;
    const gp_addresses *addresses;
    gp_placement *placement;
    guint *numbers; // by function
    GArray *moves;
    GError **error;
} placer;

gboolean gp_find_global(gp_gpu *gpu, const gp_module *module, const char *symbol,
                        CUdeviceptr *address, GError **error) {
    if (GP_CU(gpu, error, ModuleGetGlobal, address, NULL, module->module, symbol))
        return TRUE;
    g_prefix_error(error, "looking for %s: ", symbol);
    return FALSE;
}

const gp_placed *gp_placed_variable(const gp_module *module, const gp_variable *variable) {
    return &g_array_index(module->placement->storage, gp_placed,
                          gp_addresses_of_variable(module->generation.image->addresses, variable));
}

gboolean gp_move_words(gp_gpu *gpu, const gp_placement *placement, const GArray *moves,
                       GError **error) {
    for (size_t done = 0; done < moves->len; done += placement->most_moves) {
        CUdeviceptr list = placement->scratch.address;
        unsigned count = (unsigned)MIN(placement->most_moves, moves->len - done);
        const CUlaunchConfig config = {
            .gridDimX = (count + GP_BLOCK_THREADS - 1) / GP_BLOCK_THREADS,
            .gridDimY = 1,
            .gridDimZ = 1,
            .blockDimX = GP_BLOCK_THREADS,
            .blockDimY = 1,
            .blockDimZ = 1,
            .hStream = gpu->stream,
        };
        if (!gp_upload(gpu, list, &g_array_index(moves, gp_word_move, done),
                       count * sizeof(gp_word_move), gpu->stream, error) ||
            !GP_CU(gpu, error, LaunchKernelEx, &config, placement->move_words,
                   (void *[]){&list, &count}, NULL))
            return FALSE;
    }
    return TRUE;
}

// A memset may need a multiprocessor, and a persistent kernel may have them all.
static gboolean write_zeros(gp_gpu *gpu, CUdeviceptr to, size_t size, CUstream stream,
                            GError **error) {
    enum { LARGEST_COPY = 1 << 20 };
    if (gp_context_is_parked(gpu))
        return GP_CU(gpu, error, MemsetD8Async, to, 0, size, stream);
    g_autofree guint8 *zeros = g_malloc0(MIN(size, LARGEST_COPY));
    for (size_t done = 0; done < size; done += LARGEST_COPY) {
        if (!gp_upload(gpu, to + done, zeros, MIN(size - done, LARGEST_COPY), stream, error))
            return FALSE;
    }
    return TRUE;
}

gboolean gp_placed_restart(gp_gpu *gpu, const gp_placed *placed, CUstream stream, GError **error) {
    enum { LARGEST_IN_ONE_COPY = 4096 };
    const gp_symbol *symbol = placed->definition;
    size_t copied = symbol->size <= LARGEST_IN_ONE_COPY ? symbol->size : symbol->data_size;
    GP_EACH(const gp_filled_pointer, pointer, placed->pointers)
        copied = MAX(copied, pointer->offset + sizeof pointer->value);
    g_autofree guint8 *bytes = g_malloc0(copied);
    if (symbol->data_size)
        memcpy(bytes, symbol->data, symbol->data_size);
    GP_EACH(const gp_filled_pointer, pointer, placed->pointers)
        memcpy(bytes + pointer->offset, &pointer->value, sizeof pointer->value);
    return gp_upload(gpu, placed->address, bytes, copied, stream, error) &&
           (copied == symbol->size ||
            write_zeros(gpu, placed->address + copied, symbol->size - copied, stream, error));
}

static gboolean find_storage(const placer *p) {
    GP_EACH(const gp_storage, storage, p->addresses->storage) {
        gp_placed placed = {.definition = storage->definition};
        if (storage->home.key) {
            placed.home = gp_home_take(p->gpu, storage, p->error);
            if (!placed.home)
                return FALSE;
            placed.address = placed.home->address;
        } else if (!gp_find_global(p->gpu, p->module, storage->definition->name, &placed.address,
                                   p->error)) {
            return FALSE;
        }
        placed.fresh = !placed.home || !placed.home->published;
        placed.pointers = g_array_new(FALSE, FALSE, sizeof(gp_filled_pointer));
        g_array_append_val(p->placement->storage, placed);
    }
    return TRUE;
}

// The words are scattered over the pointer symbols, so a kernel gathers them for one copy.
static gboolean read_loaded_words(const placer *p, CUdeviceptr gathered) {
    const char *symbol = NULL;
    CUdeviceptr address = 0;
    GP_EACH(const gp_loaded_word, word, p->addresses->loaded_words) {
        if (word->symbol != symbol &&
            !gp_find_global(p->gpu, p->module, word->symbol, &address, p->error))
            return FALSE;
        symbol = word->symbol;
        const gp_word_move move = {gathered + p->moves->len * sizeof(guint64),
                                   address + word->offset, 0, GP_MOVE_COPY};
        g_array_append_val(p->moves, move);
    }
    const size_t bytes = p->moves->len * sizeof(guint64);
    const gboolean read =
        !bytes || (gp_move_words(p->gpu, p->placement, p->moves, p->error) &&
                   GP_CU(p->gpu, p->error, MemcpyAsync, gp_address_of(p->placement->words),
                         gathered, bytes, p->gpu->stream) &&
                   GP_CU(p->gpu, p->error, StreamSynchronize, p->gpu->stream));
    g_array_set_size(p->moves, 0);
    return read;
}

static guint64 function_address(const placer *p, guint index) {
    return p->placement->words[g_array_index(p->addresses->functions, gp_function, index).word];
}

static guint64 value_of(const placer *p, const gp_pointer *pointer) {
    switch (pointer->kind) {
    case GP_TARGET_STORAGE:
        return g_array_index(p->placement->storage, gp_placed, pointer->index).address +
               pointer->addend;
    case GP_TARGET_FUNCTION:
        return p->addresses->plain_code ? function_address(p, pointer->index)
                                        : GP_POINTER(GP_FUNCTION_TAG, p->numbers[pointer->index]);
    default:
        return p->placement->words[pointer->index] + pointer->addend;
    }
}

static void store(const placer *p, CUdeviceptr to, guint64 value) {
    g_array_append_val(p->moves, ((gp_word_move){to, 0, value, GP_MOVE_STORE}));
}

static gboolean fill_storage(const placer *p) {
    for (guint i = 0; i < p->placement->storage->len; i++) {
        const gp_placed *placed = &g_array_index(p->placement->storage, gp_placed, i);
        GP_EACH(const gp_pointer, pointer,
                g_array_index(p->addresses->storage, gp_storage, i).pointers) {
            const gp_home *target =
                pointer->kind == GP_TARGET_STORAGE
                    ? g_array_index(p->placement->storage, gp_placed, pointer->index).home
                    : NULL;
            const gp_filled_pointer filled = {pointer->offset, value_of(p, pointer),
                                              target && target->adopted};
            g_array_append_val(placed->pointers, filled);
            if (!placed->home && placed->definition->runtime_filled)
                store(p, placed->address + filled.offset, filled.value);
        }
        if (placed->home && placed->fresh && !placed->home->adopted &&
            !gp_placed_restart(p->gpu, placed, p->gpu->stream, p->error))
            return FALSE;
    }
    return TRUE;
}

static gboolean fill_words(const placer *p) {
    CUdeviceptr address = 0;
    GP_EACH(const gp_word_array, words, p->addresses->word_arrays) {
        if (!gp_find_global(p->gpu, p->module, words->symbol, &address, p->error))
            return FALSE;
        GP_EACH(const gp_pointer, pointer, words->pointers)
            store(p, address + pointer->offset, value_of(p, pointer));
    }
    const gp_image *image = p->module->generation.image;
    GP_EACH(const gp_numbering, numbering, image->numberings) {
        g_autofree char *record = gp_image_symbol(image, numbering->part, numbering->record);
        if (!gp_find_global(p->gpu, p->module, record, &address, p->error))
            return FALSE;
        store(p, address, numbering->slot);
    }
    return TRUE;
}

// A slot's real address can reach a checked call, so the range of the known ones is let through.
// Plain code can pass on any address at all, and then only null and our own numbers are caught.
static void find_code(const placer *p, gp_function_table *table) {
    guint64 first = G_MAXUINT64;
    guint64 last = 0;
    for (guint i = 0; i < p->addresses->loaded_words->len; i++) {
        const guint64 word = p->placement->words[i];
        if (word && g_array_index(p->addresses->loaded_words, gp_loaded_word, i).code) {
            first = MIN(first, word);
            last = MAX(last, word);
        }
    }
    table->code_start = p->addresses->plain_code ? 1 : first;
    table->code_size = p->addresses->plain_code ? GP_POINTER(GP_FUNCTION_TAG, 0) - 1
                       : last                   ? last - first + 1
                                                : 0;
}

static gboolean fill_function_table(const placer *p, guint count) {
    if (!p->addresses->looks_up_functions)
        return TRUE;
    g_autofree guint64 *addresses = g_new0(guint64, count);
    for (guint i = 0; i < p->addresses->functions->len; i++)
        addresses[(size_t)2 * p->numbers[i]] = function_address(p, i);
    gp_function_table table = {.addresses = p->placement->functions, .last = count - 1};
    find_code(p, &table);
    CUdeviceptr symbol = 0;
    return gp_find_global(p->gpu, p->module, "gpuplug_functions", &symbol, p->error) &&
           gp_upload(p->gpu, table.addresses, addresses, count * sizeof *addresses, p->gpu->stream,
                     p->error) &&
           gp_upload(p->gpu, symbol, &table, sizeof table, p->gpu->stream, p->error);
}

gboolean gp_place_module(gp_gpu *gpu, gp_module *module, GError **error) {
    enum { FEWEST_MOVES = 1024 };
    const gp_addresses *addresses = module->generation.image->addresses;
    gp_placement *placement = module->placement = g_new0(gp_placement, 1);
    placement->storage = g_array_new(FALSE, FALSE, sizeof(gp_placed));
    placement->words = g_new0(guint64, addresses->loaded_words->len);
    placement->most_moves = MAX(FEWEST_MOVES, addresses->loaded_words->len);

    g_autofree guint *numbers = g_new(guint, addresses->functions->len);
    guint count = 2; // a pointer's low half is twice its number
    for (guint i = 0; i < addresses->functions->len; i++) {
        numbers[i] = gp_function_number(gpu, module->generation.image,
                                        &g_array_index(addresses->functions, gp_function, i));
        count = MAX(count, 2 * (numbers[i] + 1));
    }
    const size_t moves_bytes = placement->most_moves * sizeof(gp_word_move);
    const size_t words_bytes = addresses->loaded_words->len * sizeof(guint64);
    if (!GP_CU(gpu, error, ModuleGetFunction, &placement->move_words, module->module,
               "gpuplug_move_words") ||
        !gp_block_take(gpu, moves_bytes + words_bytes + count * sizeof(guint64),
                       &placement->scratch, error))
        return FALSE;
    placement->functions = placement->scratch.address + moves_bytes + words_bytes;

    g_autoptr(GArray) moves = g_array_new(FALSE, FALSE, sizeof(gp_word_move));
    const placer p = {gpu, module, addresses, placement, numbers, moves, error};
    // A persistent kernel that resumed first could keep these writes from ever running.
    return find_storage(&p) && read_loaded_words(&p, placement->scratch.address + moves_bytes) &&
           fill_storage(&p) && fill_words(&p) && fill_function_table(&p, count) &&
           gp_move_words(gpu, placement, moves, error) &&
           GP_CU(gpu, error, StreamSynchronize, gpu->stream);
}

void gp_placement_free(gp_gpu *gpu, gp_placement *placement, gboolean release) {
    if (release)
        gp_block_give_back(gpu, placement->scratch);
    GP_EACH(const gp_placed, placed, placement->storage) {
        if (release && placed->home)
            gp_home_give_back(gpu, placed->home);
        g_array_unref(placed->pointers);
    }
    g_array_unref(placement->storage);
    g_free(placement->words);
    g_free(placement);
}
