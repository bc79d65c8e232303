#include "total.h"

#include <rocprim/device/device_reduce.hpp>

#include <memory>

namespace {

// Memory that both the host and the GPU can use.
template <typename T> auto shared_memory(size_t count) {
  T *memory = nullptr;
  (void)hipMallocManaged(&memory, count * sizeof(T));
  return std::unique_ptr<T[], decltype(&hipFree)>(memory, hipFree);
}

} // namespace

std::optional<long> total_on_gpu(const std::vector<long> &numbers) {
  const auto input = shared_memory<long>(numbers.size());
  const auto total = shared_memory<long>(1);
  if (!input || !total) return std::nullopt;
  std::copy(numbers.begin(), numbers.end(), input.get());

  // The first call only says how much scratch space the second needs.
  size_t size = 0;
  const auto reduce = [&](void *scratch) {
    return rocprim::reduce(scratch, size, input.get(), total.get(), numbers.size()) == hipSuccess;
  };
  if (!reduce(nullptr)) return std::nullopt;
  const auto scratch = shared_memory<char>(size);
  if (!scratch || !reduce(scratch.get()) || hipDeviceSynchronize() != hipSuccess) return std::nullopt;
  return total[0];
}
