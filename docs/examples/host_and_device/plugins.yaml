version: 1
dispatcher: [kernels.cu]
plugins:
  - source: response.cu
    defines: {OFFSET: 1}
