#include <hip/hip_runtime.h>

__global__ void saxpy_kernel(float a, const float *x, float *y, uint32_t count) {
  uint32_t i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) y[i] += a * x[i];
}

// Computes y = a * x + y on the first GPU. Returns null, or why that was not possible.
extern "C" const char *saxpy(float a, const float *x, float *y, uint32_t count) {
  const size_t bytes = count * sizeof(float);
  float *device = nullptr;
  hipError_t status = hipMalloc(&device, 2 * bytes);
  if (status != hipSuccess) return hipGetErrorName(status);

  status = hipMemcpy(device, x, bytes, hipMemcpyHostToDevice);
  if (status == hipSuccess) status = hipMemcpy(device + count, y, bytes, hipMemcpyHostToDevice);
  if (status == hipSuccess) {
    saxpy_kernel<<<(count + 255) / 256, 256>>>(a, device, device + count, count);
    status = hipGetLastError();
  }
  if (status == hipSuccess) status = hipMemcpy(y, device + count, bytes, hipMemcpyDeviceToHost);
  (void)hipFree(device);
  return status == hipSuccess ? nullptr : hipGetErrorName(status);
}
