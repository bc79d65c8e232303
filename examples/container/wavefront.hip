#include <hip/hip_runtime.h>

__global__ void ask(int *size) { *size = warpSize; }

// Returns how many threads the first GPU runs in step, or 0 if there is no GPU.
int wavefront_size() {
  int *shared = nullptr;
  if (hipHostMalloc(&shared, sizeof(int)) != hipSuccess) return 0;
  *shared = 0;
  ask<<<1, 1>>>(shared);
  const int size = hipDeviceSynchronize() == hipSuccess ? *shared : 0;
  (void)hipHostFree(shared);
  return size;
}
