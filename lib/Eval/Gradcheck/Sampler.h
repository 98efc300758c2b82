// Draws the points at which derivatives are checked.

#ifndef WITNESS_LIB_EVAL_GRADCHECK_SAMPLER_H
#define WITNESS_LIB_EVAL_GRADCHECK_SAMPLER_H

#include "Initializers.h"
#include "Trial.h"

#include <random>

namespace witness {

/// Gives the same for a seed on every platform.
///
/// Points take turns in their style. A function of many numbers that must all
/// be positive, or of arrays that must be as long as each other, would hardly
/// be hit by drawing each on its own.
class Sampler {
public:
  Sampler(Trial &trial, Initializers &initializers, uint64_t seed)
      : trial(trial), initializers(initializers), engine(seed) {}

  /// With a length, all arrays have that, and the rest is simple.
  RuntimeValues drawPoint(std::optional<size_t> length = std::nullopt);
  /// Whether the floats of the last point are of everyday size, or of the
  /// code's own.
  bool isOrdinary() const {
    return numbers != NumberStyle::Extreme && numbers != NumberStyle::Broad;
  }
  /// Whether the original has returned at the last point. Until it does, arrays
  /// grow; and shapes that work are used again if few do.
  void noteOutcome(const RuntimeValues &point, bool hasReturned);
  /// Takes scales and counts from the literals of the functions that have run.
  void noteFunctions(const Trace &trace);

  /// For each leaf, whether it may take any value: no initializer made it.
  SmallVector<bool, 8> findFreeLeaves(ArrayRef<RuntimeValue> point);
  /// The arrays that no initializer made, outermost first. The rows of a matrix
  /// are one group.
  using ArrayGroups = llvm::MapVector<uint64_t, SmallVector<RuntimeValue *, 1>>;
  ArrayGroups findFreeArrays(RuntimeValues &point);

  /// Of either sign, and neither 1 nor far from it.
  double drawSeed();
  /// In [0, 1).
  double uniform() { return double(engine() >> 11) * 0x1p-53; }
  size_t below(size_t limit) { return engine() % limit; }

private:
  enum class NumberStyle : uint8_t {
    Signed,
    Positive,
    Fraction,
    AboveOne,
    Small,
    Negative,
    Broad,
    Extreme,
    OwnScale
  };
  enum class LengthStyle : uint8_t { Equal, ByDepth, Unequal };

  struct Position {
    bool isVaried;
    unsigned depth = 0, arrayDepth = 0;
    /// The same for the arrays that are the rows of one matrix.
    uint64_t key;

    Position member(size_t index, bool hasDerivative = true) const;
  };

  void chooseStyles();
  RuntimeValue draw(const TypeInfo &type, Position position);
  std::optional<RuntimeValue> construct(const TypeInfo &type,
                                        Position position);
  void redrawFloats(RuntimeValue &value, const TypeInfo &type,
                    Position position);
  Scalar drawReal(ScalarType type, bool isVaried);
  double drawNearScale();
  int64_t drawInteger(const TypeInfo &type);
  size_t drawLength();
  size_t lengthAt(Position position);
  double logUniform(double low, double high);
  bool isConstructed(const TypeInfo &type);
  void markLeaves(const RuntimeValue &value, const TypeInfo &type, bool isFree,
                  SmallVectorImpl<bool> &marks);
  void groupArrays(RuntimeValue &value, const TypeInfo &type, uint64_t key,
                   ArrayGroups &groups);

  Trial &trial;
  Initializers &initializers;
  std::mt19937_64 engine;
  unsigned numDrawn = 0, numReturned = 0;
  std::vector<RuntimeValues> workingPoints;
  llvm::DenseSet<uint32_t> scanned;
  /// Sorted, so that they do not depend on the order of names' ids.
  std::vector<double> scales;
  std::vector<int64_t> counts;

  // For the point that is being drawn.
  NumberStyle numbers = NumberStyle::Signed;
  LengthStyle lengths = LengthStyle::Equal;
  /// Whether what is not differentiated is more than small and positive.
  bool isBold = false, isLong = false;
  double commonScale = 1;
  llvm::SmallDenseMap<uint64_t, size_t> chosenLengths;
  /// The values that may still be made before arrays and enums are cut short.
  int64_t budget = 0;
};

/// Rounds to a number that is short when it is printed, and that its type
/// holds.
Scalar shorten(ScalarType type, double value, int digits);

} // namespace witness

#endif // WITNESS_LIB_EVAL_GRADCHECK_SAMPLER_H
