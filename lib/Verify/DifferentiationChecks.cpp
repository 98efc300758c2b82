// Checks the differentiability instructions.

#include "BodyChecks.h"
#include "llvm/ADT/StringExtras.h"

using namespace witness;

/// Only lowering may change a derivative's type with `as`.
void BodyChecks::checkStatedType(TypeId inferred) {
  if (checks.module.stage != Stage::Lowered)
    expectType({op->numResults() ? op->result() : ValueId(), inferred},
               op->type, "it is written here with");
}

void BodyChecks::checkWitnessFunction() {
  PhraseView phrase = body.phraseOf(*op);
  WitnessKey key{phrase.symbol(), configurationOf(context, phrase)};
  TypeId original = phrase.annotationOf(phrase.find(OperandKind::Symbol));
  std::optional<FunctionType> function =
      FunctionType::decode(context, context.canonical(original));
  if (!function)
    return reportKind("a function", original);
  if (!checks.checkIndices(*function, key.configuration, location))
    return;

  if (WitnessId id(op->index); id) {
    if (std::optional<DerivativeKind> kind = derivativeKindOf(op->flags);
        kind && phrase.type())
      checkStatedType(checks.typed.derivativeTypeOf(checks.module[id], *kind));
  } else if (!checks.typed.typeSystem.hasMinimalKey(key, original)) {
    checks.leaveKeyUnchecked(Unchecked::Subject::Key, location, key.original);
  } else if (checks.options.hasAllItems) {
    const Configuration &c = key.configuration;
    std::string description = llvm::formatv(
        "[{0}] [parameters {1:$[ ]}] [results {2:$[ ]}]", spell(c.kind),
        llvm::iterator_range(context[c.parameters]),
        llvm::iterator_range(context[c.results]));
    report(Diag::UndefinedWitness, context[key.original],
           description + (c.signature ? " " + checks.spell(c.signature) : ""));
  }
}

std::optional<Derivation>
BodyChecks::deriveValue(const FunctionType &function,
                        const Configuration &configuration) {
  std::optional<Derivation> derivation =
      rules.deriveValue(function, configuration, body.environment());
  if (!checks.checkDifferentiable(*derivation, location))
    derivation.reset();
  return derivation;
}

void BodyChecks::checkBundle() {
  if (op->operands.size() == 1 && checks.module.isCanonical())
    report(Diag::MalformedInstruction, mnemonic(),
           "with_derivative {%jvp, %vjp}")
        .note({}, "only raw SIL may leave the derivatives out");
  else if (op->operands.size() != 1 && op->operands.size() != 3)
    report(Diag::MalformedInstruction, mnemonic(),
           "with_derivative {%jvp, %vjp}");
  Configuration configuration = configurationOf(context, body.phraseOf(*op));
  std::optional<FunctionType> function = checks.typed.originalOf(body, *op);
  if (!function || !checks.checkIndices(*function, configuration, location))
    return;
  std::optional<Derivation> derivation = deriveValue(*function, configuration);
  if (!derivation || op->operands.size() != 3)
    return;

  DerivativeCheck check(*derivation,
                        {Strictness::Inferred, /*anyAbstraction=*/true,
                         checks.module.stage == Stage::Lowered});
  for (DerivativeKind kind : derivativeKinds) {
    TypeId actual = op->operands[1 + size_t(kind)].type;
    if (!mayBeSame(actual, derivation->derivativeType(kind)) &&
        (!function->pattern || !derivation->findDoubt()))
      checks.checkDerivative(
          check, *derivation, kind,
          function->pattern ? actual : flatten(checks.types, actual), location);
  }
  if (TypeId doubt = derivation->findDoubt())
    checks.leaveUnchecked(location, doubt);
}

void BodyChecks::checkLinearBundle() {
  if (TypeId type = op->operand(0).type)
    if (std::optional<FunctionType> function =
            FunctionType::decode(context, type))
      checks.checkIndices(
          *function, configurationOf(context, body.phraseOf(*op)), location);
}

void BodyChecks::checkUnbundle() {
  TypeId bundle = op->operand(0).type;
  std::optional<FunctionType> function =
      bundle ? FunctionType::decode(context, bundle) : std::nullopt;
  if (!function)
    return;
  if (!function->findAttribute(context, Modifier::Differentiable))
    return reportKind("a '@differentiable' function", bundle);
  TypeId inferred =
      rules.unbundle(bundle, derivativeKindOf(op->flags), body.environment());
  if (inferred)
    return checkStatedType(inferred);
  // Say so if it is for want of a tangent.
  Configuration configuration = unmarkDifferentiable(context, *function);
  deriveValue(*function, configuration);
}
