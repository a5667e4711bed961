template <class T>
__device__ void square(T *x) {
    *x *= *x;
}
PLUGIN_EXPORT(void(double *), square<double>);

__device__ void truncate_into(double *from, int *to) {
    *to = int(*from);
}
PLUGIN_EXPORT(void(double *, int *), truncate_into);
