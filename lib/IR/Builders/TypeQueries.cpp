// The part of Builder that asks the type system, and keeps it up to date.

#include "witness/IR/Builders/Builder.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Support/Status.h"

using namespace witness;

absl::Status Builder::useDeclarationsOf(const Module &other) {
  if (&other.context != &context)
    fail("the module is from another context");
  if (!hasFailed())
    usedModules.push_back(&other);
  return takeStatus();
}

void Builder::setTangentHook(TangentHook hook) {
  ++revision;
  typeRules.reset();
  tangentHook = nullptr;
  if (!hook)
    return;
  tangentHook = [this, hook = std::move(hook)](TypeId type) {
    std::optional<CustomType> answer = hook(type);
    bool isSound =
        !answer || ((!answer->tangent || checkObjects(answer->tangent)) &&
                    (answer->layout <= Layout::AddressOnly ||
                     fail("there is no such layout")));
    return isSound ? answer : std::nullopt;
  };
}

void Builder::setReading(Reading other) {
  if (other == reading)
    return;
  reading = std::move(other);
  ++revision;
  typeRules.reset();
  fields.clear();
  entryArguments.clear();
}

/// Starting afresh only when the declarations move keeps the time linear.
TypeRules &Builder::rules() {
  ArrayRef<Declaration> declarations = module.declarations();
  ArrayRef<const Module *> imported = findImports(*this);
  size_t numOthers = module.tables().size() + imported.size();
  bool isCurrent =
      typeRules && numOthers == numOthersSeen &&
      declarations.data() == declarationsSeen.data() &&
      llvm::all_of(declarations.drop_front(declarationsSeen.size()),
                   [&](const Declaration &added) {
                     return typeSystem->tryAdd(added, module);
                   });
  if (!isCurrent) {
    SmallVector<const Module *> all = {&module};
    llvm::append_range(all, imported);
    typeRules.emplace(typeSystem.emplace(context, all, tangentHook).spaces(),
                      reading.passing);
    reading.applyTo(typeRules->types.catalog);
    derivativeTypes.clear();
  }
  declarationsSeen = declarations;
  numOthersSeen = numOthers;
  return *typeRules;
}

TypeId Builder::valueOrFail(const absl::StatusOr<TypeId> &type) {
  if (!type.ok())
    fail(messageOf(type.status()), type.status().code());
  return type.value_or(TypeId());
}

TypeId Builder::tangentOf(TypeId type, TypeId signature) {
  if (!checkObjects(type) || !checkSignature(signature))
    return {};
  rules();
  return valueOrFail(typeSystem->tangentOf(type, signature));
}

TypeId Builder::derivativeType(TypeId original,
                               const Configuration &configuration,
                               DerivativeKind kind) {
  if (!checkType(original) || !checkConfiguration(configuration) ||
      !checkDerivativeKind(kind))
    return {};
  rules();
  std::tuple key(original, WitnessKey{{}, configuration}, kind);
  if (auto found = derivativeTypes.find(key); found != derivativeTypes.end())
    return found->second;
  TypeId type =
      valueOrFail(typeSystem->derivativeType(original, configuration, kind));
  if (!hasFailed())
    derivativeTypes[key] = type;
  return type;
}

Builder::Field Builder::findField(TypeId owner, StringRef name) {
  std::pair key(owner, context.getName(name));
  if (auto found = fields.find(key); found != fields.end())
    return found->second;
  TypeRules &types = rules();
  const Aggregate *aggregate =
      types.aggregateOf(types.types.expandAliases(owner));
  std::optional<uint32_t> index =
      aggregate && aggregate->kind == DeclarationKind::Struct
          ? aggregate->find(name)
          : std::nullopt;
  if (!index) {
    fail("'" + spell(context, owner) + "' has no known field '" + name + "'",
         absl::StatusCode::kNotFound);
    return {};
  }
  return fields[key] = {
             types.asWritten(aggregate->members[*index].type),
             context.getName(spell(context, aggregate->nominal->path) + "." +
                             name.str())};
}
