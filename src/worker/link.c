#include "process/helper.h"
#include "toolchain/source/source.h"
#include "worker/jobs.h"
#include "worker/tools.h"

#include <string.h>

static const nvJitLinkInputType input_types[] = {
    [GP_CODE_CUBIN] = NVJITLINK_INPUT_CUBIN,   [GP_CODE_PTX] = NVJITLINK_INPUT_PTX,
    [GP_CODE_LTO_IR] = NVJITLINK_INPUT_LTOIR,  [GP_CODE_FATBIN] = NVJITLINK_INPUT_FATBIN,
    [GP_CODE_OBJECT] = NVJITLINK_INPUT_OBJECT,
};

typedef struct linker {
    nvJitLinkHandle handle;
    nvJitLinkResult result; // of the first call that failed
    GPtrArray *code;        // which the linker reads until the end
} linker;

static linker begin(const char **options) {
    g_autoptr(GPtrArray) all = g_ptr_array_new();
    g_ptr_array_add(all, (char *)"-no-cache");
    for (; *options; options++)
        g_ptr_array_add(all, (char *)*options);
    linker link = {.code = g_ptr_array_new_with_free_func(g_free)};
    link.result = gp_tools.nvJitLinkCreate(&link.handle, all->len, (const char **)all->pdata);
    return link;
}

static void add(linker *link, gp_code_kind kind, const char *name, const void *code, size_t size) {
    // PTX must end in a NUL, and the other kinds are read as aligned structs.
    char *copy = g_malloc(size + 1);
    g_ptr_array_add(link->code, copy);
    memcpy(copy, code, size);
    copy[size] = '\0';
    if (link->result == NVJITLINK_SUCCESS)
        link->result = gp_tools.nvJitLinkAddData(link->handle, input_types[kind], copy,
                                                 size + (kind == GP_CODE_PTX), name);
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
    char *data = g_malloc(size);
    if (ptx)
        gp_tools.nvJitLinkGetLinkedPtx(handle, data);
    else
        gp_tools.nvJitLinkGetLinkedCubin(handle, data);
    return g_bytes_new_take(data, size);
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
    g_ptr_array_unref(link->code);
    return output;
}

void gp_job_link(GVariant *job, GVariantDict *reply) {
    g_autofree const char **options = gp_get_texts(job, "options");
    linker link = begin(options);
    g_autoptr(GVariant) list = gp_get_variant(job, "pieces", G_VARIANT_TYPE("a(uayay)"));
    g_autoptr(GVariantIter) pieces = g_variant_iter_new(list);
    guint kind = 0;
    const char *name = NULL;
    GVariant *code = NULL;
    while (g_variant_iter_next(pieces, "(u^&ay@ay)", &kind, &name, &code)) {
        add(&link, kind, name, g_variant_get_data(code), g_variant_get_size(code));
        g_variant_unref(code);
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
