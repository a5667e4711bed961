// Both functions are in one file, so an edit of the two goes live as one version.

__device__ float activation(float x) {
    return x;
}

// The gradient of the loss for the activation's input, from that for its output.
__device__ float gradient(float x, float upstream) {
    return upstream;
}

PLUGIN_EXPORT(float(float), activation);
PLUGIN_EXPORT(float(float, float), gradient);
