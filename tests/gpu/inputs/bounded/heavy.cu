#include "../launching/heavy.cu"
