// Finds the wrappers that may run in our own process.
//
// LLVM's attributes are not enough for that. A function that is `willreturn`
// and touches no memory may still divide by zero, and `__attribute__((const))`
// is taken on trust. So this reads the optimized code, and accepts only what
// cannot fail: arithmetic, forward branches, the C library's mathematics, and
// access to the wrapper's own arguments.

#ifndef WITNESS_LIB_TOOLCHAIN_HARMLESSCODE_H
#define WITNESS_LIB_TOOLCHAIN_HARMLESSCODE_H

#include "witness/Support/LLVM.h"
#include "llvm/ADT/StringMap.h"

#include <set>
#include <string>

namespace witness {

/// A module of LLVM IR as clang prints it, with values numbered.
class PrintedIR {
public:
  /// Borrows the text.
  explicit PrintedIR(StringRef text);

  /// Whether the module uses the function, but has no body for it.
  bool declares(StringRef name) const { return declarations.contains(name); }

  /// If the wrapper is harmless, copies it to `harmlessModule`.
  bool extractIfHarmless(StringRef wrapper, size_t argumentCount);

  /// Those wrappers and nothing else, so loading it runs no initializer.
  std::string harmlessModule() const;

private:
  std::string target, extracted;
  llvm::StringMap<StringRef> declarations;
  llvm::StringMap<SmallVector<StringRef, 0>> bodies;
  std::set<StringRef> callees;
};

} // namespace witness

#endif // WITNESS_LIB_TOOLCHAIN_HARMLESSCODE_H
