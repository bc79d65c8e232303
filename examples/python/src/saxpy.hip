#include "saxpy.h"

#include <hip/hip_runtime.h>

#include <memory>
#include <stdexcept>

namespace {

__global__ void kernel(float a, const float *x, float *y, std::size_t count) {
  std::size_t index = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (index < count) y[index] += a * x[index];
}

void check(hipError_t status) {
  if (status != hipSuccess) throw std::runtime_error(hipGetErrorString(status));
}

using DeviceArray = std::unique_ptr<float, hipError_t (*)(void *)>;

DeviceArray copy_to_device(const float *values, std::size_t bytes) {
  float *memory = nullptr;
  check(hipMalloc(&memory, bytes));
  DeviceArray array(memory, hipFree);
  check(hipMemcpy(memory, values, bytes, hipMemcpyHostToDevice));
  return array;
}

}  // namespace

int runtime_version() {
  int version = 0;
  check(hipRuntimeGetVersion(&version));
  return version;
}

int device_count() {
  int count = 0;
  return hipGetDeviceCount(&count) == hipSuccess ? count : 0;
}

void saxpy(float a, const float *x, float *y, std::size_t count) {
  if (count == 0) return;
  const std::size_t bytes = count * sizeof(float), block = 256;
  DeviceArray device_x = copy_to_device(x, bytes), device_y = copy_to_device(y, bytes);
  kernel<<<(count + block - 1) / block, block>>>(a, device_x.get(), device_y.get(), count);
  check(hipGetLastError());
  check(hipMemcpy(y, device_y.get(), bytes, hipMemcpyDeviceToHost));
}
