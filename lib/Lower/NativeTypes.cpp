// Works out the leaves and the C layout of a type.

#include "NativeTypes.h"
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

NativeTypes::NativeTypes(TypeRules &rules)
    : context(rules.context), rules(rules) {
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
  for (NativeType::Member &member : members) {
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
      members.push_back({element});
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
  Result result = compute(rules.types.expandAliases(context.canonical(type)));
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

Result NativeTypes::lowerFunction(const FunctionType &function) {
  const NativeType *single =
      closureOf(context, function) == Closure::None         ? pointer
      : function.findAttribute(context, Modifier::NoEscape) ? borrowedClosure
                                                            : closure;
  if (function.findAttribute(context, Modifier::Differentiable))
    return tuple({single, single, single});
  return single;
}

Result NativeTypes::lowerNominal(TypeId type) {
  TypeNode node = context[type];
  if (builtinNameOf(context, type) == "IntLiteral")
    return scalar(literalType);
  if (std::optional<ScalarType> number = ScalarType::of(context, type)) {
    if (number->width > 64)
      return refuse(type, "is not portable");
    return scalar(*number);
  }
  if (StringRef name = builtinNameOf(context, type); !name.empty()) {
    if (name != "RawPointer" && name != "NativeObject")
      return refuse(type, "has no native form");
    return name == "RawPointer" ? pointer : object;
  }

  const Aggregate *aggregate = rules.aggregateOf(type);
  // Lowered code cannot share references with Swift's runtime.
  if (!aggregate ||
      (aggregate->nominal->standard &&
       aggregate->nominal->standard->layout == LayoutRule::Loadable))
    return refuse(type, "has no known layout");
  if (aggregate->kind == DeclarationKind::Class)
    return refuse(type, "is neither a struct nor an enum");
  // `Optional` and its like are noncopyable only if their payloads are.
  if (!aggregate->nominal->standardDeclaration &&
      rules.types.catalog.suppressesConformance(*aggregate->nominal))
    return refuse(type, "may have a deinitializer");
  bool isEnum = aggregate->kind == DeclarationKind::Enum;

  bool isUnsigned =
      node.is(TypeKind::Named) &&
      llvm::is_contained<StringRef>({"UInt8", "UInt16"}, context[node.name()]);
  std::vector<NativeType::Member> members;
  for (const StoredMember &member : aggregate->members) {
    if (member.isBoxed)
      return refuse(type, "has an indirect case");
    Result native = lower(rules.asWritten(member.type));
    if (!native.ok())
      return native;
    if (std::optional<ScalarType> storage =
            ScalarType::of(context, member.type))
      native = scalar(*storage, isUnsigned);
    members.push_back({*native});
  }
  return layOut(isEnum ? Kind::Enum : Kind::Aggregate, std::move(members));
}

absl::StatusOr<NativeSignature> NativeTypes::signatureOf(TypeId type) {
  const Call *call = rules.callOf(context.canonical(type));
  if (!call)
    return absl::InvalidArgumentError("a function type is missing");
  if (call->numGenericParameters)
    return refuse(type, "is generic");
  if (call->throws())
    return refuse(type, "throws");
  if (call->isAsync || call->isCoroutine)
    return refuse(type, "can suspend");

  NativeSignature signature;
  for (const Passed &argument : call->arguments) {
    Result native = lower(rules.asWritten(argument.type));
    if (!native.ok())
      return native.status();
    signature.arguments.push_back(*native);
  }
  Result result = lower(rules.asWritten(call->result));
  if (!result.ok())
    return result.status();
  signature.result = *result;
  signature.parameters =
      ArrayRef(call->arguments).take_back(call->numParameters);
  signature.hasContext = call->closure != Closure::None;
  signature.consumesContext = call->closure == Closure::Owned;
  return signature;
}
