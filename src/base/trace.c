#include "base/trace.h"

#include <nvtx3/nvToolsExt.h>

static void *create_domain(G_GNUC_UNUSED void *nothing) {
    return nvtxDomainCreateA("gpuplug");
}

// NULL if no profiler is attached.
static nvtxDomainHandle_t domain(void) {
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, create_domain, NULL);
}

gp_trace gp_trace_begin(const char *what, const char *subject) {
    if (!domain())
        return FALSE;
    g_autofree char *name = g_strjoin(" ", what, subject, NULL);
    const nvtxEventAttributes_t range = {.version = NVTX_VERSION,
                                         .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                         .messageType = NVTX_MESSAGE_TYPE_ASCII,
                                         .message.ascii = name};
    nvtxDomainRangePushEx(domain(), &range);
    return TRUE;
}

void gp_trace_end(const gp_trace *range) {
    if (*range)
        nvtxDomainRangePop(domain());
}
