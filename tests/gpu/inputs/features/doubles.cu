// The large argument takes the sine's slow path, which has a table and a frame of its own.
__device__ float doubles(float x) {
    const double y = x;
    return float(sin(1e12 * y) + pow(y + 1, 0.3) * exp(-y / 100) + lgamma(y + 2) / sqrt(y + 1));
}
