namespace outer::inner {
template <class T, int Gain>
__device__ T scale(T x) noexcept {
    return x * Gain;
}
} // namespace outer::inner
