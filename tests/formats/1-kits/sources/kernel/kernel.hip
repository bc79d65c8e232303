#include <hip/hip_runtime.h>
__global__ void fill(int *out) { *out = 2; }
extern "C" int kernel() { return 2; }
