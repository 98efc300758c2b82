// Reads a key path's components from the words before its operands.

#include "witness/IR/Typed/KeyPathPattern.h"
#include "llvm/ADT/StringSwitch.h"

using namespace witness;
using ComponentKind = KeyPathPattern::Component::Kind;

static std::optional<ComponentKind> parseKind(StringRef keyword) {
  return llvm::StringSwitch<std::optional<ComponentKind>>(keyword)
      .Case("stored_property", ComponentKind::StoredProperty)
      .Case("tuple_element", ComponentKind::TupleElement)
      .Case("gettable_property", ComponentKind::Computed)
      .Case("settable_property", ComponentKind::Computed)
      .Case("optional_chain", ComponentKind::OptionalChain)
      .Case("optional_force", ComponentKind::OptionalForce)
      .Case("optional_wrap", ComponentKind::OptionalWrap)
      .Default(std::nullopt);
}

/// `$Type, <Signature> (root $Type [; component]*) <Types> (%indices...)`
std::optional<KeyPathPattern> KeyPathPattern::decode(const PhraseView &phrase) {
  KeyPathPattern pattern;
  bool isInside = false;
  for (auto [position, operand] : llvm::enumerate(phrase.operands)) {
    StringRef before = phrase.shape.pieces[position].trim();
    OperandKind kind = phrase.shape.kinds[position];
    if (before.ends_with("root") && kind == OperandKind::Type) {
      pattern.root = TypeId(operand);
      isInside = true;
      continue;
    }
    isInside &= !before.contains(')');
    if (!isInside) {
      if (kind == OperandKind::Signature)
        pattern.signature = TypeId(operand);
      if (kind == OperandKind::Substitutions)
        pattern.substitutions = TypeId(operand);
      continue;
    }
    if (before.contains(';')) {
      std::optional<ComponentKind> next =
          parseKind(before.rsplit(';').second.trim(" :"));
      if (!next)
        return std::nullopt;
      pattern.components.push_back({*next});
    }
    if (pattern.components.empty())
      return std::nullopt;
    Component &component = pattern.components.back();
    if (kind == OperandKind::Type && !component.type)
      component.type = TypeId(operand);
    else if (kind == OperandKind::Member && !component.type)
      component.member = NameId(operand);
    else if (kind == OperandKind::Number && before.ends_with("%$"))
      component.indices.push_back(operand);
    else if (kind == OperandKind::Symbol && before.ends_with("etter"))
      // GCC 12 miscompiles `(c ? a : b) = {...}` unless the type is named.
      (before.ends_with("getter") ? component.getter : component.setter) =
          FunctionRef{NameId(operand), phrase.annotationOf(position)};
  }
  return pattern.root ? std::optional(pattern) : std::nullopt;
}
