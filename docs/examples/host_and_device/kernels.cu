#include "filter.h"

__global__ void apply_copy(Filter filter, float *output) {
    *output = filter.response(filter.input);
}

__global__ void apply_in_place(Filter *filter) {
    filter->output = filter->response(filter->input);
}
