#pragma once

#include <optional>
#include <vector>

// Nothing, if there is no GPU.
std::optional<long> total_on_gpu(const std::vector<long> &numbers);
