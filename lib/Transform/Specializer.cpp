// Makes instances, and resolves symbols and derivatives.

#include "witness/Transform/Specializer.h"
#include "witness/Mangle/Demangler.h"
#include "llvm/ADT/SmallString.h"

using namespace witness;

std::string witness::quoteSymbol(StringRef symbol) {
  llvm::SmallString<64> text;
  Demangler demangler;
  const mangle::Node *root = demangler.parse(symbol);
  if (!root || !appendText(*root, mangle::Wording::Labels, text))
    text = symbol;
  return ("'" + text + "'").str();
}

size_t witness::countGenericParameters(const Context &context,
                                       TypeId functionType) {
  return Signature::decode(context, signatureOf(context, functionType))
      .numParameters();
}

/// The C structs that the library is built on, which no toolchain prints.
static constexpr StandardDeclaration importedStructs[] = {
    {"_SwiftArrayBodyStorage", DeclarationKind::Struct, "", true, false,
     "count: Int; _capacityAndFlags: UInt"},
    {"_SwiftHashingParameters", DeclarationKind::Struct, "", true, false,
     "seed0: UInt64; seed1: UInt64; deterministic: Bool"},
    {"CGFloat", DeclarationKind::Struct, "", true, false, "native: Double"}};

Specializer::Specializer(Program &program, bool hasSources)
    : program(program), context(program.context),
      namespaces(context, program.modules()),
      typed(noItems, {namespaces.modules()}) {
  if (hasSources)
    labels.emplace(context, program.modules());
  rules.types.catalog.keepsFormalTypes = true;
  for (const StandardDeclaration &declaration : importedStructs)
    rules.types.catalog.assume(declaration);
}

TypeId Specializer::resolveWritten(TypeId written, const Module *client) {
  return written ? rules.types.expandAliases(
                       namespaces.rename(context.canonical(written), client))
                 : written;
}

const Call *Specializer::callOf(TypeId written, const Module *client,
                                ArrayRef<TypeId> arguments) {
  return rules.callOf(resolveWritten(written, client),
                      arguments.empty() ? TypeId()
                                        : context.getList(arguments));
}

absl::StatusOr<const Instance *> Specializer::instantiate(const Symbol &symbol,
                                                          const Module *module,
                                                          Substitution with) {
  SmallVector<TypeId> opened;
  for (auto [identifier, concrete] : with.opened)
    opened.push_back(
        identifier ? context.getType(TypeKind::Labeled, identifier, concrete)
                   : concrete);
  std::tuple key(symbol.body, context.getList(with.arguments),
                 context.getList(opened));
  if (auto known = instances.find(key); known != instances.end())
    return &known->second;

  // A function can call ever larger instances of itself.
  constexpr size_t opsPerInstance = 64;
  bool isGeneric = !with.arguments.empty() || !opened.empty();
  if (isGeneric && isFull())
    return absl::ResourceExhaustedError(
        "there are too many instances of generic functions");
  if (isGeneric)
    numInstanceOps += symbol.body->instructions.size() + opsPerInstance;

  if (namespaces.renamesIn(module))
    with.rename = [this, module](TypeId type) {
      return namespaces.rename(type, module);
    };
  Instance &instance =
      instances.emplace(key, Instance{module, std::move(with)}).first->second;
  typed.decode(symbol, instance.substitution, instance.body);
  return &instance;
}

absl::StatusOr<const Instance *>
Specializer::instantiate(const Symbol &symbol, const Module *module,
                         ArrayRef<TypeId> arguments) {
  assert(symbol.body && "only a body has instances");
  if (arguments.size() != countGenericParameters(context, symbol.type))
    return absl::UnimplementedError("cannot tell the generic arguments of " +
                                    quoteSymbol(context[symbol.name]));
  return instantiate(symbol, module,
                     Substitution{SmallVector<TypeId, 2>(arguments)});
}

absl::StatusOr<const Instance *> Specializer::open(const Instance &instance,
                                                   NameId identifier,
                                                   TypeId concrete) {
  Substitution with = instance.substitution;
  with.opened.emplace_back(identifier, concrete);
  return instantiate(instance.body.symbol(), instance.module, std::move(with));
}

std::optional<FunctionName> Specializer::nameOf(const Instance &instance,
                                                const Op &op) {
  using Kind = FunctionName::Kind;
  PhraseView phrase = instance.body.phraseOf(op);
  const Module *client = instance.module;
  auto member = [&](Kind kind, TypeId self) -> std::optional<FunctionName> {
    if (!phrase.member())
      return std::nullopt;
    return FunctionName{
        .kind = kind,
        .name = phrase.member(),
        .type =
            namespaces.rename(context.canonical(phrase.formalType()), client),
        .client = client,
        .self = self,
        .label = labels && client ? labels->find(phrase, *client) : NameId()};
  };
  switch (op.opcode()) {
  case Opcode::FunctionRef:
    return FunctionName{Kind::Symbol, phrase.symbol(), op.type, client};
  case Opcode::WitnessMethod:
    return member(Kind::Requirement,
                  rules.objectTypeOf(instance.body.resolve(phrase.type())));
  case Opcode::ClassMethod:
    return member(Kind::Method, {});
  case Opcode::SuperMethod: {
    TypeId self = op.operand(0).type;
    while (self && (context[self].is(TypeKind::Modified) ||
                    context[self].is(TypeKind::Metatype)))
      self = context[self][0];
    return member(Kind::Method, self ? superclassOf(self) : self);
  }
  case Opcode::DifferentiabilityWitnessFunction:
    if (std::optional<DerivativeKind> kind = derivativeKindOf(op.flags))
      return FunctionName{.kind = Kind::Derivative,
                          .name = phrase.symbol(),
                          .client = client,
                          .derivative = *kind,
                          .configuration = configurationOf(context, phrase)};
    return std::nullopt;
  default:
    return std::nullopt;
  }
}

absl::StatusOr<Implementation>
Specializer::resolve(const FunctionName &name, ArrayRef<TypeId> arguments) {
  switch (name.kind) {
  case FunctionName::Kind::Symbol:
    return resolveSymbol(name, arguments);
  case FunctionName::Kind::Requirement:
    return resolveRequirement(name, arguments);
  case FunctionName::Kind::Method:
    return resolveMethod(name, arguments);
  case FunctionName::Kind::Derivative:
    return resolveDerivative(name, arguments);
  }
  llvm_unreachable("every kind is handled");
}

absl::StatusOr<Implementation>
Specializer::resolveSymbol(const FunctionName &name,
                           ArrayRef<TypeId> arguments) {
  std::optional<Provided<Function>> function =
      program.findFunction(name.name, name.client);
  if (!function)
    function = {Function{{name.name, name.type}}, name.client};
  if (!function->item.body)
    if (std::optional<Implementation> origin = findGenericOrigin(name))
      return *origin;
  return Implementation{*function, SmallVector<TypeId, 2>(arguments)};
}

/// Takes the generic arguments that make `pattern` into `concrete`.
static void infer(const Context &context, TypeId pattern, TypeId concrete,
                  const Signature &signature,
                  llvm::MutableArrayRef<TypeId> arguments) {
  if (!pattern || !concrete || !context[pattern].has(HasParameter))
    return;
  TypeNode node = context[pattern], other = context[concrete];
  if (node.is(TypeKind::Parameter)) {
    std::optional<size_t> position = signature.positionOf(node.parameter());
    if (position && !arguments[*position])
      arguments[*position] = concrete;
  } else if (!isTypeParameter(context, pattern) && node.kind == other.kind) {
    for (auto [position, children] :
         llvm::enumerate(llvm::zip(node.children(), other.children())))
      if (!isUnderOwnSignature(node.kind, node.children(), position))
        infer(context, std::get<0>(children), std::get<1>(children), signature,
              arguments);
  }
}

/// Unoptimized code calls specializations that the toolchain has only as
/// machine code.
std::optional<Implementation>
Specializer::findGenericOrigin(const FunctionName &name) {
  StringRef symbol = context[name.name];
  Demangler demangler;
  const mangle::Node *root = demangler.parse(symbol);
  if (!root || root->kind != mangle::NodeKind::Specialization ||
      !symbol.starts_with("$s"))
    return std::nullopt;
  StringRef generic = symbol.take_front(2 + root->child(0)->number);
  std::optional<Provided<Function>> origin =
      program.findFunction(context.getName(generic), name.client);
  if (!origin || !origin->item.body)
    return std::nullopt;
  std::optional<FunctionType> pattern = FunctionType::decode(
                                  context,
                                  context.canonical(origin->item.type)),
                              concrete =
                                  FunctionType::decode(context, name.type);
  if (!pattern || !concrete || concrete->signature ||
      pattern->parameters.size() != concrete->parameters.size() ||
      !pattern->applySubstitutions(context) ||
      !concrete->applySubstitutions(context))
    return std::nullopt;

  Signature signature = Signature::decode(context, pattern->signature);
  SmallVector<TypeId, 2> arguments(signature.numParameters());

  for (auto [a, b] : llvm::zip(pattern->parameters, concrete->parameters))
    infer(context, Slot::decode(context, a).type, Slot::decode(context, b).type,
          signature, arguments);
  for (auto [a, b] : llvm::zip(pattern->results, concrete->results))
    infer(context, Slot::decode(context, a).type, Slot::decode(context, b).type,
          signature, arguments);
  if (llvm::is_contained(arguments, TypeId()))
    return std::nullopt;
  return Implementation{*origin, arguments, name.type};
}

absl::StatusOr<Implementation>
Specializer::resolveDerivative(const FunctionName &name,
                               ArrayRef<TypeId> arguments) {
  std::optional<Provided<Witness>> witness =
      program.findWitness({name.name, name.configuration}, name.client);
  NameId symbol =
      witness ? witness->item.derivative(name.derivative).name : NameId();
  std::optional<Provided<Function>> function =
      symbol ? program.findFunction(symbol, witness->module) : std::nullopt;
  if (!function || !function->item.body)
    return absl::UnimplementedError("the derivative of " +
                                    quoteSymbol(context[name.name]) +
                                    " has no body");
  // A witness whose signature fixes every parameter is not generic.
  return Implementation{
      *function, SmallVector<TypeId, 2>(arguments.take_front(
                     countGenericParameters(context, function->item.type)))};
}
