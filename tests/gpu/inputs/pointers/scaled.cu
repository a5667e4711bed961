struct Scale {
    float factor = 2;
};
PLUGIN_PARAMETERS(Scale, factor);

__device__ float scaled(const Scale &scale, float x) {
    return scale.factor * x;
}
