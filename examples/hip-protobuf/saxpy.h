#pragma once

// Computes y = a * x + y on the first GPU. Returns null, or why that was not possible.
const char *saxpy(float a, const float *x, float *y, int count);
