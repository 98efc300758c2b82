// Checks one differentiability witness.

#include "ModuleChecks.h"

using namespace witness;

/// Whether `type` is written with a generic parameter that `signature` lacks.
static TypeId findUndeclared(const Context &context, TypeId type,
                             const Signature &signature) {
  TypeNode node = context[type];
  if (node.is(TypeKind::Parameter))
    return signature.positionOf(node.parameter()) ? TypeId() : type;
  if (node.has(HasParameter))
    for (auto [position, child] : llvm::enumerate(node.children()))
      if (child && !isUnderOwnSignature(node.kind, node.children(), position))
        if (TypeId found = findUndeclared(context, child, signature))
          return found;
  return {};
}

/// The compiler leaves the parameters that come from `some P` out of a
/// witness's signature. It names all others there, and only those in the
/// original's.
static bool hasSameParameters(const Context &context, TypeId witnessSignature,
                              TypeId originalSignature) {
  Signature given = Signature::decode(context, witnessSignature),
            wanted = Signature::decode(context, originalSignature);
  if (given.parameterCounts == wanted.parameterCounts)
    return true;
  auto isNamed = [&](TypeId entry) {
    return !context[declaredParameter(context, entry)].is(TypeKind::Parameter);
  };
  SmallVector<uint32_t, 2> namedCounts;
  for (TypeId list : wanted.parameterLists)
    if (size_t count = llvm::count_if(context[list].children(), isNamed))
      namedCounts.push_back(count);
  return !namedCounts.empty() && given.parameterCounts == namedCounts;
}

/// A member type in `type` that no protocol of its base declares.
static TypeId findUnknownMember(TangentSpaces &types,
                                GenericEnvironment &environment, TypeId type) {
  TypeNode node = types.context[type];
  if (!node.is(TypeKind::Member) || !isTypeParameter(types.context, type))
    return {};
  if (TypeId inner = findUnknownMember(types, environment, node[0]))
    return inner;
  const GenericEnvironment::Class &base = environment.classOf(node[0]);
  bool isDeclared =
      base.unknownBound || base.concrete || base.superclass ||
      llvm::any_of(base.bounds, [&](uint32_t bound) {
        const Protocol *protocol = types.catalog.findProtocol(TypeId(bound));
        return protocol &&
               llvm::is_contained(protocol->associatedTypes, node.name());
      });
  return isDeclared ? TypeId() : type;
}

static bool checkSignature(ModuleChecks &checks, const Witness &witness,
                           const FunctionType &function) {
  Context &context = checks.context;
  TypeId written = witness.configuration.signature,
         original = signatureOf(context, witness.original.type);
  auto refuse = [&](const std::string &reason) {
    checks.report(Diag::SignatureMismatch, witness.location, reason);
    return false;
  };
  if (!written)
    return true;
  if (!original)
    return refuse("the original is not generic");
  if (!hasSameParameters(context, written, original))
    return refuse("its parameters differ from those of '" +
                  checks.spell(original) + "'");

  GenericEnvironment &environment =
      checks.types.environmentOf(context.canonical(written));
  Signature declared = Signature::decode(context, original);
  for (TypeId requirement : environment.signature.requirements) {
    TypeId subject = context[requirement][0],
           undeclared = findUndeclared(context, requirement, declared);
    if (undeclared || !context[subject].has(HasParameter))
      return refuse("'" + checks.spell(undeclared ? undeclared : subject) +
                    "' is not one of its parameters");
  }
  GenericEnvironment &combined = checks.types.environmentOf(
      combineSignatures(checks.types, function, environment.signatureType));
  for (TypeId requirement : environment.signature.requirements)
    for (TypeId side : context[requirement].children())
      if (TypeId member = findUnknownMember(checks.types, combined, side))
        return refuse("no protocol in it declares '" +
                      checks.spellInScope(member) + "'");

  auto [first, second] = environment.conflict;
  if (first && !context[first].has(HasParameter) &&
      !context[second].has(HasParameter) &&
      !mayBeSame(checks.types, first, second, environment, Strictness::Exact))
    return refuse("a type cannot be both '" + checks.spell(first) + "' and '" +
                  checks.spell(second) + "'");
  return true;
}

static void checkDerivatives(ModuleChecks &checks, const Witness &witness,
                             const FunctionType &original) {
  Context &context = checks.context;
  TypeId signature =
      combineSignatures(checks.types, original,
                        context.canonical(witness.configuration.signature));
  // The signature of a pattern is not the witness's to state.
  if (!original.signature)
    signature = requireDifferentiable(checks.types, original,
                                      witness.configuration, signature);
  Derivation derivation(checks.types, original, witness.configuration,
                        signature);
  if (derivation.findNonDifferentiable() &&
      !checks.checkDifferentiable(derivation, witness.location))
    return;

  DerivativeCheck check(
      derivation, {.anyAbstraction = witness.uses2019Spelling,
                   .anyConvention = checks.module.stage == Stage::Lowered});
  for (DerivativeKind kind : derivativeKinds)
    if (const FunctionRef &derivative = witness.derivative(kind))
      checks.checkDerivative(check, derivation, kind,
                             symbolTypeOf(context, derivative.type),
                             derivative.location);

  if (witness.jvp || witness.vjp) {
    if (TypeId doubt = check.getDoubt())
      checks.leaveUnchecked(witness.location, doubt);
    return;
  }
  // With no derivative to check, layouts do not matter.
  for (const Selected &selected : derivation.selected)
    if (selected.tangent.doubt)
      return checks.leaveUnchecked(witness.location, selected.tangent.doubt);
}

static void checkUniqueKey(ModuleChecks &checks, const Witness &witness) {
  bool isOnly = bool(checks.module.findOnlyWitness(witness.original.name));
  if (!checks.typed.typeSystem.hasMinimalKey(witness.key(),
                                             witness.original.type))
    checks.leaveKeyUnchecked(isOnly ? Unchecked::Subject::OnlyKey
                                    : Unchecked::Subject::Key,
                             witness.location, witness.original.name);
  if (isOnly)
    return;
  const Witness &first = checks.module[checks.typed.findWitness(
      witness.key(), witness.original.type)];
  if (&first != &witness)
    checks.noteAt(checks.report(Diag::DuplicateWitness, witness.location,
                                checks.context[witness.original.name]),
                  first.location, "the first is here");
}

void witness::checkWitness(ModuleChecks &checks, const Witness &witness) {
  Context &context = checks.context;
  checks.enter("the witness for", witness.original.name, witness.original.type);
  if (witness.isSerialized && !witness.isDefinition)
    checks.report(Diag::SerializedDeclaration, witness.location);
  checkUniqueKey(checks, witness);

  bool isOriginalRight =
      checks.checkFunctionRef(witness.original, witness.uses2019Spelling);
  for (DerivativeKind kind : derivativeKinds)
    if (witness.derivative(kind))
      checks.checkFunctionRef(witness.derivative(kind),
                              witness.uses2019Spelling);

  std::optional<FunctionType> original = FunctionType::decode(
      context, checks.typed.originalTypeOf(witness.original.name,
                                           witness.original.type));
  if (!original) {
    checks.report(Diag::NotAFunctionType, witness.original.location,
                  checks.spell(witness.original.type));
    return;
  }
  // An original whose type is in dispute gives nothing to hold the rest
  // against.
  if (!isOriginalRight && checks.module.findFunction(witness.original.name))
    return;
  bool areIndicesValid =
      checks.checkIndices(*original, witness.configuration, witness.location);
  if (NameId name = checks.typed.findMisleadingParameter(witness.original.type))
    checks.leaveUnchecked(witness.location, context.getNamed(name));
  else if (checkSignature(checks, witness, *original) && areIndicesValid)
    checkDerivatives(checks, witness, *original);
}
