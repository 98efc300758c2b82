// Reads what a linker calls a witness, a derivative or one of their thunks.

#ifndef WITNESS_LIB_LINK_SUBJECT_H
#define WITNESS_LIB_LINK_SUBJECT_H

#include "absl/status/statusor.h"
#include "witness/Mangle/SymbolKey.h"
#include "witness/Support/LLVM.h"

namespace witness {

struct Subject {
  enum class Role : uint8_t {
    /// The witness or derivative of `key`.
    Itself,
    /// How clients of a resilient class or protocol reach a derivative.
    Entry,
    /// What the compiler makes wherever it is needed, such as a thunk.
    Helper,
  };

  Role role = Role::Itself;
  /// Such as `the dispatch thunk of `. It goes before the words for `key`, or
  /// else for `function`.
  std::string words;
  std::optional<mangle::SymbolKey> key;
  /// The symbol of the function that a helper without a key belongs to, if any.
  std::string function;
  /// Then the key's original is a demangled name too, its masks end at their
  /// last index, and it lacks the signature.
  bool isDemangled = false;
  bool hasSignature = false;
};

/// Removes what Windows puts before a symbol that comes from a DLL.
StringRef withoutImportPrefix(StringRef name);

/// `name` is a symbol or its demangled text. Fails if it has nothing to do with
/// derivatives.
absl::StatusOr<Subject> readSubject(StringRef name);

} // namespace witness

#endif // WITNESS_LIB_LINK_SUBJECT_H
