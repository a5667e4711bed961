// A plugin exports the float(float) that is named like its file. Edit it while the program runs.
__device__ float shape(float x) {
    return x * x;
}
