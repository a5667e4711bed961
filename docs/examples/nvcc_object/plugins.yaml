version: 1
dispatcher: [kernels.o]
plugins: [clip.cu]
