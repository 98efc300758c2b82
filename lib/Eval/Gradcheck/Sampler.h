// Draws the points at which derivatives are checked.

#ifndef WITNESS_LIB_EVAL_GRADCHECK_SAMPLER_H
#define WITNESS_LIB_EVAL_GRADCHECK_SAMPLER_H

#include "witness/Eval/RuntimeValue.h"

#include <random>

namespace witness {

/// Gives the same for a seed on every platform.
class Sampler {
public:
  explicit Sampler(uint64_t seed) : engine(seed) {}

  /// The values that are not `selected` stay small and positive, and arrays
  /// have one length, since most functions assume as much without saying so.
  /// `isWild` lifts that, for those that cannot be run otherwise.
  RuntimeValues drawPoint(ArrayRef<const TypeInfo *> types,
                          ArrayRef<uint32_t> selected, bool isWild);
  /// Of either sign, and neither 1 nor far from it.
  double drawSeed();
  /// In [0, 1).
  double uniform() { return double(engine() >> 11) * 0x1p-53; }
  size_t below(size_t limit) { return engine() % limit; }

private:
  RuntimeValue draw(const TypeInfo &type, bool isVaried, unsigned depth);
  double drawReal(bool isVaried);
  double logUniform(double low, double high);

  std::mt19937_64 engine;
  unsigned numPoints = 0;

  // For the point that is being drawn.
  bool isWild = false;
  size_t length = 0;
  /// The values that may still be made before arrays and enums are cut short.
  int64_t budget = 0;
};

/// Rounds to a number that is short when it is printed, and that its type
/// holds.
Scalar shorten(ScalarType type, double value, int digits);

} // namespace witness

#endif // WITNESS_LIB_EVAL_GRADCHECK_SAMPLER_H
