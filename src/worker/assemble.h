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

// Stores what it printed in `report`, which is the reason if it refused the code. If it could not
// do its work, `error` is set instead.
GBytes *gp_assembler_finish(gp_assembler *assembler, const char *ptx, char **report,
                            GError **error);

// Ends it, if it has not finished.
void gp_assembler_clear(gp_assembler *assembler);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(gp_assembler, gp_assembler_clear)

#endif
