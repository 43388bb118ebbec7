// Reductions, and what is built on them.
#pragma once

#include <reference/array.hpp>

namespace reference {

double sum(const line& values);
double sum_square(const line& values);
double mean(const line& values);
double prod(const line& values);
double l2_norm(const line& values);
// These four take the first NaN if there is one.
double min(const line& values);
double max(const line& values);
double argmin(const line& values);
double argmax(const line& values);

// The axes count from the start.
array reduce(const array& x, const dims& axes, bool keep_dims, double (*combine)(const line&));

array l2_normalize(const array& x, const dims& axes, double epsilon);
array softmax(const array& x, index axis);
// The k largest values along the axis, largest first.
array largest(const array& x, index k, index axis);

}  // namespace reference
