// Stands for a header whose contents NVRTC has without it.
