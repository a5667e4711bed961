#ifndef QUEUE_H
#define QUEUE_H

#include <gpuplug/device.cuh>

constexpr unsigned queue_capacity = 8192;

struct Result {
    unsigned task;
    unsigned version; // of the plugin that ran it
};

PLUGIN_INTERFACE(task_function, Result(unsigned task));

// In mapped host memory, so that neither side needs a driver call to see what the other wrote.
struct Queue {
    volatile unsigned submitted;            // tasks are numbered from 0
    volatile bool finished[queue_capacity]; // set after the task's result
    Result results[queue_capacity];
};

#endif
