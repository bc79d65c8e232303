#pragma once

#include <cstddef>

// Returns the version of the HIP runtime that has been loaded.
int runtime_version();

// Returns how many GPUs the runtime can use.
int device_count();

// Adds `a * x` to `y` on the GPU. It throws `std::runtime_error` if HIP fails.
void saxpy(float a, const float *x, float *y, std::size_t count);
