// Converts between the key of a witness or derivative and its symbol.

#ifndef WITNESS_MANGLE_MANGLER_H
#define WITNESS_MANGLE_MANGLER_H

#include "witness/Mangle/SymbolKey.h"

#include "absl/status/statusor.h"
#include "llvm/ADT/StringRef.h"

#include <memory>

namespace witness {
namespace mangle {
class Parser;
} // namespace mangle

/// Keeps its memory from one symbol to the next, so reuse it. One per thread.
///
/// The error is `InvalidArgument` for malformed input, and `Unimplemented` for
/// what is valid Swift but outside what a key can say.
class Mangler {
public:
  Mangler();
  Mangler(Mangler &&) noexcept;
  Mangler &operator=(Mangler &&) noexcept;
  ~Mangler();

  /// Returns the symbol that swiftc gives to `key`. That of a witness has no
  /// prefix, as in object files.
  absl::StatusOr<std::string> mangle(const mangle::SymbolKey &key);

  /// What the symbols of a type's members start with, such as `$s4Demo3BoxC`.
  static absl::StatusOr<std::string> mangleType(const mangle::SymbolType &type);

  /// The reverse of `mangle`. A witness may be given with a prefix too.
  absl::StatusOr<mangle::SymbolKey> readKey(llvm::StringRef symbol);

private:
  std::unique_ptr<mangle::Parser> parser;
};

} // namespace witness

#endif // WITNESS_MANGLE_MANGLER_H
