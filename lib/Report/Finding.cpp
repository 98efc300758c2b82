// Words faults and obstacles.

#include "witness/Report/Finding.h"
#include "SwiftSources.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Link/Names.h"
#include "witness/Report/Selection.h"
#include "witness/Report/ValueNames.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"

using namespace witness;

StringRef witness::spell(GradientFault::Kind kind) {
  switch (kind) {
    using enum GradientFault::Kind;
  case Slope:
    return "slope";
  case Value:
    return "value";
  case Trap:
    return "trap";
  case Zero:
    return "zero";
  case Linearity:
    return "linearity";
  case SecondCall:
    return "second-call";
  case Interference:
    return "interference";
  case Shape:
    return "shape";
  case NotFinite:
    return "not-finite";
  }
  llvm_unreachable("every kind is handled");
}

namespace {
struct ObstacleInfo {
  StringRef name, remedy;
};
} // namespace

static ObstacleInfo describeObstacle(WitnessCheck::Obstacle obstacle) {
  switch (obstacle) {
    using enum WitnessCheck::Obstacle;
  case CannotRun:
    return {"cannot-run",
            "if the input is SIL, give its Swift sources, or the modules that "
            "it calls with -I; else accept it with --write-baseline"};
  case Limit:
    return {"limit", "check a smaller function that shares its code, or give "
                     "cheaper arguments with --points"};
  case NoTypes:
    return {"no-types",
            "declare a type that meets the requirements, or call "
            "it from a differentiable function that is not generic"};
  case CannotDraw:
    return {"cannot-draw",
            "call it from a differentiable function that takes and gives "
            "numbers, and accept this one with --write-baseline"};
  case NoPoint:
    return {"no-point", "give arguments at which it returns with --points"};
  case Flat:
    return {"flat", "give arguments at which it has a slope with --points"};
  case NoSlope:
    return {"no-slope", "give arguments at which it is smooth with --points"};
  case NoDerivative:
    return {"no-derivative", "register a derivative with @derivative(of:), or "
                             "give SIL in which the compiler has made one"};
  case GivenPoint:
    return {"given-point", "mend or remove that point in the file of --points"};
  }
  llvm_unreachable("every obstacle is handled");
}

StringRef witness::spell(WitnessCheck::Obstacle obstacle) {
  return describeObstacle(obstacle).name;
}

static std::string describeFault(const Finding &finding) {
  const GradientFault &fault = *finding.check.fault;
  bool isVJP = fault.derivative == DerivativeKind::VJP;
  std::string derivative = spell(fault.derivative).upper(),
              map = isVJP ? "pullback" : "differential",
              call = map + "(" + llvm::join(fault.seeds, ", ") + ")",
              output = isVJP ? finding.parameter : finding.result;
  if (!isVJP && !output.empty() && !finding.parameter.empty())
    output += " by " + finding.parameter;
  std::string gives =
      "gives " + (output.empty() ? "" : "d " + output + " = ") + fault.computed;
  std::string misbehaves = fault.trap.empty()
                               ? gives + " instead of " + fault.expected
                               : "does not return: " + fault.trap;
  switch (fault.kind) {
    using enum GradientFault::Kind;
  case Slope:
    return call + " " + gives + ", but the slope is " + fault.expected;
  case Value:
    return llvm::formatv("the {0} gives {1} = {2}, but the original gives {3}",
                         derivative, finding.result, fault.computed,
                         fault.expected);
  case Trap:
    return llvm::formatv("the original returns, but the {0} does not: {1}",
                         derivative, fault.trap);
  case Zero:
    return llvm::formatv("the {0} must take .zero, in which arrays are empty, "
                         "but {1} {2}",
                         map, call, misbehaves);
  case Linearity:
    return llvm::formatv("the {0} is not linear: for {1} times a seed, it {2}",
                         map, llvm::format("%g", fault.factor), misbehaves);
  case SecondCall:
    return "when it is called a second time, " + call + " " + misbehaves;
  case Interference:
    return llvm::formatv("after a call of the {0} at another point, {1} {2}",
                         derivative, call, misbehaves);
  case Shape:
    return llvm::formatv(
        "{0} gives {1} with a count of {2}, but its value has a count of {3}",
        call, output.empty() ? "a tangent" : "d " + output, fault.computed,
        fault.expected);
  case NotFinite:
    return llvm::formatv(
        "in its type's own precision, {0} {1}, but the slope is {2}", call,
        gives, fault.expected);
  }
  llvm_unreachable("every kind is handled");
}

static std::string nameAt(ArrayRef<std::string> names, uint32_t index) {
  return index < names.size() ? names[index] : "?";
}

static std::string titleOf(const Context &context, const Finding &finding,
                           ArrayRef<std::string> parameters) {
  SmallVector<std::string> selected, types;
  for (uint32_t index :
       context[finding.check.witness->configuration.parameters])
    selected.push_back(nameAt(parameters, index));
  for (TypeId type : finding.check.genericArguments)
    types.push_back(spell(context, type));
  return finding.name + " wrt " + llvm::join(selected, ", ") +
         (types.empty() ? "" : " for <" + llvm::join(types, ", ") + ">");
}

static void describeFailure(Context &context, Finding &finding,
                            ArrayRef<std::string> parameters) {
  const GradientFault &fault = *finding.check.fault;
  for (auto [name, value] : llvm::zip(parameters, fault.arguments))
    if (!value.empty())
      finding.point.push_back({name, value});
  if (fault.parameter)
    finding.parameter =
        nameAt(parameters, *fault.parameter) + fault.parameterPath;
  if (fault.result)
    finding.result =
        nameAt(nameResults(context, finding.check.witness->original.type,
                           parameters),
               *fault.result) +
        fault.resultPath;
  finding.message = describeFault(finding);
}

std::vector<Finding>
witness::describeChecks(Program &program, std::vector<WitnessCheck> checks,
                        ArrayRef<Provided<Witness>> selected) {
  Context &context = program.context;
  DistinctNames names(context,
                      llvm::map_to_vector(checks, [](const WitnessCheck &each) {
                        return each.witness->original.name;
                      }));
  WitnessSet selection(selected);
  SwiftSources sources(program);
  std::vector<Finding> findings;
  for (WitnessCheck &taken : checks) {
    Finding &finding = findings.emplace_back(Finding{std::move(taken)});
    const WitnessCheck &check = finding.check;
    SmallVector<std::string> parameters =
        nameParameters(program, check.witness->original, check.witness.module);
    finding.name = names[check.witness->original.name];
    finding.title = titleOf(context, finding, parameters);
    finding.source = sources.placeOf(check);
    finding.isSelected = selection.contains(check.witness);
    if (check.status == WitnessCheck::Status::Skipped) {
      finding.message = check.reason;
      finding.remedy = describeObstacle(check.obstacle).remedy;
    }
    if (!check.fault)
      continue;
    describeFailure(context, finding, parameters);
    if (Location location = check.witness->location) {
      SourcePosition position = context.sources.resolve(location);
      finding.definition = {position.file.str(), position.line,
                            position.column()};
    }
  }
  for (Finding &finding : findings)
    finding.suspectsCompiler =
        finding.check.fault && finding.check.isGenerated &&
        !finding.check.usesUnchecked &&
        llvm::all_of(causesOf(findings, finding), [&](size_t cause) {
          return findings[cause].check.isGenerated;
        });
  return findings;
}

SmallVector<size_t> witness::causesOf(ArrayRef<Finding> findings,
                                      const Finding &finding) {
  SmallVector<size_t> causes;
  for (std::optional<size_t> cause = finding.check.cause;
       cause && !llvm::is_contained(causes, *cause);
       cause = findings[*cause].check.cause)
    causes.push_back(*cause);
  return causes;
}

size_t witness::countStatus(ArrayRef<Finding> findings,
                            WitnessCheck::Status status) {
  return llvm::count_if(findings, [&](const Finding &finding) {
    return finding.check.status == status;
  });
}
