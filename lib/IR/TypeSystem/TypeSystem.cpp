// The library's face of tangents, derivative types and keys.

#include "witness/IR/TypeSystem/TypeSystem.h"
#include "witness/IR/TypePrinter.h"
#include "witness/IR/TypeSystem/Derivation.h"
#include "llvm/Support/FormatVariadic.h"

using namespace witness;

TypeSystem::TypeSystem(Context &context, ArrayRef<const Module *> modules,
                       TangentHook hook)
    : impl(std::make_unique<TangentSpaces>(context, modules, std::move(hook))) {
}

TypeSystem::~TypeSystem() = default;

bool TypeSystem::tryAdd(const Declaration &declaration, const Module &module) {
  return impl->catalog.tryAdd(declaration, module);
}

static absl::Status notDifferentiable(const Context &context, TypeId type) {
  return absl::InvalidArgumentError("'" + spellBriefly(context, type) +
                                    "' is not differentiable");
}

static absl::Status undecided(const Context &context, TypeId doubt) {
  return absl::FailedPreconditionError("too little is known about '" +
                                       spellBriefly(context, doubt) + "'");
}

absl::StatusOr<TypeId> TypeSystem::tangentOf(TypeId type, TypeId signature) {
  Context &context = impl->context;
  GenericEnvironment &environment =
      impl->environmentOf(context.canonical(signature));
  Tangent tangent = impl->tangentOf(
      impl->reduce(context.canonical(type, signature), environment),
      environment);
  if (!tangent.type)
    return notDifferentiable(context, type);
  if (tangent.doubt)
    return undecided(context, tangent.doubt);
  return tangent.type;
}

absl::StatusOr<TypeId>
TypeSystem::derivativeType(TypeId original, const Configuration &configuration,
                           DerivativeKind kind) {
  Context &context = impl->context;
  std::optional<FunctionType> function =
      FunctionType::decode(context, context.canonical(original));
  if (!function)
    return absl::InvalidArgumentError("'" + spellBriefly(context, original) +
                                      "' is not a function type");
  for (auto [noun, subset, count] :
       {std::tuple("parameter", configuration.parameters,
                   function->parameters.size()),
        std::tuple("result", configuration.results,
                   semanticResults(context, *function).size())}) {
    if (context[subset].empty())
      return absl::InvalidArgumentError(
          llvm::formatv("no {0} is selected", noun).str());
    if (context[subset].back() >= count)
      return absl::InvalidArgumentError(
          llvm::formatv("{0} index {1} is out of range", noun,
                        context[subset].back())
              .str());
  }

  TypeId signature = combineSignatures(
      *impl, *function, context.canonical(configuration.signature));
  Derivation derivation(
      *impl, *function, configuration,
      requireDifferentiable(*impl, *function, configuration, signature));
  if (const Selected *selected = derivation.findNonDifferentiable())
    return notDifferentiable(context, selected->slot.type);
  if (TypeId doubt = derivation.findDoubt())
    return undecided(context, doubt);
  TypeId type = derivation.derivativeType(kind);
  if (context[type].exceedsLimits())
    return absl::InvalidArgumentError(
        "the derivative's type would be nested too deeply");
  return type;
}

WitnessKey TypeSystem::minimalKey(WitnessKey key, TypeId original) {
  Context &context = impl->context;
  TypeId &signature = key.configuration.signature;
  if (!signature)
    return key;
  FunctionType function;
  function.signature = context.canonical(signatureOf(context, original));
  signature = context.canonical(signature);
  auto [entry, isNew] =
      minimalSignatures.try_emplace({signature, function.signature}, signature);
  if (isNew && function.signature)
    entry->second =
        minimize(*impl, combineSignatures(*impl, function, signature));
  signature = entry->second;
  return key;
}

bool TypeSystem::hasMinimalKey(const WitnessKey &key, TypeId original) {
  auto numRequirements = [&](TypeId signature) {
    return Signature::decode(impl->context, signature).requirements.size();
  };
  // Minimizing is slow. A written requirement stands for at most two.
  TypeId own = impl->context.canonical(key.configuration.signature);
  if (!own ||
      2 * (numRequirements(own) + numRequirements(impl->context.canonical(
                                      signatureOf(impl->context, original)))) <=
          limits::minimizedRequirements)
    return true;
  return numRequirements(minimalKey(key, original).configuration.signature) <=
         limits::minimizedRequirements;
}

NominalInstance TypeSystem::describe(TypeId type) {
  const Nominal *nominal = impl->catalog.find(type);
  if (!nominal || nominal->isAmbiguous)
    return {};
  NominalInstance instance{.arguments = impl->catalog.argumentsOf(type),
                           .conformances = nominal->conformances};
  if (nominal->declaration && !nominal->standard) {
    instance.declaration = nominal->declaration;
    instance.members = impl->storedMembersOf(*nominal, type);
    instance.superclass = impl->superclassOf(*nominal, type);
  }
  return instance;
}

TypeId TypeSystem::expandAliases(TypeId type) {
  return impl->expandAliases(type);
}

TypeId TypeSystem::memberType(TypeId base, NameId name) {
  return impl->project(base, name);
}

std::optional<NominalFacts> TypeSystem::factsOf(TypeId type) {
  const Nominal *nominal = impl->catalog.find(type);
  // A name that only the library's declarations have may well be a package's.
  if (!nominal || !nominal->isKnown() ||
      !(nominal->declaration || nominal->standard || nominal->standardProtocol))
    return std::nullopt;
  NominalFacts facts{nominal->kind()};
  if (nominal->standard)
    facts.standardModule = nominal->standard->module;
  else if (nominal->standardProtocol)
    facts.standardModule = nominal->standardProtocol->module;
  else
    facts = {facts.kind, {}, nominal->declaration, nominal->declaringModule};
  if (const Protocol *protocol = impl->catalog.findProtocol(type))
    facts.associatedTypes = protocol->associatedTypes;
  return facts;
}

absl::StatusOr<SmallVector<TypeId>> TypeSystem::protocolsOf(TypeId term,
                                                            TypeId signature) {
  const GenericEnvironment::Class &found =
      impl->environmentOf(signature).classOf(term);
  if (found.unknownBound)
    return undecided(impl->context, found.unknownBound);
  SmallVector<TypeId> protocols;
  for (uint32_t bound : found.bounds)
    if (impl->catalog.findProtocol(TypeId(bound)))
      protocols.emplace_back(bound);
  return protocols;
}
