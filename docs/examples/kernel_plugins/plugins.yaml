version: 1
dispatcher: [kernels.cu]
plugins:
  - source: fillers.cu
