// The public headers and runtime_kernels/, as runtime_kernels/embed.py writes them.
#ifndef GP_WORKER_EMBEDDED_H
#define GP_WORKER_EMBEDDED_H

typedef struct gp_embedded_file {
    const char *path;
    const char *text;
} gp_embedded_file;

extern const gp_embedded_file gp_embedded_files[]; // ends at a NULL path
extern const char gp_embedded_digest[];

#endif
