// The toolkit that this worker was told to use, with its two libraries opened.
#ifndef GP_WORKER_TOOLS_H
#define GP_WORKER_TOOLS_H

#include <glib.h>
#include <nvJitLink.h>
#include <nvrtc.h>

#define GP_NVRTC_FUNCTIONS(X)                                                                      \
    X(nvrtcAddNameExpression)                                                                      \
    X(nvrtcCompileProgram)                                                                         \
    X(nvrtcCreateProgram)                                                                          \
    X(nvrtcDestroyProgram)                                                                         \
    X(nvrtcGetLTOIR)                                                                               \
    X(nvrtcGetLTOIRSize)                                                                           \
    X(nvrtcGetLoweredName)                                                                         \
    X(nvrtcGetNumSupportedArchs)                                                                   \
    X(nvrtcGetPCHCreateStatus)                                                                     \
    X(nvrtcGetPTX)                                                                                 \
    X(nvrtcGetPTXSize)                                                                             \
    X(nvrtcGetProgramLog)                                                                          \
    X(nvrtcGetProgramLogSize)                                                                      \
    X(nvrtcGetSupportedArchs)

// The header calls these under names with its version in them. The library has the plain ones too.
#define GP_NVJITLINK_FUNCTIONS(X)                                                                  \
    X(nvJitLinkAddData)                                                                            \
    X(nvJitLinkAddFile)                                                                            \
    X(nvJitLinkComplete)                                                                           \
    X(nvJitLinkCreate)                                                                             \
    X(nvJitLinkDestroy)                                                                            \
    X(nvJitLinkGetErrorLog)                                                                        \
    X(nvJitLinkGetErrorLogSize)                                                                    \
    X(nvJitLinkGetLinkedCubin)                                                                     \
    X(nvJitLinkGetLinkedCubinSize)                                                                 \
    X(nvJitLinkGetLinkedPtx)                                                                       \
    X(nvJitLinkGetLinkedPtxSize)

typedef struct gp_worker_tools {
    GVariant *toolkit;     // from gp_find_toolkit()
    const char **includes; // its directories of headers
// NOLINTNEXTLINE(bugprone-macro-parentheses): it is a declarator
#define GP_TOOL_FIELD(name) __typeof__(name) *name;
    GP_NVRTC_FUNCTIONS(GP_TOOL_FIELD)
    GP_NVJITLINK_FUNCTIONS(GP_TOOL_FIELD)
#undef GP_TOOL_FIELD
} gp_worker_tools;

extern gp_worker_tools gp_tools;

// Fills gp_tools. On failure dlerror() has the reason.
gboolean gp_tools_open(GVariant *toolkit);

gboolean gp_is_toolkit_header(const char *path);

// Runs a compiler to its end, within a job's "memory_limit". Returns what it printed, and stores
// its wait status.
char *gp_run_compiler_program(GVariant *job, GPtrArray *command, int *status, GError **error);

// Whether it died or ran out of something, for which no source is to blame.
gboolean gp_compiler_broke_down(int status, const char *log);

#endif
