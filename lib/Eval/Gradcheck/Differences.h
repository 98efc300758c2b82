// Tells a function's slope from its values, and how sure that is.

#ifndef WITNESS_LIB_EVAL_GRADCHECK_DIFFERENCES_H
#define WITNESS_LIB_EVAL_GRADCHECK_DIFFERENCES_H

#include "Leaves.h"

namespace witness {

/// The results at one point, and the way that the code took to them.
struct Sample {
  Numbers results;
  uint64_t path = 0;
};

/// Finite differences along one line through a point.
class Differences {
public:
  /// Gives the sample at a distance from the centre, if the function has one.
  using Function = function_ref<std::optional<Sample>(double distance)>;

  /// `scale` is the size of the number that varies.
  Differences(Function function, const Sample &centre, double scale)
      : function(function), centre(centre), scale(scale) {}

  struct Verdict {
    enum Kind : uint8_t { Agrees, Differs, Unclear } kind = Unclear;
    /// Zero if it cannot be told from rounding.
    double slope = 0;
    /// The slope that the function's size would suggest.
    double reference = 0;
  };

  /// Compares `claimed` with the slope of a weighted sum of the results. They
  /// differ only if the function is smooth here, several step sizes give one
  /// slope, and none gives the claimed one.
  Verdict judge(const Direction &weights, double claimed);

private:
  static constexpr size_t numSteps = 11;

  struct Quotient {
    double central = 0;
    /// The forward quotient less the backward one.
    double bend = 0;
    /// What rounding the results may have added.
    double noise = 0;
    bool isOnePath = false;
  };
  std::optional<Quotient> quotientAt(size_t step, const Direction &weights);

  Function function;
  const Sample &centre;
  double scale;
  /// The samples before and after the centre, for the steps that were taken.
  std::array<std::optional<std::array<std::optional<Sample>, 2>>, numSteps>
      samples;
};

} // namespace witness

#endif // WITNESS_LIB_EVAL_GRADCHECK_DIFFERENCES_H
