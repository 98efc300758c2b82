// Looks for the simplest point and seed at which a fault still shows.

#include "WitnessChecker.h"

using namespace witness;

/// Replaces the suspect if the same kind of fault shows about as clearly at
/// these arguments.
bool WitnessChecker::reproduce(Suspect &worst, const RuntimeValues &arguments) {
  // The verdict is in, so this gets a small part of the time.
  constexpr uint64_t maxSteps = 2'000'000;
  if (trial.steps > maxSteps)
    return false;
  suspects.clear();
  previous = worst.previous;
  if (worst.kinkLeaf) {
    checkKink(arguments, *worst.kinkLeaf, /*comparesSlopes=*/true);
  } else if (absl::StatusOr<std::shared_ptr<Point>> made = makePoint(arguments);
             made.ok()) {
    (*made)->isOrdinary = worst.point->isOrdinary;
    point = *made;
    Trace trace;
    checkDerivative(*worst.claim.derivative, trace, /*isThorough=*/true);
  }
  constexpr double gross = 1e-2;
  auto found = llvm::find_if(suspects, [&](const Suspect &suspect) {
    return suspect.fault.kind == worst.fault.kind &&
           suspect.fault.trap == worst.fault.trap &&
           suspect.claim.derivative == worst.claim.derivative &&
           suspect.channel == worst.channel &&
           suspect.gap / suspect.size >=
               std::min(gross, worst.gap / worst.size / 2);
  });
  if (found != suspects.end())
    worst = std::move(*found);
  return found != suspects.end();
}

/// First all at once, since they may have to be as long as each other.
void WitnessChecker::shortenArrays(Suspect &worst) {
  auto shortenGroups = [&](function_ref<bool(uint64_t)> isChosen) {
    for (size_t length = 1;; length += (length + 2) / 3) {
      RuntimeValues arguments = worst.point->arguments;
      Sampler::ArrayGroups groups = sampler.findFreeArrays(arguments);
      bool isShorter = false;
      // Cutting an array ends the life of those in it.
      for (auto &[group, arrays] : llvm::reverse(groups))
        for (RuntimeValue *array : arrays)
          if (isChosen(group) && array->elements.size() > length) {
            array->elements.resize(length);
            isShorter = true;
          }
      if (!isShorter || reproduce(worst, arguments))
        return;
    }
  };
  shortenGroups([](uint64_t) { return true; });
  RuntimeValues arguments = worst.point->arguments;
  if (Sampler::ArrayGroups groups = sampler.findFreeArrays(arguments);
      groups.size() > 1)
    for (uint64_t chosen : llvm::make_first_range(groups))
      shortenGroups([&](uint64_t group) { return group == chosen; });
}

/// To two digits, and of an everyday size if that will do.
void WitnessChecker::simplifyNumbers(Suspect &worst) {
  for (bool keepsSize : {false, true}) {
    RuntimeValues arguments = worst.point->arguments;
    for (auto [leaf, isFree] :
         llvm::zip(leavesOf(arguments), sampler.findFreeLeaves(arguments))) {
      double number = numberOf(*leaf);
      if (!isFree || !leaf->type.isFloat || number == 0)
        continue;
      if (double exponent = std::floor(std::log10(std::abs(number)));
          !keepsSize && exponent != -1)
        number /= std::pow(10, exponent);
      *leaf = shorten(leaf->type, number, 2);
    }
    if (reproduce(worst, arguments))
      return;
  }
}

/// With a seed of 1, what a linear map gives is a slope as people know it.
void WitnessChecker::simplifySeed(Suspect &worst) {
  RuntimeValues arguments = worst.point->arguments;
  if (worst.fault.kind == FaultKind::Slope) {
    // An operation on each element has its fault at the same position.
    SmallVector<size_t> coordinates{worst.claim.coordinate};
    constexpr size_t maxTries = 16;
    for (auto [coordinate, factor] :
         llvm::enumerate(numbersOf(worst.claim.seeds)))
      if (factor != 0 && coordinates.size() < maxTries)
        coordinates.push_back(coordinate);
    seedStyle = SeedStyle::Unit;
    for (size_t coordinate : coordinates) {
      unitCoordinate = coordinate;
      if (reproduce(worst, arguments))
        return;
    }
  }
  seedStyle = SeedStyle::Ones;
  reproduce(worst, arguments);
}

WitnessChecker::Suspect WitnessChecker::simplify(Suspect worst,
                                                 bool keepsPoint) {
  trial.steps = 0;
  numAudits.clear();
  seedStyle = SeedStyle::Dense;
  if (!keepsPoint && !worst.kinkLeaf) {
    shortenArrays(worst);
    simplifyNumbers(worst);
  }
  simplifySeed(worst);
  return worst;
}
