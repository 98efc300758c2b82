// Facts about modifiers and type nodes.

#include "witness/IR/Type.h"
#include "witness/IR/Limits.h"
#include "llvm/ADT/StringSwitch.h"

using namespace witness;

Modifier witness::classifyModifier(StringRef spelling) {
  // Nearly every function type has one.
  if (spelling.starts_with("@convention("))
    return Modifier::Convention;
  return llvm::StringSwitch<Modifier>(spelling.split('(').first)
#define MODIFIER(Id, text, role) .Case(text, Modifier::Id)
#include "witness/IR/Modifiers.def"
      .Default(Modifier::Other);
}

bool TypeNode::exceedsLimits() const {
  return depth > limits::typeDepth || size > limits::typeSize;
}

bool witness::hasName(TypeKind kind) {
  switch (kind) {
  case TypeKind::Named:
  case TypeKind::Member:
  case TypeKind::Labeled:
  case TypeKind::Modified:
  case TypeKind::Metatype:
  case TypeKind::Opened:
  case TypeKind::Integer:
    return true;
  default:
    return false;
  }
}
