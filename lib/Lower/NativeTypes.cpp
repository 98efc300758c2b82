// Works out the leaves and the C layout of a type.

#include "NativeTypes.h"
#include "witness/IR/Builders/Builder.h"
#include "witness/IR/TypePrinter.h"
#include "witness/IR/TypeSystem/CallTypes.h"
#include "witness/Support/Limits.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace witness;
using namespace witness::lower;
using Kind = NativeType::Kind;
using Result = NativeTypes::Result;

static constexpr uint32_t pointerSize = 8;

std::string lower::llvmTypeOf(ScalarType type) {
  if (!type.isFloat)
    return "i" + llvm::utostr(type.width);
  return type.width == 16 ? "half" : type.width == 32 ? "float" : "double";
}

bool NativeType::hasSameLeaves(const NativeType &other) const {
  return std::ranges::equal(leaves, other.leaves, {}, &Leaf::llvmType,
                            &Leaf::llvmType);
}

/// Adds a leaf where a C compiler would put it.
static void append(NativeType &type, Leaf leaf) {
  leaf.offset = llvm::alignTo(type.size, leaf.size);
  type.size = leaf.offset + leaf.size;
  type.alignment = std::max(type.alignment, leaf.size);
  type.leaves.push_back(std::move(leaf));
}

static NativeType pointers(Kind kind, std::initializer_list<bool> areCounted) {
  NativeType type{kind};
  for (bool isCounted : areCounted)
    append(type, {"ptr", pointerSize, isCounted});
  return type;
}

NativeTypes::NativeTypes(Context &context, TypeSystem &typeSystem)
    : context(context), typeSystem(typeSystem) {
  empty = keep({});
  pointer = keep(pointers(Kind::Pointer, {false}));
  object = keep(pointers(Kind::Pointer, {true}));
  closure = keep(pointers(Kind::Closure, {false, true}));
  borrowedClosure = keep(pointers(Kind::Closure, {false, false}));
}

const NativeType *NativeTypes::keep(NativeType type) {
  return &all.emplace_back(std::move(type));
}

absl::Status NativeTypes::refuse(TypeId type, StringRef reason) const {
  return absl::UnimplementedError("'" + spell(context, type) + "' " +
                                  reason.str());
}

static Extension extensionOf(ScalarType type, bool isUnsigned) {
  if (type.isFloat || type.width >= 32)
    return Extension::None;
  return isUnsigned || type.width == 1 ? Extension::Zero : Extension::Sign;
}

const NativeType *NativeTypes::scalar(ScalarType type, bool isUnsigned) {
  Extension extension = extensionOf(type, isUnsigned);
  const NativeType *&known = scalars[{type.isFloat, type.width, extension}];
  if (!known) {
    NativeType native{Kind::Scalar};
    uint32_t size = llvm::bit_ceil(uint32_t(llvm::divideCeil(type.width, 8)));
    append(native, {llvmTypeOf(type), size, /*isCounted=*/false, extension});
    known = keep(std::move(native));
  }
  return known;
}

const NativeType *NativeTypes::address(const NativeType *pointee) {
  const NativeType *&known = addresses[pointee];
  if (!known) {
    NativeType native = pointers(Kind::Address, {false});
    native.pointee = pointee;
    known = keep(std::move(native));
  }
  return known;
}

static void placeField(NativeType &whole, NativeType::Member &field) {
  field.offset = llvm::alignTo(whole.size, field.type->alignment);
  for (Leaf leaf : field.type->leaves) {
    leaf.offset += field.offset;
    field.leaves.push_back(whole.leaves.size());
    whole.leaves.push_back(std::move(leaf));
  }
  whole.size = field.offset + field.type->size;
  whole.alignment = std::max(whole.alignment, field.type->alignment);
}

using LeavesByType =
    std::map<std::pair<std::string, bool>, SmallVector<uint32_t>>;

/// Cases share only leaves of one type, so references can be counted without a
/// look at the tag. Without any sharing, the record of a function's branches
/// would double with each of them.
static void placeCase(NativeType &whole, NativeType::Member &payload,
                      LeavesByType &shared) {
  std::map<const void *, size_t> numTaken;
  for (const Leaf &leaf : payload.type->leaves) {
    SmallVector<uint32_t> &candidates = shared[{leaf.llvmType, leaf.isCounted}];
    size_t next = numTaken[&candidates]++;
    if (next == candidates.size()) {
      candidates.push_back(whole.leaves.size());
      append(whole, leaf);
    }
    payload.leaves.push_back(candidates[next]);
  }
}

Result NativeTypes::layOut(Kind kind, std::vector<NativeType::Member> members) {
  NativeType type{kind};
  LeavesByType shared;
  if (kind == Kind::Enum)
    append(type, scalar(ScalarType::integer(32))->leaves[0]);
  for (auto [index, member] : llvm::enumerate(members)) {
    if (!member.name.empty())
      type.membersByName[member.name.trim('`')] = index;
    if (kind == Kind::Enum)
      placeCase(type, member, shared);
    else
      placeField(type, member);
    if (type.leaves.size() > limits::loweredScalars)
      return absl::ResourceExhaustedError(
          llvm::formatv("a value has more than {0} scalars",
                        limits::loweredScalars)
              .str());
  }
  type.size = llvm::alignTo(type.size, type.alignment);
  type.members = std::move(members);
  return keep(std::move(type));
}

Result NativeTypes::tuple(ArrayRef<const NativeType *> elements) {
  auto [entry, isNew] = tuples.try_emplace(elements.vec());
  if (isNew) {
    std::vector<NativeType::Member> members;
    for (const NativeType *element : elements)
      members.push_back({"", element});
    entry->second = layOut(Kind::Aggregate, std::move(members));
  }
  return entry->second;
}

Result NativeTypes::lower(TypeId type) {
  if (!type)
    return absl::InvalidArgumentError("a type is missing");
  if (auto known = lowered.find(type); known != lowered.end())
    return known->second;
  // This also ends the descent into a type that contains itself.
  if (depth >= limits::typeDepth || context[type].exceedsLimits())
    return absl::ResourceExhaustedError("a type is nested too deeply");
  llvm::SaveAndRestore nested(depth, depth + 1);
  Result result = compute(typeSystem.expandAliases(context.canonical(type)));
  lowered.emplace(type, result);
  return result;
}

Result NativeTypes::compute(TypeId type) {
  if (std::optional<FunctionType> function =
          FunctionType::decode(context, type))
    return lowerFunction(*function);
  TypeNode node = context[type];
  switch (node.kind) {
  case TypeKind::Named:
  case TypeKind::Member:
    return lowerNominal(type);
  case TypeKind::Labeled:
    return lower(node[0]);
  case TypeKind::Metatype:
    return keep({.kind = Kind::Metatype, .instance = node[0]});
  case TypeKind::Modified:
    if (node.is(Modifier::Thin) || node.is(Modifier::Thick) ||
        node.is(Modifier::Var) || node.is(Modifier::Let))
      return lower(node[0]);
    break;
  case TypeKind::Address: {
    Result pointee = lower(node[0]);
    return pointee.ok() ? address(*pointee) : pointee;
  }
  case TypeKind::Box: {
    if (node[0] || context[node[1]].numChildren != 1)
      break;
    Result field = lower(context[node[1]][0]);
    if (!field.ok())
      return field;
    NativeType box = pointers(Kind::Box, {true});
    box.pointee = *field;
    return keep(std::move(box));
  }
  case TypeKind::Tuple: {
    SmallVector<const NativeType *> elements;
    for (TypeId child : node.children()) {
      Result element = lower(child);
      if (!element.ok())
        return element;
      elements.push_back(*element);
    }
    return tuple(elements);
  }
  default:
    break;
  }
  return refuse(type, "has no native form");
}

static bool isThin(const Context &context, const FunctionType &function) {
  NameId convention = function.findAttribute(context, Modifier::Convention);
  return convention && context[convention] != "@convention(swift)";
}

Result NativeTypes::lowerFunction(const FunctionType &function) {
  const NativeType *single =
      isThin(context, function)                             ? pointer
      : function.findAttribute(context, Modifier::NoEscape) ? borrowedClosure
                                                            : closure;
  if (function.findAttribute(context, Modifier::Differentiable))
    return tuple({single, single, single});
  return single;
}

std::optional<StoredMembers> NativeTypes::standardMembersOf(TypeId type) {
  TypeNode node = context[type];
  if (!node.is(TypeKind::Named))
    return std::nullopt;
  StringRef name = context[node.name()];
  if (std::string storage = storageOf(name); !storage.empty())
    return {{{"_value", context.getMember(context.getNamed(names::builtin),
                                          context.getName(storage))}}};
  if (name == "Never")
    return StoredMembers();
  if (node.numChildren != 1)
    return std::nullopt;
  if (name == "Optional")
    return {{{"none"}, {"some", node[0]}}};
  if (name == "Range" || name == "ClosedRange")
    return {{{"lowerBound", node[0]}, {"upperBound", node[0]}}};
  return std::nullopt;
}

Result NativeTypes::lowerNominal(TypeId type) {
  TypeNode node = context[type];
  if (std::optional<ScalarType> number = ScalarType::of(context, type)) {
    if (number->width > 64)
      return refuse(type, "is not portable");
    return scalar(*number);
  }
  if (node.is(TypeKind::Member) && context[node[0]].isNamed(names::builtin)) {
    if (context[node.name()] == "RawPointer")
      return pointer;
    if (context[node.name()] == "NativeObject")
      return object;
    return refuse(type, "has no native form");
  }

  NominalInstance instance = typeSystem.describe(type);
  bool isEnum = node.isNamed(names::optional);
  if (const Declaration *declaration = instance.declaration) {
    isEnum = declaration->kind == DeclarationKind::Enum;
    if (!isEnum && declaration->kind != DeclarationKind::Struct)
      return refuse(type, "is neither a struct nor an enum");
    if (declaration->inherited &&
        llvm::any_of(
            context[declaration->inherited].children(),
            [&](TypeId base) { return context[base].is(TypeKind::Inverse); }))
      return refuse(type, "may have a deinitializer");
  } else {
    instance.members = standardMembersOf(type);
  }
  if (!instance.members)
    return refuse(type, "has no known layout");

  bool isUnsigned =
      node.is(TypeKind::Named) &&
      llvm::is_contained<StringRef>({"UInt8", "UInt16"}, context[node.name()]);
  std::vector<NativeType::Member> members;
  for (const StoredMember &member : *instance.members) {
    if (member.isBoxed)
      return refuse(type, "has an indirect case");
    Result native = member.type || !isEnum ? lower(member.type) : empty;
    if (!native.ok())
      return native;
    if (std::optional<ScalarType> storage =
            ScalarType::of(context, member.type))
      native = scalar(*storage, isUnsigned);
    members.push_back({member.name, *native});
  }
  return layOut(isEnum ? Kind::Enum : Kind::Aggregate, std::move(members));
}

absl::StatusOr<NativeSignature> NativeTypes::signatureOf(TypeId type) {
  std::optional<FunctionType> function =
      type ? FunctionType::decode(context, context.canonical(type))
           : std::nullopt;
  if (!function)
    return absl::InvalidArgumentError("a function type is missing");
  if (function->signature || !function->applySubstitutions(context))
    return refuse(type, "is generic");
  CallTypes call = CallTypes::of(context, *function);
  if (call.error || call.hasIndirectError)
    return refuse(type, "throws");
  for (Modifier modifier : {Modifier::Async, Modifier::YieldOnce,
                            Modifier::YieldOnce2, Modifier::YieldMany})
    if (function->findAttribute(context, modifier))
      return refuse(type, "can suspend");

  NativeSignature signature;
  call.arguments.push_back(call.result);
  for (TypeId entry : call.arguments) {
    Result native = lower(entry);
    if (!native.ok())
      return native.status();
    signature.arguments.push_back(*native);
  }
  signature.result = signature.arguments.pop_back_val();
  for (TypeId entry : function->parameters)
    signature.parameters.push_back(Slot::decode(context, entry));
  signature.hasContext = !isThin(context, *function);
  signature.consumesContext =
      function->findAttribute(context, Modifier::CalleeOwned) &&
      !function->findAttribute(context, Modifier::NoEscape);
  return signature;
}
