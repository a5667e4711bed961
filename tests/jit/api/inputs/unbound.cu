// Calls empty slots with every kind of result, and returns x if all of them are zero.
struct Triple {
    float a = 1, b = 2, c = 3;
};

PLUGIN_SLOT(gives_number, double(float));
PLUGIN_SLOT(gives_struct, Triple(float));
PLUGIN_SLOT(gives_pointer, float *(float));
PLUGIN_SLOT(gives_reference, float &(float));
PLUGIN_SLOT(gives_nothing, void(float &));

__device__ float unbound(float x) {
    gives_nothing(x);
    const Triple triple = gives_struct(x);
    return x + float(gives_number(x)) + triple.a + triple.b + triple.c + gives_reference(x) +
           (gives_pointer(x) ? 100 : 0);
}
