// Mangles a generic signature as the continuation of another name.

#ifndef WITNESS_LIB_MANGLE_SIGNATUREWRITER_H
#define WITNESS_LIB_MANGLE_SIGNATUREWRITER_H

#include "witness/Mangle/Node.h"
#include "witness/Mangle/SymbolKey.h"

#include "absl/status/status.h"

namespace witness::mangle {

/// Appends `signature` to `out`, referring back wherever swiftc would to the
/// substitutions and words that the parser found in the text so far.
absl::Status appendSignature(const SymbolSignature &signature,
                             llvm::ArrayRef<const Node *> substitutions,
                             llvm::ArrayRef<llvm::StringRef> words,
                             std::string &out);

/// Appends a type as the start of a symbol, which has nothing to refer back to.
absl::Status appendType(const SymbolType &type, std::string &out);

} // namespace witness::mangle

#endif // WITNESS_LIB_MANGLE_SIGNATUREWRITER_H
