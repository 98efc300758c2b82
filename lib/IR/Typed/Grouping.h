// Groups records by a dense key.

#ifndef WITNESS_LIB_IR_TYPED_GROUPING_H
#define WITNESS_LIB_IR_TYPED_GROUPING_H

#include "witness/Support/LLVM.h"

#include <numeric>

namespace witness {

/// A counting sort. `forEach` must call its argument with each key and record,
/// in the same order every time. The records of key `k` keep that order, and
/// are those of `grouped` from `starts[k]` up to `starts[k + 1]`.
template <typename T>
void groupByKey(size_t numKeys, const auto &forEach,
                std::vector<uint32_t> &starts, std::vector<T> &grouped) {
  starts.assign(numKeys + 2, 0);
  forEach([&](uint32_t key, const T &) { ++starts[key + 2]; });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  grouped.resize(starts.back());
  forEach([&](uint32_t key, const T &record) {
    grouped[starts[key + 1]++] = record;
  });
}

} // namespace witness

#endif // WITNESS_LIB_IR_TYPED_GROUPING_H
