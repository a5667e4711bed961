__device__ void multiply(int &a, int &b) {
    a *= b;
}
PLUGIN_EXPORT(void(int &, int &), multiply);
