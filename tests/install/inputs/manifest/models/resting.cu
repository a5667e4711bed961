__device__ void resting(Neuron &cell, float) { cell.voltage = -65; }
