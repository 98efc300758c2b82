// Tells modifiers by their spelling.

#include "witness/IR/Type.h"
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
