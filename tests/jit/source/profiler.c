// A profiler, as NVTX loads one. It writes each range of a named domain down as "(name ...)".
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <string.h>

char profiler_ranges[1 << 16];

static void note(const char *mark, const char *name) {
    const size_t length = strlen(profiler_ranges);
    (void)snprintf(profiler_ranges + length, sizeof profiler_ranges - length, "%s%s", mark, name);
}

static nvtxDomainHandle_t create(const char *name) {
    return strcmp(name, "gpuplug") == 0 ? (nvtxDomainHandle_t)profiler_ranges : NULL;
}

static int push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *range) {
    if (domain)
        note("(", range->message.ascii);
    return 0;
}

static int pop(nvtxDomainHandle_t domain) {
    if (domain)
        note(")", "");
    return 0;
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table);

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable table = NULL;
    unsigned size = 0;
    if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size))
        return 0;
    *table[NVTX_CBID_CORE2_DomainCreateA] = (NvtxFunctionPointer)(void (*)(void))create;
    *table[NVTX_CBID_CORE2_DomainRangePushEx] = (NvtxFunctionPointer)(void (*)(void))push;
    *table[NVTX_CBID_CORE2_DomainRangePop] = (NvtxFunctionPointer)(void (*)(void))pop;
    return 1;
}
