// Between Abseil's statuses and LLVM's strings.

#ifndef WITNESS_IR_STATUS_H
#define WITNESS_IR_STATUS_H

#include "absl/status/status.h"
#include "witness/IR/LLVM.h"

namespace witness {

inline StringRef messageOf(const absl::Status &status) {
  return {status.message().data(), status.message().size()};
}

} // namespace witness

#endif // WITNESS_IR_STATUS_H
