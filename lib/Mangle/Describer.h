// Turns parts of a demangled tree into the plain data of a key.

#ifndef WITNESS_LIB_MANGLE_DESCRIBER_H
#define WITNESS_LIB_MANGLE_DESCRIBER_H

#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/SymbolKey.h"

namespace witness::mangle {

/// How deeply the types of a key may nest.
inline constexpr size_t maxKeyDepth = 48;

/// Each function returns false for what a key cannot say, such as a function
/// type, and then leaves its result incomplete.
class Describer {
public:
  bool describeType(const Node &node, SymbolType &type, size_t depth = 0);
  bool describeSignature(const Node &node, SymbolSignature &signature,
                         size_t depth = 0);

  /// Plain data cannot share its parts, so it can be far larger than the tree.
  /// All calls to one describer draw on one allowance.
  bool isExhausted() const { return work > maxWork; }

private:
  bool describeNominal(const Node &node, SymbolType &type, size_t depth);
  bool describeRequirement(const Node &node, SymbolRequirement &requirement,
                           size_t depth);
  bool describeText(const Node &node, std::string &text);

  size_t work = 0;
};

/// Drops the generic arguments of `type` and of the types it is nested in.
SymbolType withoutArguments(SymbolType type);

} // namespace witness::mangle

#endif // WITNESS_LIB_MANGLE_DESCRIBER_H
