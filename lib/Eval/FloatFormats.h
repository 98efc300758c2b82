// Between doubles and the bit patterns of the floating-point types.

#ifndef WITNESS_LIB_EVAL_FLOATFORMATS_H
#define WITNESS_LIB_EVAL_FLOATFORMATS_H

#include "llvm/ADT/APInt.h"

namespace witness {

/// The width is 16, 32, 64 or 80.
llvm::APInt encodeFloat(double value, uint8_t width);
double decodeFloat(const llvm::APInt &bits);

} // namespace witness

#endif // WITNESS_LIB_EVAL_FLOATFORMATS_H
