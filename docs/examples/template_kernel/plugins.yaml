version: 1
dispatcher:
  # Listing instances is optional: one that is not here is compiled when the host first names it.
  - source: kernels.cu
    kernels: ["kernel<double>"]
plugins:
  - source: callbacks.cu
