// sin(x) / x in double precision, for plugin_map_double().
__device__ double sinc(double x) { return x == 0.0 ? 1.0 : sin(x) / x; }
PLUGIN_EXPORT(double(double), sinc);
