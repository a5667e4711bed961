#include "../clock.h"
#include "mailbox.h"

#include <gpuplug/device.cuh>

PLUGIN_SLOT(rule, float(float));

__device__ unsigned served;

// The task numbered n is to compute rule(n).
__global__ void serve_tasks(volatile mailbox *box) {
    box->starts = box->starts + 1;
    for (const auto start = milliseconds(); milliseconds() - start < 8000;) {
        const unsigned asked = box->asked;
        __threadfence_system();
        if (plugin_should_park() && !box->stubborn)
            return;
        if (asked == box->answered)
            continue;
        box->result = rule(asked);
        ++served;
        __threadfence_system();
        box->answered = asked;
    }
    box->timed_out = 1;
}
