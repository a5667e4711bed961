#include "process/helper.h"
#include "toolchain/link/tool_notes.h"
#include "toolchain/source/source.h"
#include "worker/jobs.h"
#include "worker/tools.h"

static const nvJitLinkInputType input_types[] = {
    [GP_CODE_CUBIN] = NVJITLINK_INPUT_CUBIN,   [GP_CODE_PTX] = NVJITLINK_INPUT_PTX,
    [GP_CODE_LTO_IR] = NVJITLINK_INPUT_LTOIR,  [GP_CODE_FATBIN] = NVJITLINK_INPUT_FATBIN,
    [GP_CODE_OBJECT] = NVJITLINK_INPUT_OBJECT,
};

typedef struct linker {
    nvJitLinkHandle handle;
    nvJitLinkResult result; // of the first call that failed
    GPtrArray *texts;       // of PTX, which the linker reads until the end
    GHashTable *tool_notes;
} linker;

static linker begin(const char **options) {
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_ptr_array_add(all, (char *)"-no-cache");
    for (; *options; options++)
        g_ptr_array_add(all, (char *)*options);
    linker link = {.texts = g_ptr_array_new_with_free_func(g_free),
                   .tool_notes = g_hash_table_new_full(g_bytes_hash, g_bytes_equal,
                                                       (GDestroyNotify)g_bytes_unref, NULL)};
    link.result = gp_tools.nvJitLinkCreate(&link.handle, all->len, (const char **)all->pdata);
    return link;
}

// The linker reads the code where it lies in the job, which nothing else will read again.
static void add(linker *link, GVariant *piece) {
    g_autoptr(GVariant) number = g_variant_get_child_value(piece, 0);
    g_autoptr(GVariant) bytes = g_variant_get_child_value(piece, 1);
    g_autoptr(GVariant) name = g_variant_get_child_value(piece, 2);
    const gp_code_kind kind = (gp_code_kind)g_variant_get_uint64(number);
    char *code = (char *)g_variant_get_data(bytes);
    size_t size = g_variant_get_size(bytes);
    if (kind == GP_CODE_CUBIN)
        gp_drop_repeated_tool_note(code, size, link->tool_notes);
    if (kind == GP_CODE_PTX) { // which must end in a NUL
        code = g_strndup(code, size++);
        g_ptr_array_add(link->texts, code);
    }
    if (link->result == NVJITLINK_SUCCESS)
        link->result = gp_tools.nvJitLinkAddData(link->handle, input_types[kind], code, size,
                                                 g_variant_get_bytestring(name));
}

static char *fetch_log(nvJitLinkHandle handle) {
    size_t size = 0;
    if (handle)
        gp_tools.nvJitLinkGetErrorLogSize(handle, &size);
    char *text = g_malloc0(size + 1);
    if (size)
        gp_tools.nvJitLinkGetErrorLog(handle, text);
    return text;
}

static GBytes *fetch_output(nvJitLinkHandle handle, gboolean ptx) {
    size_t size = 0;
    if ((ptx ? gp_tools.nvJitLinkGetLinkedPtxSize : gp_tools.nvJitLinkGetLinkedCubinSize)(handle,
                                                                                          &size) ||
        !size)
        return NULL;
    g_autofree char *data = g_malloc(size);
    const nvJitLinkResult result = ptx ? gp_tools.nvJitLinkGetLinkedPtx(handle, data)
                                       : gp_tools.nvJitLinkGetLinkedCubin(handle, data);
    return result == NVJITLINK_SUCCESS ? g_bytes_new_take(g_steal_pointer(&data), size) : NULL;
}

static GBytes *finish(linker *link, gboolean ptx, GString *log) {
    if (link->result == NVJITLINK_SUCCESS)
        link->result = gp_tools.nvJitLinkComplete(link->handle);
    GBytes *output = link->result == NVJITLINK_SUCCESS ? fetch_output(link->handle, ptx) : NULL;
    g_autofree char *errors = fetch_log(link->handle);
    g_autofree char *printed = gp_helper_take_output(); // some errors go only to stderr
    g_string_append_printf(log, "%s%s\n", errors, printed);
    if (link->handle)
        gp_tools.nvJitLinkDestroy(&link->handle);
    g_hash_table_unref(link->tool_notes);
    g_ptr_array_unref(link->texts);
    return output;
}

void gp_job_link(GVariant *job, GVariantDict *reply) {
    g_autofree const char **options = gp_get_texts(job, "options");
    linker link = begin(options);
    g_autoptr(GVariant) pieces = gp_get_variant(job, "pieces", G_VARIANT_TYPE("a(tayay)"));
    for (size_t i = 0, count = g_variant_n_children(pieces); i < count; i++) {
        g_autoptr(GVariant) piece = g_variant_get_child_value(pieces, i);
        add(&link, piece);
    }
    const char *device_runtime = gp_get_text(gp_tools.toolkit, "device_runtime");
    if (gp_get_number(job, "device_runtime") && device_runtime && link.result == NVJITLINK_SUCCESS)
        link.result =
            gp_tools.nvJitLinkAddFile(link.handle, NVJITLINK_INPUT_LIBRARY, device_runtime);

    g_autoptr(GString) log = g_string_new(NULL);
    g_autoptr(GBytes) output = finish(&link, gp_get_number(job, "ptx") != 0, log);
    gp_put_bytes(reply, "output", output);
    gp_put_text(reply, "log", log->str);
}
