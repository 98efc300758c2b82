// The part of Builder that writes Swift declarations.

#include "witness/IR/Builders/Builder.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Support/Limits.h"
#include "llvm/ADT/DenseSet.h"

using namespace witness;
using llvm::Twine;

absl::Status Builder::addImport(StringRef name) {
  if (!hasFailed() && checkIdentifier(name))
    module.add(Declaration{.kind = DeclarationKind::Import,
                           .text = context.getName("import " + name.str()),
                           .name = context.getName(name)});
  return takeStatus();
}

bool Builder::encodeMember(const MemberSpec &spec, DeclarationKind kind,
                           Declaration &declaration) {
  bool isField = kind == DeclarationKind::Variable;
  if (!(isField ? checkIdentifier(spec.name) : checkTypeName(spec.name)) ||
      !checkObjects(spec.type))
    return false;
  bool isNoDerivative = isField && spec.isNoDerivative;
  std::string name = spec.name.str(), type = spell(context, spec.type);
  std::string text =
      isField ? "@_hasStorage public var " + name + ": " + type + " { get set }"
              : "public typealias " + name + " = " + type;
  declaration = {
      .kind = kind,
      .flags = uint8_t(IsExported | (isField ? IsStored : 0) |
                       (isNoDerivative ? IsNoDerivative : 0)),
      .text = context.getName(isNoDerivative ? "@noDerivative " + text : text),
      .name = context.getName(name),
      .type = spec.type};
  return true;
}

bool Builder::encodeStruct(const StructSpec &spec, unsigned nesting,
                           uint32_t depth, Declaration &declaration) {
  if (nesting == limits::declarationDepth)
    return fail("structs are nested more than " + Twine(nesting) + " deep",
                absl::StatusCode::kResourceExhausted);
  if (!checkTypeName(spec.name) || !checkObjects(spec.conformances) ||
      !checkRequirements(spec.requirements))
    return false;
  declaration = {.kind = DeclarationKind::Struct,
                 .flags = IsExported | IsFrozen,
                 .name = context.getName(spec.name)};

  std::string text = "@frozen public struct " + spec.name.str();
  auto addList = [&](TypeId &field, TypeId list, StringRef prefix,
                     StringRef suffix) {
    if (list && context[list].numChildren && (field = withinLimits(list)))
      text += (prefix + spell(context, list) + suffix).str();
  };
  addList(declaration.parameters,
          parameterList(depth, spec.numGenericParameters), "<", ">");
  addList(declaration.inherited, context.getList(spec.conformances), " : ", "");
  addList(declaration.requirements, context.getList(spec.requirements),
          " where ", "");
  declaration.text = context.getName(text);

  SmallVector<Declaration, 8> members;
  for (const MemberSpec &field : spec.fields)
    encodeMember(field, DeclarationKind::Variable, members.emplace_back());
  for (const MemberSpec &alias : spec.aliases)
    encodeMember(alias, DeclarationKind::TypeAlias, members.emplace_back());
  for (const StructSpec &nested : spec.nested)
    if (!encodeStruct(nested, nesting + 1, depth + bool(declaration.parameters),
                      members.emplace_back()))
      return false;
  if (hasFailed())
    return false;
  llvm::DenseSet<uint32_t> seen;
  for (const Declaration &member : members)
    if (!seen.insert(member.name.index).second)
      return fail("'" + spec.name + "' has two members called '" +
                      context[member.name] + "'",
                  absl::StatusCode::kAlreadyExists);
  // Swift's own reader wants the protocol's one method declared.
  if (seen.contains(names::tangentVector.index) &&
      llvm::is_contained(spec.conformances,
                         context.getNamed(names::differentiable)))
    members.push_back(
        {.flags = IsExported,
         .text = context.getName(
             "public mutating func move(by offset: TangentVector)")});
  declaration.members = context.copy<Declaration>(members);
  return true;
}

absl::Status Builder::addStruct(const StructSpec &spec) {
  Declaration declaration;
  if (!encodeStruct(spec, 0, 0, declaration))
    return takeStatus();
  for (const Declaration &earlier : module.declarations().drop_front(
           std::exchange(numNamesIndexed, module.declarations().size())))
    if (earlier.kind == DeclarationKind::Struct)
      structNames.insert(earlier.name);
  if (structNames.contains(declaration.name))
    fail("there is a struct '" + spec.name + "' already",
         absl::StatusCode::kAlreadyExists);
  else
    module.add(declaration);
  return takeStatus();
}
