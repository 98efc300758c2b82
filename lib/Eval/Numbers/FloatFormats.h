// Between doubles and the bit patterns of the floating-point types.

#ifndef WITNESS_LIB_EVAL_NUMBERS_FLOATFORMATS_H
#define WITNESS_LIB_EVAL_NUMBERS_FLOATFORMATS_H

#include "witness/Eval/Scalar.h"
#include "llvm/ADT/APInt.h"

namespace witness {

/// A Scalar cannot hold one, so the interpreter computes nothing with it.
inline constexpr ScalarType float80 = ScalarType::real(80);

/// The width is 16, 32 or 64. A NaN keeps its payload, and may be signaling.
llvm::APInt encodeFloat(double value, uint8_t width);
double decodeFloat(const llvm::APInt &bits);

/// Rounds once, to a float of that width.
double narrowFloat80(uint16_t signAndExponent, uint64_t significand,
                     uint8_t width);

/// The bits of an `integer_literal` or a `float_literal`, if they fit its type.
std::optional<llvm::APInt> bitsOfLiteral(const Context &context,
                                         const PhraseView &literal);

} // namespace witness

#endif // WITNESS_LIB_EVAL_NUMBERS_FLOATFORMATS_H
