// Finds the leaves of a layout.

#include "Leaves.h"
#include "witness/IR/TypePrinter.h"

using namespace witness;
using namespace witness::lower;

/// Arm's own convention leaves the upper bits of a narrow integer undefined,
/// and LLVM would rely on an attribute all the same. Apple's extends them.
static StringRef extensionOf([[maybe_unused]] uint32_t bits,
                             [[maybe_unused]] bool isUnsigned) {
#if defined(__aarch64__) && !defined(__APPLE__)
  return "";
#else
  return bits >= 32 ? "" : isUnsigned || bits == 1 ? "zeroext " : "signext ";
#endif
}

/// Leaves that overlap become one, which keeps their type if they agree on it.
static std::vector<Leaf> overlay(std::vector<Leaf> leaves) {
  llvm::sort(leaves,
             [](const Leaf &a, const Leaf &b) { return a.offset < b.offset; });
  std::vector<Leaf> merged;
  for (Leaf leaf : leaves) {
    leaf.constant = {};
    if (merged.empty() ||
        merged.back().offset + merged.back().type.size() <= leaf.offset) {
      merged.push_back(leaf);
      continue;
    }
    Leaf &last = merged.back();
    uint32_t size = std::max(last.type.size(),
                             leaf.offset - last.offset + leaf.type.size());
    if (last.type == leaf.type && last.offset == leaf.offset)
      continue;
    bool isPointer = size == pointerType.size() &&
                     (last.type == pointerType || leaf.type == pointerType);
    last = {isPointer ? pointerType : IRType::integer(8 * size), last.offset,
            extensionOf(8 * size, /*isUnsigned=*/true)};
  }
  return merged;
}

const absl::StatusOr<std::vector<Leaf>> &
Leaves::of(const MemoryLayout &layout) {
  if (auto found = known.find(&layout); found != known.end())
    return found->second;
  return known.emplace(&layout, compute(layout)).first->second;
}

absl::StatusOr<std::vector<Leaf>> Leaves::compute(const MemoryLayout &layout) {
  using enum MemoryLayout::Kind;
  auto refuse = [&](StringRef reason) {
    return absl::UnimplementedError(
        (layout.type ? "'" + spell(context, layout.type) + "' " : "a value ") +
        reason.str());
  };
  switch (layout.kind) {
  case Unknown:
  case Opaque:
    return absl::UnimplementedError(whyUnknown(context, layout));
  case Integer:
    return std::vector<Leaf>{{IRType::integer(layout.count), 0,
                              extensionOf(layout.count, /*isUnsigned=*/false)}};
  case Float:
    return std::vector<Leaf>{{{IRType::Kind::Float, layout.count}}};
  case Pointer:
    if (layout.type && (context[layout.type].is(Modifier::Weak) ||
                        context[layout.type].is(Modifier::Unowned)))
      return refuse("is a weak or an unowned reference");
    [[fallthrough]];
  case Reference:
    return std::vector<Leaf>{{pointerType}};
  case Metatype:
    // A thin one says nothing, but must not be taken for the case of an enum.
    return std::vector<Leaf>{
        {.type = pointerType,
         .constant = layout.isExact ? "" : "inttoptr (i64 4096 to ptr)"}};
  case Record:
  case Enum:
  case Row:
    break;
  }
  if (layout.hasDeinitializer)
    return refuse("has a deinitializer");

  std::vector<Leaf> leaves;
  for (uint32_t index = 0; index < layout.numParts(); ++index) {
    auto [offset, part] = layout.part(index);
    const absl::StatusOr<std::vector<Leaf>> &inner = of(*part);
    if (!inner.ok())
      return inner.status();
    if (layout.type && builtinNameOf(context, layout.type).starts_with("Vec"))
      return std::vector<Leaf>{
          {{inner->front().type.kind, part->count, layout.count}}};
    for (const Leaf &leaf : *inner)
      leaves.emplace_back(leaf).offset += offset;
    if (layout.is(Enum))
      leaves = overlay(std::move(leaves));
    if (leaves.size() > limits::loweredScalars)
      return refuse("has more than " + std::to_string(limits::loweredScalars) +
                    " scalars");
  }

  if (uint32_t bits = 8 * layout.tag.size) {
    leaves.push_back({IRType::integer(bits), layout.tag.offset,
                      extensionOf(bits, /*isUnsigned=*/true)});
    return overlay(std::move(leaves));
  }
  if (!layout.type || leaves.empty())
    return leaves;
  TypeNode node = context[layout.type];
  if (node.is(TypeKind::Named) &&
      llvm::is_contained({"UInt8", "UInt16"}, context[node.name()]))
    leaves[0].extension = extensionOf(leaves[0].type.bits, /*isUnsigned=*/true);
  // A thin function has no context.
  if (!layout.isExact && leaves.size() == 2 &&
      isFunctionType(context, layout.type))
    leaves[1].constant = "null";
  return leaves;
}
