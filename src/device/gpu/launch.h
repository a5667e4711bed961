// Launches a handle's kernel: the generation's, or a specialised form of it. All of this needs the
// gate held.
#ifndef GP_DEVICE_GPU_LAUNCH_H
#define GP_DEVICE_GPU_LAUNCH_H

#include "device/gpu/kernel.h"

// Whether its next launch is a first one that can wait for running kernels.
gboolean gp_kernel_launch_can_wait(gp_kernel *kernel);

// Launches the generation's kernel within a submission to the configuration's stream. Such a first
// launch asks for parking.
gboolean gp_kernel_enqueue(gp_kernel *kernel, gp_submission *submission,
                           const plugin_launch_config *config, void *const *arguments,
                           GError **error);

// The same for a kernel that may be specialised for `slots`, as in gp_specialised_pick(). They must
// be where `arguments` has them. Ask gp_kernel_launch_can_wait() before an operation's first
// launch.
gboolean gp_kernel_enqueue_array_pass(gp_kernel *kernel, gp_submission *submission,
                                      const plugin_launch_config *config, void *const *arguments,
                                      plugin_slot *slots, GError **error);

// The function for a launch that the caller makes, within a submission; with `once`, it may be a
// specialised one. Such a first launch asks for parking too, and its function is added to `first`,
// for the caller to note if it succeeds.
CUfunction gp_kernel_begin_launch(gp_kernel *kernel, gp_submission *submission, gboolean once,
                                  GSList **first, GError **error);
void gp_note_first_launch(gp_gpu *gpu, CUfunction function);

// `passed` describes `arguments`, or is NULL.
gboolean gp_kernel_launch(gp_kernel *kernel, gp_submission *submission,
                          const plugin_launch_config *config, void *const *arguments,
                          const gp_passed *passed, GError **error);

#endif
