// Checks one witness.

#ifndef WITNESS_LIB_EVAL_GRADCHECK_WITNESSCHECKER_H
#define WITNESS_LIB_EVAL_GRADCHECK_WITNESSCHECKER_H

#include "Point.h"
#include "Sampler.h"
#include "witness/Eval/GradientCheck.h"

#include <map>
#include <set>

namespace witness {

/// It draws points, then steers toward the branches that they missed, and only
/// then decides: a difference matters relative to the function's usual slopes.
class WitnessChecker {
public:
  WitnessChecker(Interpreter &interpreter, Initializers &initializers,
                 const Provided<Witness> &witness,
                 const GradientCheckOptions &options);

  /// Also checks the points that are given as text.
  WitnessCheck run(ArrayRef<std::string> givenPoints);

  /// The indices of the names of the functions that ran at the fault.
  llvm::DenseSet<uint32_t> functionsAtFault;

private:
  using Obstacle = WitnessCheck::Obstacle;
  using FaultKind = GradientFault::Kind;
  /// The numbers that are of a size with each other: the slopes by one member
  /// of the arguments, or the values of one leaf of the results.
  using Channel = std::pair<FaultKind, uint64_t>;

  /// What a linear map says of one slope.
  struct Claim {
    const Derivative *derivative;
    RuntimeValues seeds;
    /// The input coordinate, and the one among what the linear map gives.
    size_t coordinate, output;
    /// It claims the slope of this sum of the results.
    Direction weights;
    double slope;
  };

  /// What tells a slope. Each sees what those before it miss.
  enum class Evidence : uint8_t {
    ChainRule,
    /// Differences: within one path, across paths, and in the type's own
    /// precision.
    Local,
    Coarse,
    Native
  };

  /// A fault, unless its gap turns out negligible.
  struct Suspect {
    GradientFault fault;
    std::shared_ptr<const Point> point;
    Claim claim;
    Channel channel;
    /// Infinite if it is no matter of degree.
    double gap = INFINITY, size = 0;
    /// Whether a small gap may come from where an iteration stops.
    bool isIterative = false;
    Evidence evidence = Evidence::ChainRule;
    /// Whether the original is constant here, and the claimed slope would
    /// hardly change its value. So it is with `abs(x) < 1e-4 ? 1 : sin(x) / x`.
    bool isAtShortcut = false;
    /// The point that was checked before.
    std::shared_ptr<const Point> previous;
    /// If it is at a kink: the leaf of the arguments that crosses it.
    std::optional<size_t> kinkLeaf;
  };

  /// What the chain rule says of a claim that it does not confirm.
  struct ChainRule {
    double slope;
    /// Whether it has followed every number that varies.
    bool isExact;
    Trace trace;
    /// The gap that rounding may explain.
    double rounding;
    /// What the linear map claims at the perturbed point.
    double perturbedClaim;
  };

  enum class SeedStyle : uint8_t {
    /// Random numbers, on one coordinate or on all.
    Single,
    Dense,
    /// 1, on `unitCoordinate` or on all.
    Unit,
    Ones
  };

  /// A comparison in the code.
  struct Site {
    /// The point at which it came closest to going the other way.
    RuntimeValues point;
    double margin = 0;
    bool isFloat = false, isInOriginal = false;
    bool wasSteered = false, isAtOrdinaryPoint = false;
    /// In any run, even one that trapped.
    bool wasTrue = false, wasFalse = false;
    /// The checked points at which it had each outcome.
    unsigned numTrue = 0, numFalse = 0;
  };

  // WitnessChecker.cpp
  void checkGivenPoints(ArrayRef<std::string> texts);
  void drawPoints();
  void checkEdges();
  const Suspect *findFault();
  bool isIndependent();
  void explainLackOfSlopes();
  double medianOf(Channel channel);
  bool isDrownedInRounding();
  void noteObstacle(Obstacle kind, const std::string &reason);
  void noteObstacle(const absl::Status &status);
  bool hasBudget() const;
  std::vector<GradientFault::Slopes> traceCurve(const Suspect &suspect,
                                                double &faultX);

  // PointCheck.cpp
  absl::StatusOr<std::shared_ptr<Point>>
  makePoint(const RuntimeValues &arguments, Trace *trace = nullptr);
  absl::Status checkPoint(const RuntimeValues &arguments, bool isOrdinary,
                          Trace &originalTrace, Trace &derivativeTrace);
  bool takesNewBranch(const Trace &trace);
  double drawFactor();
  Numbers drawSeed(const Chart &chart, bool mayBeSingle);
  void checkDerivative(const Derivative &derivative, Trace &trace,
                       bool isThorough);
  void checkValues(const Claim &claim, const RuntimeValues &values);
  Suspect &suspect(FaultKind kind, const Claim &claim);
  /// Names the parameter and the result that the claim is about.
  void locate(GradientFault &fault, const Claim &claim);
  const Chart &targetOf(const Derivative &derivative) const {
    return derivative.kind == DerivativeKind::VJP ? point->inputs
                                                  : point->outputs;
  }
  const Chart &sourceOf(const Derivative &derivative) const {
    return derivative.kind == DerivativeKind::VJP ? point->outputs
                                                  : point->inputs;
  }

  // Slopes.cpp
  void checkGradient(const Claim &whole, ArrayRef<double> gradient);
  bool agreesOn(ArrayRef<size_t> coordinates, const Claim &whole,
                ArrayRef<double> gradient);
  void checkDifferential(const Derivative &derivative,
                         ArrayRef<size_t> coordinates);
  void auditZero(const Claim &claim);
  void judge(const Claim &claim);
  std::optional<ChainRule> applyChainRule(const Claim &claim);
  void arbitrate(const Claim &claim, const ChainRule &rule);
  void arbitrateNatively(Claim claim, const ChainRule &rule);
  void acquit(const Claim &claim, const ChainRule &rule, Evidence evidence);
  Evidence evidenceNeededFor(uint64_t channel) const;
  /// The same claim at other arguments, or NaN. A run that carries errors gives
  /// its own.
  Scalar repeat(const Claim &claim, ArrayRef<RuntimeValue> arguments,
                RunMode mode = {});
  Numbers unitAlong(size_t coordinate) const;
  bool dependsOnRounding(const Direction &weights);
  void suspectSlope(const Claim &claim, double truth, Evidence evidence,
                    bool isIterative);
  void noteAgreement(size_t coordinate, double slope);
  void checkKink(const RuntimeValues &arguments, size_t leaf,
                 bool comparesSlopes);

  // Contract.cpp
  void checkShape(const Claim &claim, const RuntimeValues &tangents);
  void checkRepeatedCalls(const Claim &claim);
  void checkZeroSeeds(const Claim &claim, bool isThorough);
  void checkZeroSeed(const Claim &claim, const RuntimeValues &sparse,
                     const RuntimeValues &dense);
  struct SeedPart;
  void collectParts(const SeedPart &whole, SmallVectorImpl<SeedPart> &parts);
  void checkFinite(const Claim &claim, bool excusesInfinity);
  bool compare(FaultKind kind, Claim claim,
               const absl::StatusOr<RuntimeValues> &given,
               ArrayRef<double> expected);

  // Steering.cpp
  Trace survey(const RuntimeValues &arguments, bool withDerivatives);
  absl::Status visit(const RuntimeValues &arguments, bool isOrdinary);
  void steer();
  void steerToward(uint64_t site);
  void seekKink(uint64_t site);
  SmallVector<size_t> chooseLeaves(const Site &site);
  std::optional<double> findCrossing(uint64_t site, RuntimeValues point,
                                     size_t leaf);
  bool isCovered(const Site &site) const;
  void steerLengths();

  // Simplification.cpp
  Suspect simplify(Suspect worst, bool keepsPoint);
  bool reproduce(Suspect &worst, const RuntimeValues &arguments);
  void shortenArrays(Suspect &worst);
  void simplifyNumbers(Suspect &worst);
  void simplifySeed(Suspect &worst);

  const GradientCheckOptions &options;
  Trial trial;
  Initializers &initializers;
  Sampler sampler;
  WitnessCheck check;

  /// The one that is being checked, and the one before.
  std::shared_ptr<const Point> point, previous;
  /// The ways that the code has taken where the whole contract was checked.
  std::set<uint64_t> thoroughPaths;
  std::set<std::pair<uint64_t, bool>> thoroughBranches;
  unsigned numNewBranches = 0;
  SeedStyle seedStyle = SeedStyle::Dense;
  size_t unitCoordinate = 0;
  /// The slopes that were confirmed and are not zero, and those left open.
  unsigned numAgreed = 0, numUnclear = 0;
  /// The members of the arguments by which a slope was confirmed, and those by
  /// which a claim was not finite.
  std::set<uint64_t> agreedChannels, infiniteChannels;
  std::map<std::pair<const Derivative *, uint64_t>, unsigned> numAudits;
  /// By channel: the gaps of over 1% that rounding or a tie may explain.
  std::map<uint64_t, SmallVector<double>> excusedGaps;
  /// By channel: how often a claim was confirmed against the chain rule.
  std::map<std::pair<uint64_t, Evidence>, unsigned> numOverruled;
  /// The first one that was drawn and checked.
  std::optional<RuntimeValues> firstPoint;
  /// Those that were checked before any slope was confirmed.
  std::vector<RuntimeValues> flatPoints;
  bool hasObstacle = false;
  std::vector<Suspect> suspects;
  std::map<Channel, std::vector<double>> sizes;
  llvm::MapVector<uint64_t, Site> sites;
};

/// To seven digits.
std::string spellNumber(double value);

} // namespace witness

#endif // WITNESS_LIB_EVAL_GRADCHECK_WITNESSCHECKER_H
