// One run of ptxas, which makes a relocatable cubin. nvJitLink's -r looks as if it could do that,
// but it fixes the addresses of __constant__ and __shared__ variables as though the code were
// alone.
#ifndef GP_WORKER_ASSEMBLE_H
#define GP_WORKER_ASSEMBLE_H

#include <glib.h>

typedef struct gp_assembler {
    GPid pid; // 0 if it is not running
    int input;
    GError *error;
} gp_assembler;

// ptxas spends a third of its time before it reads anything, so it is started ahead of its input,
// with the options in the job's "assemble".
gp_assembler gp_assembler_start(GVariant *job);

// Rewrites the PTX as the job's "rewrite", "suffix" and "held" say, and assembles it. The reply
// gets the assembler's "report", and the description of the code as "rewritten". PTX that cannot be
// rewritten is assembled as it is, with the reason as "plain". If the assembler refuses that, `log`
// gets its report too; if it could not do its work, `error` is set instead.
GBytes *gp_assembler_finish(gp_assembler *assembler, GVariant *job, const char *ptx,
                            GVariantDict *reply, GString *log, GError **error);

// The same for the PTX of a source, which is first isolated by the job's "suffix", "shared" and
// "share", and gives its "shape". With "types" only its debug information is kept. With "keep_ptx"
// the reply has the "ptx" as it came.
GBytes *gp_assemble_source(gp_assembler *assembler, GVariant *job, const char *ptx,
                           GVariantDict *reply, GString *log, GError **error);

// Ends it, if it has not finished.
void gp_assembler_clear(gp_assembler *assembler);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gp_assembler, gp_assembler_clear)

#endif
