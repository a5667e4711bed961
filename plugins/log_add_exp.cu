// log(exp(a) + exp(b)) without overflow, for plugin_zip(). With plugin_reduce() and an initial
// value of minus infinity it gives the log-sum-exp of an array.
__device__ float log_add_exp(float a, float b) {
    // Equal infinities have no difference to take.
    const float gap = a == b ? 0.0f : fabsf(a - b);
    return fmaxf(a, b) + log1pf(expf(-gap));
}
PLUGIN_EXPORT(float(float, float), log_add_exp);
