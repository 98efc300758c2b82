// The part of Builder that writes Swift declarations, and finds fields in them.

#include "witness/IR/Builders/Builder.h"
#include "witness/IR/NominalType.h"
#include "witness/IR/Signature.h"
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
  indexNewStructs();
  if (structs.contains(context.getNamed(declaration.name)))
    fail("there is a struct '" + spec.name + "' already",
         absl::StatusCode::kAlreadyExists);
  else
    module.add(declaration);
  return takeStatus();
}

absl::Status Builder::useDeclarationsOf(const Module &other) {
  if (&other.context != &context)
    fail("the module is from another context");
  if (!hasFailed())
    indexStructs(other.declarations());
  return takeStatus();
}

void Builder::indexStruct(const Declaration &declaration, TypeId parent,
                          TypeId scope) {
  if (!declaration.hasMembers() || !declaration.name)
    return;
  if (declaration.parameters) {
    Signature signature = Signature::decode(context, scope);
    signature.parameterLists.push_back(declaration.parameters);
    scope = signature.encode(context);
  }
  TypeId type = parent ? context.getMember(parent, declaration.name)
                       : context.getNamed(declaration.name);
  if (declaration.kind == DeclarationKind::Struct)
    structs.try_emplace(type, KnownStruct{declaration, scope});
  for (const Declaration &member : declaration.members)
    indexStruct(member, type, scope);
}

void Builder::indexStructs(ArrayRef<Declaration> declarations) {
  for (const Declaration &declaration : declarations)
    indexStruct(declaration, {}, {});
}

void Builder::indexNewStructs() {
  indexStructs(module.declarations().drop_front(numIndexedDeclarations));
  numIndexedDeclarations = module.declarations().size();
}

std::string witness::storageOf(StringRef name) {
  if (name == "Bool")
    return "Int1";
  if (name == "Float" || name == "Double")
    return name == "Float" ? "FPIEEE32" : "FPIEEE64";
  if (name == "Float16" || name == "Float80")
    return "FPIEEE" + name.take_back(2).str();
  name.consume_front("U");
  if (name == "Int")
    return "Int64";
  return llvm::is_contained<StringRef>({"Int8", "Int16", "Int32", "Int64"},
                                       name)
             ? name.str()
             : "";
}

Builder::Field Builder::findField(TypeId aggregate, StringRef name) {
  std::pair key(aggregate, context.getName(name));
  if (auto found = fields.find(key); found != fields.end())
    return found->second;

  TypeId path = pathOf(context, aggregate);
  auto add = [&](NameId field, TypeId type) {
    if (type)
      fields[{aggregate, field}] = {
          type,
          context.getName(spell(context, path) + "." + context[field].str())};
  };
  indexNewStructs();
  if (auto known = structs.find(path); known != structs.end()) {
    auto &[declaration, scope] = known->second;
    SmallVector<TypeId, 4> arguments = genericArgumentsOf(context, aggregate);
    // One pass serves all fields, so that a wide struct takes linear time.
    for (const Declaration &member : declaration.members)
      if (member.kind == DeclarationKind::Variable && member.has(IsStored) &&
          member.name && member.type)
        add(member.name,
            substitute(context, context.canonical(member.type, scope),
                       Signature::decode(context, scope), arguments));
  } else if (name == "_value" && context[aggregate].is(TypeKind::Named)) {
    if (std::string storage = storageOf(context[context[aggregate].name()]);
        !storage.empty())
      add(key.second, builtin(storage));
  }
  if (auto found = fields.find(key); found != fields.end())
    return found->second;
  fail("'" + spell(context, aggregate) + "' has no known field '" + name + "'",
       absl::StatusCode::kNotFound);
  return {};
}
