// In double precision, for plugin_map_double().
__device__ double softsign(double x) { return isinf(x) ? copysign(1.0, x) : x / (1.0 + fabs(x)); }
PLUGIN_EXPORT(double(double), softsign);
