version: 1
dispatcher: [kernels.cu]
interfaces:
  operation: {header: list.h}
directories: [{path: operations, interface: operation}]
