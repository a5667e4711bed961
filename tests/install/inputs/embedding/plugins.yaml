version: 1
dispatcher: kernels.cu
plugins: cube.cu
slots: {activation: identity}
