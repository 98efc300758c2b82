// Conversions to and from the floating-point types, which each round once.

#ifndef WITNESS_LIB_EVAL_NUMBERS_FLOATFORMATS_H
#define WITNESS_LIB_EVAL_NUMBERS_FLOATFORMATS_H

#include "witness/Eval/Scalar.h"

#include <cfloat>
#include <cstring>

namespace witness {

Scalar convertFloat(Scalar number, ScalarType type, Precision precision);
Scalar floatOfInteger(const llvm::APInt &number, bool isSigned, ScalarType type,
                      Precision precision);
/// Out of range there is no right answer, and this gives the nearest.
Scalar integerOfFloat(Scalar number, ScalarType type, bool isSigned);

inline constexpr ScalarType float80 = ScalarType::real(80);

/// Elsewhere a `Float80` can only be converted.
inline constexpr bool hostHasFloat80 = LDBL_MANT_DIG == 64;

inline long double toHostFloat80(Scalar number) {
  assert(hostHasFloat80 && number.type == float80);
  std::array words{number.bits, number.highBits};
  long double value = 0;
  std::memcpy(&value, words.data(), std::min(sizeof(value), sizeof(words)));
  return value;
}

inline Scalar fromHostFloat80(long double value) {
  assert(hostHasFloat80);
  std::array<uint64_t, 2> words{};
  std::memcpy(words.data(), &value,
              std::min<size_t>(sizeof(value), float80.width / 8));
  return {float80, words[0], words[1]};
}

} // namespace witness

#endif // WITNESS_LIB_EVAL_NUMBERS_FLOATFORMATS_H
