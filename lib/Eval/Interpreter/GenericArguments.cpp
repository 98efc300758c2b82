// Finds types with which to run a generic function.

#include "TypeTable.h"

using namespace witness;
using namespace witness::eval;

/// The position of the last generic parameter that a type mentions.
static size_t lastParameter(const Context &context, TypeId type,
                            const Signature &signature) {
  if (!type || !context[type].has(HasParameter))
    return 0;
  if (context[type].is(TypeKind::Parameter))
    return signature.positionOf(context[type].parameter()).value_or(0);
  size_t last = 0;
  for (TypeId child : context[type].children())
    last = std::max(last, lastParameter(context, child, signature));
  return last;
}

SmallVector<TypeId> TypeTable::findCandidates(const Signature &signature) {
  auto named = [&](StringRef name, ArrayRef<TypeId> arguments = {}) {
    return context.getNamed(context.getName(name), arguments);
  };
  TypeId real = named("Double");
  SmallVector<TypeId> candidates = {real,
                                    named("Float"),
                                    named("Int"),
                                    named("SIMD4", real),
                                    named("Array", real),
                                    named("Array", named("Int"))};
  for (TypeId requirement : signature.requirements)
    if (TypeId other = context[requirement][1];
        context[requirement].is(TypeKind::SameType) &&
        !context[other].has(HasParameter))
      candidates.push_back(other);
  for (const Module *module : specializer.program.modules())
    if (!libraryNameOf(*module))
      for (const Declaration &declaration : module->declarations())
        if (declaration.hasMembers() && declaration.name &&
            llvm::is_contained({DeclarationKind::Struct, DeclarationKind::Enum,
                                DeclarationKind::Class},
                               declaration.kind)) {
          size_t arity = declaration.parameters
                             ? context[declaration.parameters].numChildren
                             : 0;
          candidates.push_back(specializer.resolveWritten(
              context.getNamed(declaration.name,
                               SmallVector<TypeId>(arity, real)),
              module));
        }
  return candidates;
}

std::optional<SmallVector<TypeId>>
TypeTable::chooseArguments(ArrayRef<TypeId> scopes, const Module *client) {
  Signature signature;
  for (TypeId scope : scopes) {
    Signature part = Signature::decode(context, context.canonical(scope));
    for (TypeId &requirement : part.requirements)
      requirement = specializer.resolveWritten(requirement, client);
    // A witness's signature may leave out a method's own parameters.
    if (part.numParameters() > signature.numParameters())
      std::swap(part, signature);
    llvm::append_range(signature.requirements, part.requirements);
  }
  size_t count = signature.numParameters();
  if (!count)
    return SmallVector<TypeId>();

  SmallVector<TypeId> types = findCandidates(signature),
                      numbers{context.getType(TypeKind::Integer,
                                              context.getName("3"), {})};
  SmallVector<ArrayRef<TypeId>> candidates;
  for (TypeId list : signature.parameterLists)
    for (TypeId parameter : context[list].children())
      candidates.push_back(context[parameter].is(Modifier::Let) ? numbers
                                                                : types);
  candidates.resize(count, types);
  // Floats that are drawn as keys would never be found.
  SmallVector<TypeId> keys{context.getNamed(context.getName("Int"), {})};
  keys.append(types);
  for (TypeId requirement : signature.requirements)
    if (TypeNode node = context[requirement];
        node.is(TypeKind::Conformance) &&
        context[node[0]].is(TypeKind::Parameter) &&
        context[node[1]].isNamed(context.getName("Hashable")))
      candidates[lastParameter(context, node[0], signature)] = keys;

  SmallVector<TypeId> chosen(count, types[0]);
  auto isMet = [&](TypeId requirement) {
    if (specializer.meets(requirement, signature, chosen) == Verdict::Yes)
      return true;
    // SIL that people write may have no table for this.
    TypeNode node = context[requirement];
    return node.is(TypeKind::Conformance) &&
           context[node[1]].isNamed(names::differentiable) &&
           !tangentOf(describe(specializer.rules.types.instantiate(
                          node[0], signature, chosen)))
                .is(TypeClass::Unknown);
  };
  // Backtracks, and tests each requirement once its parameters are chosen.
  SmallVector<size_t> tried(count, 0);
  size_t position = 0;
  constexpr size_t maxWork = 1 << 20;
  for (size_t work = 0; work < maxWork;
       work += 1 + signature.requirements.size()) {
    if (tried[position] == candidates[position].size()) {
      tried[position] = 0;
      if (position-- == 0)
        break;
      continue;
    }
    chosen[position] = candidates[position][tried[position]++];
    bool fits = llvm::all_of(signature.requirements, [&](TypeId requirement) {
      return lastParameter(context, requirement, signature) != position ||
             isMet(requirement);
    });
    if (fits && ++position == count)
      return chosen;
  }
  return std::nullopt;
}
