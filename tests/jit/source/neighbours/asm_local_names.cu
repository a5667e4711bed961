// The inline assembly's registers and label are named like variables of the file.
__device__ float t0 = 3, t1 = 40, done = 500;
__device__ float apply(float x) {
    float y = x;
#ifdef __CUDA_ARCH__
    asm("{ .reg .f32 t<2>; mov.f32 t0, %1; add.f32 t1, t0, t0; bra done; done: mov.f32 %0, t1; }"
        : "=f"(y)
        : "f"(x));
#else
    y += x;
#endif
    return y + t0 + t1 + done;
}
