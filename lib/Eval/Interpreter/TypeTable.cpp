// Describes types from their declarations, and from StandardLayouts.def.

#include "TypeTable.h"
#include "witness/IR/FunctionType.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"

using namespace witness;

namespace {
struct StandardLayout {
  StringRef name;
  TypeClass kind;
  StringRef fields;
};
} // namespace

static const StandardLayout *findLayout(StringRef name) {
  static constexpr StandardLayout layouts[] = {
#define LAYOUT(name, kind, fields) {name, TypeClass::kind, fields},
#include "../Library/StandardLayouts.def"
  };
  const auto *found = llvm::find_if(
      layouts, [&](const StandardLayout &row) { return row.name == name; });
  return found == std::end(layouts) ? nullptr : found;
}

/// Recognizes the integers, the floating-point types and the vectors.
static bool describeNumber(StringRef name, TypeInfo &info) {
  // Gives 0 unless the rest of the name is one of these numbers.
  auto sizeAfter = [&](StringRef prefix, std::initializer_list<uint8_t> sizes,
                       uint8_t plain) -> uint8_t {
    for (uint8_t size : sizes)
      if (name == prefix.str() + llvm::utostr(size))
        return size;
    return name == prefix ? plain : 0;
  };
  if (uint8_t lanes = sizeAfter("SIMD", {2, 3, 4, 8, 16, 32, 64}, 0)) {
    info.kind = TypeClass::Vector;
    info.lanes = lanes;
  } else if (uint8_t width = name == "Double"
                                 ? 64
                                 : sizeAfter("Float", {16, 32, 64, 80}, 32)) {
    info.kind = TypeClass::Real;
    info.scalar = ScalarType::real(width);
  } else if (bool isSigned = !name.consume_front("U");
             uint8_t width = sizeAfter("Int", {8, 16, 32, 64}, 64)) {
    info.kind = TypeClass::Integer;
    info.scalar = ScalarType::integer(width);
    info.isSigned = isSigned;
  } else {
    return false;
  }
  return true;
}

/// The stored properties of the library's type with this qualified name.
static SmallVector<StringRef> standardFieldsOf(StringRef path) {
  SmallVector<StringRef> names;
  TypeInfo number;
  auto [scalar, storage] = path.split('.');
  if (const StandardLayout *layout = findLayout(path))
    layout->fields.split(names, ' ', -1, false);
  else if (describeNumber(path, number))
    names = {number.is(TypeClass::Vector) ? "_storage" : "_value"};
  else if (storage.consume_back("Storage") && describeNumber(scalar, number) &&
           describeNumber(storage, number))
    names = {"_value"};
  return names;
}

static bool importsSwift(const Module &module) {
  return llvm::any_of(module.declarations(), [](const Declaration &each) {
    return each.kind == DeclarationKind::Import &&
           each.name == names::swiftModule;
  });
}

ArrayRef<const Declaration *> TypeTable::homonymsOf(StringRef name) {
  if (TypeInfo number; !findLayout(name) && !describeNumber(name, number))
    return {};
  auto [entry, isNew] = homonyms.try_emplace(name);
  if (isNew)
    for (const Module *module : program.modules())
      for (const Declaration &declaration : module->declarations())
        if (declaration.hasMembers() && declaration.name &&
            declaration.kind != DeclarationKind::Extension &&
            context[declaration.name] == name && importsSwift(*module))
          entry->second.push_back(&declaration);
  return entry->second;
}

bool TypeTable::isArrayStorage(TypeId type) {
  constexpr StringRef name = "_ContiguousArrayStorage";
  return type && qualifiedNameOf(context, type) == name &&
         homonymsOf(name).empty();
}

SmallVector<const TypeInfo *, 4> Convention::semanticResults() const {
  SmallVector<const TypeInfo *, 4> types;
  for (const Entry &result : results)
    types.push_back(result.type);
  for (const Entry &parameter : parameters)
    if (parameter.isInout)
      types.push_back(parameter.type);
  return types;
}

StringRef witness::baseNameOfMember(StringRef member) {
  if (size_t quote = member.find('"'); quote != StringRef::npos)
    return member.substr(quote + 1).split('"').first;
  member = member.split('!').first;
  return member.substr(member.rfind('.') + 1).trim('`');
}

std::string witness::qualifiedNameOf(const Context &context, TypeId type) {
  TypeNode node = context[type];
  if (node.is(TypeKind::Member))
    return qualifiedNameOf(context, node[0]) + "." + context[node.name()].str();
  return node.is(TypeKind::Named) ? context[node.name()].str() : "";
}

const TypeInfo &TypeTable::describe(TypeId type) {
  // Labels, addresses and ownership change nothing about a value.
  while (type && (context[type].is(TypeKind::Labeled) ||
                  context[type].is(TypeKind::Address) ||
                  context[type].is(Modifier::Thin) ||
                  context[type].is(Modifier::Thick) ||
                  context[type].is(Modifier::MoveOnly) ||
                  context[type].is(Modifier::DynamicSelf)))
    type = context[type][0];
  auto [entry, isNew] = infos.try_emplace(type);
  TypeInfo &info = entry->second;
  if (!isNew || !type)
    return info;
  info.type = type;
  // A generic type can hold ever larger instances of itself.
  constexpr unsigned maxTypes = 1 << 14;
  numDescribed = depth ? numDescribed + 1 : 0;
  if (depth < limits::valueDepth && numDescribed < maxTypes) {
    ++depth;
    fill(info);
    --depth;
  }
  return info;
}

void TypeTable::fill(TypeInfo &info) {
  TypeNode node = context[info.type];
  if (std::optional<ScalarType> scalar = ScalarType::of(context, info.type)) {
    info.scalar = *scalar;
    info.kind = scalar->isFloat      ? TypeClass::Real
                : scalar->width == 1 ? TypeClass::Bool
                                     : TypeClass::Integer;
  } else if (node.is(TypeKind::Tuple)) {
    info.kind = TypeClass::Tuple;
    for (TypeId element : node.children())
      info.members.push_back({context[element].is(TypeKind::Labeled)
                                  ? context[context[element].name()]
                                  : "",
                              &describe(element)});
  } else if (node.is(TypeKind::Metatype)) {
    info.kind = TypeClass::Metatype;
    info.element = &describe(node[0]);
  } else if (node.is(TypeKind::Named) || node.is(TypeKind::Member)) {
    fillNominal(info);
  } else {
    fillFunction(info);
  }
}

/// SIL prints no modules, so only the number of generic arguments tells the
/// library's `Range` from a `Range` that the program declares.
void TypeTable::fillNominal(TypeInfo &info) {
  NominalInstance instance = program.types().describe(info.type);
  TypeNode outermost = context[info.type];
  while (outermost.is(TypeKind::Member))
    outermost = context[outermost[0]];
  if (!outermost.is(TypeKind::Named))
    return;
  SmallVector<TypeId, 2> arguments(outermost.children());
  ArrayRef<const Declaration *> own = homonymsOf(context[outermost.name()]);
  if (own.empty() && instance.declaration)
    return fillDeclared(info, instance);
  if (llvm::none_of(own, [&](const Declaration *declaration) {
        TypeId parameters = declaration->parameters;
        return arguments.size() ==
               (parameters ? context[parameters].numChildren : 0);
      }))
    return fillStandard(info, arguments);

  TypeInfo standard{.type = info.type};
  fillStandard(standard, arguments);
  info.isAmbiguous = !standard.is(TypeClass::Unknown);
  if (!info.isAmbiguous && instance.declaration)
    fillDeclared(info, instance);
}

void TypeTable::fillFunction(TypeInfo &info) {
  std::optional<FunctionType> function =
      FunctionType::decode(context, info.type);
  if (!function || function->signature)
    return;
  Signature pattern = Signature::decode(context, function->pattern);
  auto decode = [&](Slot slot) -> Convention::Entry {
    TypeId type = function->substitutions
                      ? substitute(slot.type, pattern,
                                   context[function->substitutions].children())
                      : slot.type;
    return {&describe(type), slot.isIndirect(), slot.isInout()};
  };
  info.kind = TypeClass::Function;
  Convention &convention = info.convention;
  for (TypeId entry : function->parameters)
    convention.parameters.push_back(decode(Slot::decode(context, entry)));
  for (TypeId entry : function->results) {
    Slot slot = Slot::decode(context, entry);
    if (slot.role == Slot::Role::Value)
      convention.results.push_back(decode(slot));
    if (slot.role == Slot::Role::Yield) {
      convention.isCoroutine = true;
      convention.yieldsAddress = slot.isIndirect();
    }
    convention.hasIndirectError |= context[entry].is(Modifier::ErrorIndirect);
  }
}

void TypeTable::fillDeclared(TypeInfo &info, const NominalInstance &instance) {
  if (!instance.members)
    return;
  // An enum's cases may differ only by labels, which SIL does not print.
  llvm::StringSet<> names;
  for (const StoredMember &member : *instance.members)
    if (!names.insert(member.name).second &&
        instance.declaration->kind == DeclarationKind::Enum)
      return;
  if (instance.superclass) {
    const TypeInfo &superclass = describe(instance.superclass);
    if (!superclass.is(TypeClass::Class))
      return;
    info.superclass = &superclass;
    info.members = superclass.members;
  }
  DeclarationKind kind = instance.declaration->kind;
  info.kind = kind == DeclarationKind::Enum    ? TypeClass::Enum
              : kind == DeclarationKind::Class ? TypeClass::Class
                                               : TypeClass::Struct;
  for (const StoredMember &member : *instance.members) {
    // The verifier doubts every name that it does not know itself.
    TypeId type = member.type;
    if (context[type].is(Modifier::Some) &&
        findLayout(qualifiedNameOf(context, context[type][0])))
      type = context[type][0];
    info.members.push_back(
        {member.name, &describe(type), member.isNoDerivative, member.isBoxed});
  }
}

void TypeTable::fillStandard(TypeInfo &info, ArrayRef<TypeId> arguments) {
  std::string name = qualifiedNameOf(context, info.type);
  if (TypeInfo number{.type = info.type}; describeNumber(name, number)) {
    if (arguments.size() != size_t(number.is(TypeClass::Vector)))
      return;
    info = number;
    if (info.is(TypeClass::Vector))
      info.element = &describe(arguments[0]);
    return;
  }
  const StandardLayout *layout = findLayout(name);
  if (!layout || layout->kind == TypeClass::Unknown)
    return;
  if (layout->kind <= TypeClass::Bool || layout->kind == TypeClass::String) {
    if (!arguments.empty())
      return;
    info.kind = layout->kind;
    info.scalar = info.is(TypeClass::Real) ? ScalarType::real(64)
                                           : ScalarType::integer(1);
    return;
  }
  if (arguments.empty())
    return;
  info.kind = layout->kind;
  info.element = &describe(arguments[0]);
  if (info.is(TypeClass::Optional)) {
    if (!layout->fields.empty())
      info.element = &tangentOf(*info.element);
    info.members = {{"none", &describe(context.getTuple({}))},
                    {"some", info.element}};
  } else if (info.isRange()) {
    info.members = {{"lowerBound", info.element}, {"upperBound", info.element}};
  } else if (info.kind >= TypeClass::Reversed) {
    fillSequence(info, name, arguments);
  }
}

void TypeTable::fillSequence(TypeInfo &info, StringRef name,
                             ArrayRef<TypeId> arguments) {
  SmallVector<TypeId, 2> bases(arguments);
  if (name.consume_back("Iterator") && name != "Indexing")
    bases = {named(name.rtrim('.'), arguments)};
  SmallVector<TypeId, 2> parts;
  if (info.is(TypeClass::Enumerated))
    parts.push_back(named("Int"));
  for (TypeId base : bases) {
    const TypeInfo &sequence = describe(base);
    if (!sequence.isIn(TypeClass::Range, TypeClass::Iterator) ||
        !sequence.element->type) {
      info.kind = TypeClass::Unknown;
      return;
    }
    info.members.push_back({"", &sequence});
    parts.push_back(sequence.element->type);
  }
  if (info.is(TypeClass::Zipped) && bases.size() != 2)
    info.kind = TypeClass::Unknown;
  TypeId element = parts.size() == 1 ? parts[0] : context.getTuple(parts);
  info.element =
      &describe(context[element].exceedsLimits() ? TypeId() : element);
}

const TypeInfo &TypeTable::tangentOf(const TypeInfo &type) {
  if (auto found = tangents.find(type.type); found != tangents.end())
    return *found->second;
  // A frontend may differentiate builtin floats, which Swift does not.
  const TypeInfo &tangent =
      type.is(TypeClass::Real) || !type.type
          ? type
          : describe(program.types().tangentOf(type.type).value_or(TypeId()));
  return *(tangents[type.type] = &tangent);
}

TypeId TypeTable::memberType(TypeId base, NameId name) {
  const TypeInfo &info = describe(base);
  StringRef member = context[name];
  if (info.isIn(TypeClass::Range, TypeClass::Iterator)) {
    if (member == "Element" || member == "Scalar")
      return info.element->type;
    // Only the interpreter's own iterators go over these, and all are alike.
    if (member == "Iterator")
      return named("IndexingIterator", base);
    if (member == "Index" && info.isArray())
      return named("Int");
    if (member == "Index" && info.is(TypeClass::Range))
      return info.element->type;
  }
  if (info.is(TypeClass::Real) || info.is(TypeClass::Integer)) {
    bool isReal = info.is(TypeClass::Real);
    if (member == "IntegerLiteralType")
      return isReal ? named("Int64") : base;
    if (member == "Stride")
      return isReal ? base : named("Int");
    if (isReal && (member == "FloatLiteralType" || member == "Magnitude"))
      return base;
  }
  return program.types().memberType(base, name);
}

TypeId TypeTable::substitute(TypeId type, const Signature &signature,
                             ArrayRef<TypeId> arguments) {
  TypeNode node = context[type];
  if (!node.has(HasParameter))
    return type;
  if (node.is(TypeKind::Parameter))
    return witness::substitute(context, type, signature, arguments);
  if (node.is(TypeKind::Member) && isTypeParameter(context, type)) {
    TypeId base = substitute(node[0], signature, arguments);
    TypeId member = base ? memberType(base, node.name()) : base;
    return member && !context[member].exceedsLimits() ? member : TypeId();
  }
  return rewriteChildren(context, type, [&](TypeId child) {
    return substitute(child, signature, arguments);
  });
}

TypeId TypeTable::instantiate(TypeId written, const Generics &generics) {
  if (!written)
    return {};
  TypeId type = context.canonical(written, generics.scope);
  if (type && context[type].has(HasParameter))
    type = substitute(
        type, Signature::decode(context, context.canonical(generics.scope)),
        generics.arguments);
  return type ? program.types().expandAliases(type) : type;
}

const TypeInfo &TypeTable::describeFunction(TypeId type,
                                            ArrayRef<TypeId> arguments) {
  std::optional<FunctionType> function =
      type ? FunctionType::decode(context, context.canonical(type))
           : std::nullopt;
  if (!function)
    return describe({});
  TypeId scope = std::exchange(function->signature, {});
  TypeId open = function->encode(context);
  return describe(context[open].exceedsLimits()
                      ? TypeId()
                      : instantiate(open, {scope, arguments}));
}

std::optional<FieldPosition> TypeTable::findField(NameId member) {
  if (!member)
    return std::nullopt;
  StringRef owner = context[member].rsplit('.').first;
  auto [entry, isNew] = fields.try_emplace(owner);
  llvm::StringMap<FieldPosition> &positions = entry->second;
  if (isNew)
    positions = fieldsOf(owner);
  auto found = positions.find(baseNameOfMember(context[member]));
  return found == positions.end() ? std::nullopt : std::optional(found->second);
}

static llvm::StringMap<FieldPosition> positionsOf(ArrayRef<StringRef> names) {
  llvm::StringMap<FieldPosition> positions;
  for (auto [index, name] : llvm::enumerate(names)) {
    auto [entry, isNew] = positions.try_emplace(
        name, FieldPosition{uint32_t(index), uint32_t(names.size())});
    entry->second.isOverloaded = !isNew;
  }
  return positions;
}

llvm::StringMap<FieldPosition> TypeTable::fieldsOf(StringRef owner) {
  llvm::StringMap<FieldPosition> positions =
      positionsOf(declaredFieldsOf(owner));
  ArrayRef<const Declaration *> own = homonymsOf(owner);
  if (own.empty() && !positions.empty())
    return positions;
  // A property that two types of one name have must be in the same place.
  for (const auto &[name, position] : positionsOf(standardFieldsOf(owner))) {
    auto declaresIt = [&](const Declaration *type) {
      return llvm::any_of(type->members, [&](const Declaration &member) {
        return member.has(IsStored) && member.name &&
               context[member.name] == name;
      });
    };
    if (llvm::none_of(own, declaresIt))
      positions[name] = position;
    else if (positions.lookup(name) != position)
      positions.erase(name);
  }
  return positions;
}

SmallVector<StringRef> TypeTable::declaredFieldsOf(StringRef owner) {
  if (owner.count('.') >= limits::declarationDepth)
    return {};
  TypeId path;
  for (StringRef part : llvm::split(owner, '.'))
    path = path ? context.getMember(path, context.getName(part)) : named(part);

  NominalInstance instance = program.types().describe(context.canonical(path));
  SmallVector<StringRef> names;
  if (instance.members) {
    // The parameters of a generic superclass do not matter to its size.
    TypeId superclass = instance.superclass;
    for (unsigned n = 0; superclass && n < limits::valueDepth; ++n) {
      NominalInstance parent = program.types().describe(superclass);
      if (!parent.members)
        return {};
      names.append(parent.members->size(), "");
      superclass = parent.superclass;
    }
    for (const StoredMember &stored : *instance.members)
      names.push_back(stored.name);
  }
  return names;
}

bool witness::anyPartOf(const TypeInfo &type,
                        function_ref<bool(const TypeInfo &)> test) {
  llvm::SmallSetVector<const TypeInfo *, 8> parts;
  parts.insert(&type);
  for (size_t index = 0; index < parts.size(); ++index) {
    const TypeInfo &part = *parts[index];
    if (index == limits::valueDepth || test(part))
      return true;
    if (part.is(TypeClass::Class))
      continue;
    if (part.element)
      parts.insert(part.element);
    for (const MemberInfo &member : part.members)
      parts.insert(member.type);
  }
  return false;
}
