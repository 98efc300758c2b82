// The rules for calls, closures and `@differentiable` values.

#include "witness/IR/Typed/TypeRules.h"

using namespace witness;

/// Substitutes into a SIL type, where a formal argument may need lowering.
TypeId TypeRules::instantiate(TypeId type, const Signature &signature,
                              ArrayRef<TypeId> arguments) {
  TypeNode node = context[type];
  if (node.has(HasPack))
    return types.unknown(type);
  auto needsLowering = [&](TypeId argument) {
    return types.needsLowering(argument) || context[argument].has(HasPack);
  };
  bool holdsSilTypes = node.is(TypeKind::Tuple) || node.is(TypeKind::Labeled) ||
                       node.is(TypeKind::Function) ||
                       node.isNamed(names::optional) ||
                       (node.is(TypeKind::Modified) && !node.is(Modifier::Any));
  if (node.has(HasParameter) && holdsSilTypes &&
      llvm::any_of(arguments, needsLowering)) {
    TypeId result = rewriteChildren(context, type, [&](TypeId child) {
      return instantiate(child, signature, arguments);
    });
    return result ? result : types.unknown(type);
  }
  TypeId result = types.instantiate(type, signature, arguments);
  return isTypeParameter(context, type) || context[result].has(HasPack)
             ? lowerFormal(result)
             : result;
}

std::optional<Call> TypeRules::computeCall(TypeId callee,
                                           TypeId substitutions) {
  std::optional<FunctionType> function =
      callee ? FunctionType::decode(context, callee) : std::nullopt;
  if (!function)
    return std::nullopt;
  uint32_t numGenericParameters =
      function->signature
          ? types.environmentOf(function->signature).signature.numParameters()
          : 0;
  bool takesArguments = function->signature && substitutions,
       isSubstituted = function->pattern || takesArguments;
  auto lowering = [&](TypeId type, const Signature &signature,
                      ArrayRef<TypeId> arguments) {
    return instantiate(type, signature, arguments);
  };
  function->applySubstitutions(context, lowering);
  if (takesArguments)
    function->applyArguments(context, substitutions, lowering);
  return Call{CallTypes::of(context, *function, passing),
              isSubstituted ? function->encode(context) : callee,
              numGenericParameters, isSubstituted};
}

const Call *TypeRules::callOf(TypeId callee, TypeId substitutions) {
  auto [entry, isNew] = calls.try_emplace({callee, substitutions});
  if (isNew)
    entry->second = computeCall(callee, substitutions);
  return entry->second ? &*entry->second : nullptr;
}

TypeId TypeRules::encodeWithinLimits(const FunctionType &function) {
  TypeId type = function.encode(context);
  return context[type].exceedsLimits() ? TypeId() : context.canonical(type);
}

TypeId TypeRules::closureOf(const Call &call, size_t numCaptured, Flags flags) {
  // What these add to the type differs between compilers.
  if (flags.has(Flag::IsolatedAny, Flag::NonisolatedNonsending,
                Flag::CalledOnce))
    return {};
  // A closure owns these results, which changes their convention.
  auto isBorrowed = [](const Passed &result) {
    return result.convention == Modifier::Autoreleased ||
           result.convention == Modifier::UnownedInnerPointer;
  };
  if (numCaptured > call.numParameters ||
      llvm::any_of(call.results, isBorrowed))
    return {};

  bool isGuaranteed = flags.has(Flag::CalleeGuaranteed),
       isOnStack = flags.has(Flag::OnStack);
  auto [entry, isNew] =
      closures.try_emplace({&call, numCaptured, isGuaranteed, isOnStack});
  if (!isNew)
    return entry->second;
  FunctionType closure = *FunctionType::decode(context, call.callee);
  captureParameters(context, closure, numCaptured,
                    isGuaranteed ? Modifier::CalleeGuaranteed
                                 : Modifier::CalleeOwned);
  if (isOnStack)
    closure.attributes.push_back(names::of(Modifier::NoEscape));
  return entry->second = encodeWithinLimits(closure);
}

TypeId TypeRules::bundleOf(FunctionType original,
                           const Configuration &configuration) {
  markDifferentiable(context, original, configuration);
  return encodeWithinLimits(original);
}

/// A function value is differentiated under its pattern's signature if it has
/// one, and else in the generic context of the body.
Derivation TypeRules::deriveValue(const FunctionType &original,
                                  const Configuration &configuration,
                                  GenericEnvironment &environment) {
  TypeId signature = environment.signatureType;
  if (original.signature || original.pattern)
    signature = requireDifferentiable(types, original, configuration,
                                      combineSignatures(types, original, {}));
  return {types, original, configuration, signature};
}

TypeId TypeRules::unbundle(TypeId bundle, std::optional<DerivativeKind> kind,
                           GenericEnvironment &environment) {
  std::optional<FunctionType> original =
      bundle ? FunctionType::decode(context, bundle) : std::nullopt;
  if (!original || !original->findAttribute(context, Modifier::Differentiable))
    return {};
  Configuration configuration = unmarkDifferentiable(context, *original);
  if (!kind)
    return original->encode(context);
  auto [entry, isNew] =
      unbundled.try_emplace({bundle, *kind, environment.signatureType});
  if (isNew)
    if (Derivation derivation =
            deriveValue(*original, configuration, environment);
        !derivation.findNonDifferentiable() && !derivation.findDoubt())
      entry->second = derivation.derivativeType(*kind);
  return entry->second;
}
