// Questions about a demangled symbol.

#ifndef WITNESS_MANGLE_QUERIES_H
#define WITNESS_MANGLE_QUERIES_H

#include "witness/Mangle/Node.h"
#include "witness/Mangle/SymbolKey.h"

#include "llvm/ADT/SmallVector.h"

namespace witness::mangle {

/// The declaration or closure that a symbol is about, seen through derivatives,
/// thunks, specializations, `static` and generic arguments. Null if there is
/// none. The next five functions ask about this entity.
const Node *getEntity(const Node &node);

/// The module, extension or entity that encloses it. Null if there is none.
const Node *getContext(const Node &node);

/// The module that declares it, which for a member of an extension is the
/// extension's. Empty if there is none.
llvm::StringRef getModuleName(const Node &node);

/// Such as `Point`, `move`, `+`, `init` or `subscript`. Empty for a closure.
llvm::StringRef getBaseName(const Node &node);

/// A label for each parameter, which is empty where Swift writes `_`.
llvm::SmallVector<llvm::StringRef> getArgumentLabels(const Node &node);

/// Whether it has a parameter such as `Double...`, which SIL has as an array.
bool hasVariadicParameter(const Node &node);

/// The parts of a witness's or derivative's symbol, within its tree.
struct AutoDiffParts {
  AutoDiffKind kind;
  const Node *original;
  /// Null if there is none.
  const Node *signature;
  llvm::SmallBitVector parameters;
  llvm::SmallBitVector results;
};

std::optional<AutoDiffParts> getAutoDiffParts(const Node &node);

/// The nominal types and protocols that a symbol mentions, each once, without
/// generic arguments. This tells their modules, which SIL does not print. Types
/// that are local to a function are left out.
std::vector<SymbolType> collectNominalTypes(const Node &node);

} // namespace witness::mangle

#endif // WITNESS_MANGLE_QUERIES_H
