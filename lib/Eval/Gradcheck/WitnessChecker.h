// Checks one witness.

#ifndef WITNESS_LIB_EVAL_GRADCHECK_WITNESSCHECKER_H
#define WITNESS_LIB_EVAL_GRADCHECK_WITNESSCHECKER_H

#include "Differences.h"
#include "Sampler.h"
#include "witness/Eval/Derivative.h"
#include "witness/Eval/GradientCheck.h"

#include <map>

namespace witness {

/// It draws points, then steers toward the branches that they missed, and only
/// then decides: a difference matters relative to the function's usual slopes.
class WitnessChecker {
public:
  WitnessChecker(Interpreter &interpreter, const Provided<Witness> &witness,
                 uint64_t seed);

  WitnessCheck run();

  /// The indices of the names of the functions that ran at the fault.
  llvm::DenseSet<uint32_t> functionsAtFault;

private:
  /// The numbers that are of a size with each other: the slopes by one
  /// coordinate, or one leaf of the results.
  using Channel = std::pair<GradientFault::Kind, size_t>;

  /// A difference that is a fault unless it turns out negligible.
  struct Suspect {
    GradientFault fault;
    RuntimeValues point;
    Channel channel;
    double computed = 0, expected = 0;
    /// What rounding a constant could explain.
    double allowance = 0;
  };

  /// A comparison in the code.
  struct Site {
    /// The point at which it came closest to going the other way.
    RuntimeValues point;
    double margin = 0;
    bool isFloat = false;
    bool wasSteered = false;
    /// The checked points at which it had each outcome.
    unsigned numTrue = 0, numFalse = 0;
  };

  struct Point;

  // WitnessChecker.cpp
  absl::Status prepare();
  void drawPoints();
  const Suspect *findFault();
  void noteObstacle(const absl::Status &status);
  bool hasBudget() const;
  template <typename T>
  absl::StatusOr<T> counted(absl::StatusOr<T> result) {
    steps += interpreter.stepsTaken();
    return result;
  }

  // PointCheck.cpp
  absl::StatusOr<RuntimeValues> runOriginal(ArrayRef<RuntimeValue> arguments,
                                            Trace &trace);
  struct Outcome {
    RuntimeValues results, tangents;
    bool sawInfinity = false;
  };
  absl::StatusOr<Outcome> runDerivative(const Derivative &derivative,
                                        ArrayRef<RuntimeValue> arguments,
                                        ArrayRef<RuntimeValue> seeds,
                                        Trace *trace = nullptr);
  absl::Status checkPoint(const RuntimeValues &arguments);
  absl::Status findWeights(Point &point);
  std::optional<Outcome> runOrSuspect(const Point &point,
                                      const Derivative &derivative,
                                      ArrayRef<RuntimeValue> seeds);
  void compareValues(const Point &point, const Derivative &derivative,
                     ArrayRef<RuntimeValue> seeds, Outcome &outcome);
  absl::Status compareSlopes(const Point &point, size_t coordinate);
  void compareSlope(const Point &point, const Derivative &derivative,
                    ArrayRef<RuntimeValue> seeds, const Outcome &outcome,
                    size_t coordinate, size_t output,
                    Differences::Verdict verdict);
  Suspect &suspect(const Point &point, const Derivative &derivative,
                   ArrayRef<RuntimeValue> seeds, Channel channel);

  // Steering.cpp
  Trace survey(const RuntimeValues &arguments);
  absl::Status visit(const RuntimeValues &arguments);
  void steer();
  void steerToward(uint64_t site);
  std::optional<double> findCrossing(uint64_t site, RuntimeValues point,
                                     size_t leaf);
  bool isCovered(const Site &site) const;

  Interpreter &interpreter;
  Sampler sampler;
  WitnessCheck check;
  Callable original;
  SmallVector<Derivative, 2> derivatives;
  SmallVector<const TypeInfo *, 4> parameterTypes, resultTypes;
  ArrayRef<uint32_t> parameters, results;

  uint64_t steps = 0, stepsPerRun = 0;
  unsigned numCompared = 0, numAgreed = 0;
  /// The first thing that could not be run.
  absl::Status obstacle;
  std::vector<Suspect> suspects;
  std::map<Channel, std::vector<double>> sizes;
  llvm::MapVector<uint64_t, Site> sites;
};

} // namespace witness

#endif // WITNESS_LIB_EVAL_GRADCHECK_WITNESSCHECKER_H
