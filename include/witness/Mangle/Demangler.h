// Reads Swift symbols, and words them as the compiler does in SIL comments.

#ifndef WITNESS_MANGLE_DEMANGLER_H
#define WITNESS_MANGLE_DEMANGLER_H

#include "witness/Mangle/Node.h"

#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

#include <memory>

namespace witness {
namespace mangle {

class Parser;

/// A symbol that passes one of these limits is unreadable.
inline constexpr size_t maxSymbolLength = 1 << 15;
inline constexpr size_t maxTreeHeight = 192;
inline constexpr size_t maxTextLength = 1 << 15;
/// Bounds what back-references expand to, and the nodes that a walk visits.
inline constexpr size_t maxWork = 1 << 16;

/// How much a text says. Each wording adds to the one before.
enum class Wording : uint8_t {
  /// The compiler's comments: `Grid.subscript.getter`, `closure #1 in `.
  Simplified,
  /// `Grid.subscript(row:).getter`, `closure #1 in main`.
  Labels,
  /// Types and requirements: `norm(SIMD2<Float>) -> Float`.
  Types,
  /// `Shapes.norm(Swift.SIMD2<Swift.Float>) -> Swift.Float`. For declarations
  /// and their derivatives, this is the text of `swift-demangle --compact`.
  Modules,
};
inline constexpr Wording wordings[] = {Wording::Simplified, Wording::Labels,
                                       Wording::Types, Wording::Modules};

} // namespace mangle

/// The symbols that a demangler takes for Swift's.
enum class SymbolForms {
  /// Those with a prefix such as `$s`, which are all that the compiler reads.
  Prefixed,
  /// Also witness symbols as they are in object files, without the prefix, and
  /// the witnesses and derivatives of C functions.
  Linker,
};

/// Keeps its memory from one symbol to the next, so reuse it. One per thread.
class Demangler {
public:
  explicit Demangler(SymbolForms forms = SymbolForms::Prefixed);
  Demangler(Demangler &&) noexcept;
  Demangler &operator=(Demangler &&) noexcept;
  ~Demangler();

  /// Returns null if `symbol` is unreadable. The tree points into `symbol`, and
  /// lasts until this demangler is used again.
  const mangle::Node *parse(llvm::StringRef symbol);

  /// Appends what `symbol` means, which never holds a control character. If
  /// `symbol` is unreadable, returns false and leaves `out` unchanged. `symbol`
  /// must not point into `out`.
  bool appendText(llvm::StringRef symbol, mangle::Wording wording,
                  llvm::SmallVectorImpl<char> &out);
  /// The text of `swift-demangle --simplified --compact`.
  bool appendSimplified(llvm::StringRef symbol,
                        llvm::SmallVectorImpl<char> &out) {
    return appendText(symbol, mangle::Wording::Simplified, out);
  }

private:
  std::unique_ptr<mangle::Parser> parser;
  SymbolForms forms;
};

namespace mangle {

/// Like `Demangler::appendText`, for any part of a tree.
bool appendText(const Node &node, Wording wording,
                llvm::SmallVectorImpl<char> &out);
inline bool appendSimplified(const Node &node,
                             llvm::SmallVectorImpl<char> &out) {
  return appendText(node, Wording::Simplified, out);
}

} // namespace mangle
} // namespace witness

#endif // WITNESS_MANGLE_DEMANGLER_H
