version: 1
dispatcher: [kernels.cu]
interfaces:
  task_function: {header: queue.h}
plugins:
  - source: work.cu
    interface: task_function
    defines: {VERSION: 1}
