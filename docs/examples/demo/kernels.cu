#include <gpuplug/device.cuh>

PLUGIN_SLOT(rule, float(float));

// Each of five threads calls the plugin, and puts its result through another curve.
__global__ void shape(const float *input, double *output) {
    const double y = rule(input[threadIdx.x]);
    switch (threadIdx.x) {
    case 0:
        output[0] = pow(y + 2, 1.5);
        break;
    case 1:
        output[1] = exp(y - 1);
        break;
    case 2:
        output[2] = sqrt(y + 3);
        break;
    case 3:
        output[3] = 1 / (y + 4);
        break;
    case 4:
        output[4] = pow(3.0, y + 0.5);
        break;
    }
}
