// Spike-timing-dependent plasticity: a synapse grows if its spike came just before the cell's own,
// and shrinks if it came just after.
__device__ float stdp(float lag_ms) {
    return lag_ms > 0 ? 0.010f * expf(-lag_ms / 20.0f) : -0.012f * expf(lag_ms / 20.0f);
}
