// Lowers witnesses, and the SIL that they reach, to LLVM IR. docs/lowering.md
// describes the symbols and the calling convention.

#ifndef WITNESS_LOWER_LOWER_H
#define WITNESS_LOWER_LOWER_H

#include "witness/IR/Module.h"
#include "witness/Support/Diagnostics.h"

namespace witness {

class Toolchain;

/// Stands before the symbol of each lowered body and of each table of them.
inline constexpr StringRef nativePrefix = "witness_native_";

struct LowerOptions {
  /// The modules that this one uses.
  ArrayRef<const Module *> imports;
  /// The functions to lower and export, each with its witnesses. Without any,
  /// the roots are all witnesses.
  ArrayRef<NameId> roots;
  /// Supplies the standard library. Without one, the prelude does.
  Toolchain *toolchain = nullptr;
  /// Whether the module has just been compiled from Swift files.
  bool hasSources = false;
};

/// Gives the text of an LLVM module with the roots and what they reach, or
/// nothing if it reports an error. The module must verify.
std::optional<std::string> lowerToLLVM(const Module &module,
                                       Diagnostics &diagnostics,
                                       const LowerOptions &options = {});

/// The runtime that lowered code calls, as one C file.
StringRef runtimeSource();

} // namespace witness

#endif // WITNESS_LOWER_LOWER_H
