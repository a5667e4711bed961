template <class T>
__device__ void square(T *x) {
    *x *= *x;
}
PLUGIN_EXPORT(void(double *), square<double>);

__device__ void to_whole(double *from, int *to) {
    *to = int(floor(*from));
}
PLUGIN_EXPORT(void(double *, int *), to_whole);
