// Finds points on the sides of comparisons that random ones have missed.

#include "WitnessChecker.h"

#include <cmath>

using namespace witness;

/// Runs the code once, to see which way it goes.
Trace WitnessChecker::survey(const RuntimeValues &arguments,
                             bool withDerivatives) {
  Trace trace{.isDetailed = true};
  absl::StatusOr<RuntimeValues> values =
      trial.runOriginal(arguments, {.trace = &trace});
  if (!values.ok() || !withDerivatives)
    return trace;
  for (const Derivative &derivative : trial.derivatives) {
    absl::StatusOr<Chart> chart = derivative.kind == DerivativeKind::VJP
                                      ? trial.chartOfResults(*values)
                                      : trial.chartOfArguments(arguments);
    if (chart.ok())
      trial
          .runDerivative(derivative, arguments,
                         chart->tangents(Numbers(chart->size(), 2)),
                         {.trace = &trace})
          .IgnoreError();
  }
  return trace;
}

absl::Status WitnessChecker::visit(const RuntimeValues &arguments,
                                   bool isOrdinary) {
  std::array<Trace, 2> traces{{{.isDetailed = true}, {.isDetailed = true}}};
  absl::Status status = checkPoint(arguments, isOrdinary, traces[0], traces[1]);
  if (absl::IsResourceExhausted(status))
    return status;
  constexpr size_t maxSites = 1024;
  for (const Trace &trace : traces) {
    sampler.noteFunctions(trace);
    for (const auto &[key, seen] : trace.comparisons) {
      if (!std::isfinite(seen.margin) ||
          (sites.size() >= maxSites && !sites.count(key)))
        continue;
      auto [entry, isNew] = sites.try_emplace(key);
      Site &site = entry->second;
      if (isNew || std::abs(seen.margin) < std::abs(site.margin)) {
        site.point = arguments;
        site.margin = seen.margin;
        site.isInOriginal = &trace == traces.data();
        site.isAtOrdinaryPoint = isOrdinary;
      }
      site.wasTrue |= seen.wasTrue;
      site.wasFalse |= seen.wasFalse;
      site.isFloat = seen.isFloat;
      site.numTrue += status.ok() && seen.wasTrue;
      site.numFalse += status.ok() && seen.wasFalse;
    }
  }
  return status;
}

/// One point may fall where a wrong formula happens to be right.
bool WitnessChecker::isCovered(const Site &site) const {
  return std::min(site.numTrue, site.numFalse) >= (site.isFloat ? 3U : 1U);
}

static void setLeaf(Scalar &leaf, double value) {
  leaf = leaf.type.isFloat ? Scalar::real(leaf.type, value, Precision::Wide)
                           : Scalar::integer(leaf.type, std::llround(value));
}

/// The value of one leaf at which the comparison tips, by the secant method.
std::optional<double> WitnessChecker::findCrossing(uint64_t site,
                                                   RuntimeValues point,
                                                   size_t position) {
  Scalar &leaf = *leavesOf(point)[position];
  auto limitFor = [&](double wanted) {
    // Integers are mostly counts of steps. A threshold that is far off is that
    // of an overflow check, and no run should be that long.
    constexpr double far = 1e6, usual = 256;
    return leaf.type.isFloat ? 1e30
                             : std::min(std::abs(wanted) <= far ? far : usual,
                                        std::ldexp(1, leaf.type.width - 1) - 2);
  };
  double x = numberOf(leaf), margin = sites[site].margin, first = margin;
  double next = leaf.type.isFloat ? x * (1 + 0x1p-10) : x + 1;
  constexpr int maxIterations = 24;
  for (int iteration = 0;
       iteration < maxIterations && margin != 0 && hasBudget(); ++iteration) {
    setLeaf(leaf, std::clamp(next, -limitFor(next), limitFor(next)));
    next = numberOf(leaf);
    Trace trace = survey(point, !sites[site].isInOriginal);
    auto *found = trace.comparisons.find(site);
    if (found == trace.comparisons.end() ||
        !std::isfinite(found->second.margin)) {
      // The step has left the branch that leads to the comparison.
      if (!leaf.type.isFloat)
        return std::nullopt;
      next = (x + next) / 2;
      continue;
    }
    double reached = found->second.margin;
    constexpr double close = 1e-9;
    if (reached == margin)
      return iteration && std::abs(reached) < std::abs(first) / 2
                 ? std::optional(next)
                 : std::nullopt;
    double step = -reached * (next - x) / (reached - margin);
    if (!std::isfinite(step))
      return std::nullopt;
    if (std::abs(step) <= close * std::abs(next) ||
        std::abs(reached) <= close * close * std::abs(first))
      return next;
    x = std::exchange(next, next + step);
    margin = reached;
  }
  // A step to the far side may be out of the domain, so near is good enough.
  return std::abs(margin) <= std::abs(first) / 100 ? std::optional(x)
                                                   : std::nullopt;
}

/// The leaves that may tip a comparison. What is differentiated may take any
/// value, so it comes first.
SmallVector<size_t> WitnessChecker::chooseLeaves(const Site &site) {
  RuntimeValues start = site.point;
  SmallVector<bool, 8> isFree = sampler.findFreeLeaves(start);
  SmallVector<size_t> preferred, others;
  size_t position = 0;
  for (auto [index, argument] : llvm::enumerate(start))
    for (const Scalar *leaf : leavesOf(argument)) {
      if (isFree[position] && leaf->type.width > 1 &&
          (site.isFloat || !leaf->type.isFloat))
        (llvm::binary_search(trial.parameters, index) ? preferred : others)
            .push_back(position);
      ++position;
    }
  constexpr size_t maxLeaves = 24;
  preferred.append(others);
  preferred.truncate(std::min(preferred.size(), maxLeaves));
  return preferred;
}

/// Looks for a point at which the operands of a comparison are equal.
void WitnessChecker::seekKink(uint64_t site) {
  RuntimeValues point = sites[site].point;
  constexpr size_t maxTries = 4;
  SmallVector<size_t> leaves = chooseLeaves(sites[site]);
  for (size_t leaf : ArrayRef(leaves).take_front(maxTries)) {
    Scalar &value = *leavesOf(point)[leaf], start = value;
    std::optional<double> crossing =
        value.type.isFloat ? findCrossing(site, point, leaf) : std::nullopt;
    if (!crossing)
      continue;
    constexpr double zero = 1e-9;
    // A derivative may have its threshold elsewhere than its original.
    if (!sites[site].wasSteered && !sites[site].isInOriginal)
      for (double distance : {0.002, -0.002}) {
        value = shorten(value.type,
                        *crossing + distance * std::abs(start.asReal()), 6);
        visit(point, /*isOrdinary=*/false).IgnoreError();
      }
    sites[site].wasSteered = true;
    value = shorten(
        value.type,
        std::abs(*crossing) > zero * std::abs(start.asReal()) ? *crossing : 0,
        6);
    if (Trace trace = survey(point, !sites[site].isInOriginal);
        trace.comparisons.count(site) && trace.comparisons[site].margin == 0)
      return checkKink(point, leaf, /*comparesSlopes=*/true);
    value = start;
  }
}

void WitnessChecker::steerToward(uint64_t site) {
  for (size_t leaf : chooseLeaves(sites[site])) {
    if (isCovered(sites[site]) || !hasBudget())
      return;
    RuntimeValues point = sites[site].point;
    SmallVector<bool, 8> isFree = sampler.findFreeLeaves(point);
    if (leaf >= isFree.size() || !isFree[leaf])
      continue;
    std::optional<double> crossing = findCrossing(site, point, leaf);
    if (!crossing)
      continue;
    Scalar &value = *leavesOf(point)[leaf];
    if (!value.type.isFloat) {
      for (double offset : {0, 1, -1}) {
        setLeaf(value, *crossing + offset);
        if (!isCovered(sites[site]))
          visit(point, /*isOrdinary=*/false).IgnoreError();
      }
      continue;
    }
    // Formulas often meet at the threshold, and a branch may be narrow.
    constexpr double zero = 1e-12;
    double size = std::abs(*crossing) > zero ? std::abs(*crossing) : 1;
    // A threshold is one of the code's own scales.
    bool isOrdinary = size < 1 / zero &&
                      (sites[site].isAtOrdinaryPoint || isFree.size() == 1);
    for (double distance : {0.4, -0.4, 0.04, -0.04, 0.002, -0.002}) {
      value = shorten(value.type,
                      *crossing + distance * size * (1 + sampler.uniform()), 6);
      visit(point, isOrdinary).IgnoreError();
    }
    // A test for equality, or for leaving the domain, is never covered.
    if (std::min(sites[site].numTrue, sites[site].numFalse) == 0)
      return;
  }
}

/// A comparison of integers that no number tips may be one of a count or an
/// index.
void WitnessChecker::steerLengths() {
  constexpr size_t shortest = 8, longest = 1100, maxLengths = 4;
  std::set<size_t> lengths;
  for (auto &[key, site] : sites) {
    if (site.isFloat || isCovered(site) || std::abs(site.margin) > longest)
      continue;
    size_t reached = 0;
    for (auto &[group, arrays] : sampler.findFreeArrays(site.point))
      reached = std::max(reached, arrays[0]->elements.size());
    if (size_t length = reached + size_t(std::abs(site.margin)) + 1;
        reached && length >= shortest && length <= longest)
      lengths.insert(length);
  }
  // The short ones are likely to have been drawn.
  while (lengths.size() > maxLengths)
    lengths.erase(lengths.begin());
  for (size_t length : lengths)
    if (hasBudget())
      visit(sampler.drawPoint(length), /*isOrdinary=*/false).IgnoreError();
}

void WitnessChecker::steer() {
  // Steering finds more sites. Those on integers are mostly overflow checks.
  for (auto [isFloat, attempts] :
       {std::pair(true, 64), {false, 32}, {true, 16}})
    for (size_t next = 0; next < sites.size() && attempts && hasBudget();
         ++next) {
      auto &[key, site] = *(sites.begin() + ptrdiff_t(next));
      if (site.isFloat != isFloat || site.wasSteered || isCovered(site))
        continue;
      site.wasSteered = true;
      --attempts;
      steerToward(key);
    }
  steerLengths();
  unsigned numKinks = 16;
  for (size_t next = 0; next < sites.size() && numKinks && hasBudget(); ++next)
    if (auto &[key, site] = *(sites.begin() + ptrdiff_t(next));
        site.isFloat && check.numPoints) {
      --numKinks;
      seekKink(key);
    }
}
