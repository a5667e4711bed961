// A runtime on the fake driver with something of everything loaded, and the checks made of it.
#ifndef TEST_FAULTS_SCENE_H
#define TEST_FAULTS_SCENE_H

#include "fake_driver.h"
#include "support.h"

enum { SCENE_ELEMENTS = 1 << 18 }; // enough for a reduction in two steps

typedef struct scene {
    plugin_runtime *runtime;
    plugin_kernel *kernel;
    float *buffer;
} scene;

plugin_status create_on_fake(plugin_runtime **runtime);

// The plugins are "scale", whose variable "gain" is set to 7, "add", and "edited". The named slot
// "rule" is bound to "scale".
scene scene_open(void);

// Loads this version of "edited".
plugin_status scene_edit(const scene *stage, int version);

plugin_status scene_launch(const scene *stage);
plugin_status scene_rebind(const scene *stage);
plugin_status scene_set(const scene *stage);
plugin_status scene_reduce(const scene *stage);

// Launches a persistent kernel in a stream of its own. It calls "rule".
plugin_persistent *scene_start_endless(const scene *stage);

// The module that a launch goes to now.
CUmodule scene_serving(const scene *stage);

// Destroys the runtime, and checks that nothing is left of it.
void scene_close(scene *stage);

// `when` is for the message.
void expect_good_manners(const char *when);
void expect_nothing_live(const char *when);

#endif
