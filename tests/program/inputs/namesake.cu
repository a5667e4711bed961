// Compiled once for each value of START. nvcc gives both kernels' statics the same symbol.
static __global__ void count(int (*f)(int), int *x) {
    static int calls = START;
    *x = f(calls++);
}

void LAUNCH(int (*f)(int), int *x) { count<<<1, 1>>>(f, x); }
