/* Stands in for a profiler: adds a line to the file HALOSTEP_HEARD for each NVTX range that starts or ends.
 */
#if __has_include(<nvtx3/nvToolsExt.h>)
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>

static FILE *heard;

static int push(const char *name) {
    return fprintf(heard, "%s\n", name) < 0;
}

static int pop() {
    return push("pop");
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table) {
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable table = nullptr;
    unsigned size = 0;
    callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE, &table, &size);
    *table[NVTX_CBID_CORE_RangePushA] = (NvtxFunctionPointer)push;
    *table[NVTX_CBID_CORE_RangePop] = (NvtxFunctionPointer)pop;
    const char *path = getenv("HALOSTEP_HEARD");
    heard = heard || !path ? heard : fopen(path, "a");
    return heard != nullptr;
}
#endif
