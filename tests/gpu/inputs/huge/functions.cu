template <class T>
__device__ T next(T x) {
    return x + 1;
}

template <class T>
__device__ T add(T a, T b) {
    return T((unsigned(a) + unsigned(b)) % 65521);
}

struct Fixed {
    float value = 0;
};
PLUGIN_PARAMETERS(Fixed, value);

__device__ float fixed(const Fixed &p, float) {
    return p.value;
}

PLUGIN_EXPORT(float(float), next<float>);
PLUGIN_EXPORT(double(double), next<double>);
PLUGIN_EXPORT(float(float, float), add<float>);
PLUGIN_EXPORT(double(double, double), add<double>);
PLUGIN_EXPORT(float(float), fixed);
