#pragma pack(push, 1)
struct Record { char tag; int count; };
#pragma pack(pop)
__device__ float apply(float x) { return x + sizeof(Record); }
