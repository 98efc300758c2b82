// Lowers derivatives so that Swift and C can call them with their own values.
// docs/compile.md describes the boundary.

#ifndef WITNESS_LOWER_EXPORT_H
#define WITNESS_LOWER_EXPORT_H

#include "witness/Lower/Lower.h"

namespace witness {

/// The Swift file is empty where this condition is set, so that it can lie
/// among the sources from which it is made.
inline constexpr StringRef exportingCondition = "WITNESS_COMPILE";

struct ExportedWitness {
  /// The module defines it, with both derivatives.
  WitnessKey key;
  /// The derivatives that the sources register already.
  SmallVector<DerivativeKind, 2> handWritten;
};

/// A file that the code must go on matching.
struct ExportedSource {
  /// The first is from the folder of the Swift file.
  std::string relativePath, absolutePath;
  std::string text;
};

struct ExportOptions {
  /// Its roots are not used.
  LowerOptions lowering;
  ArrayRef<ExportedSource> sources;
  /// Lets AddressSanitizer instrument the code.
  bool isSanitized = false;
};

struct ExportedCode {
  /// Of all symbols. It holds a hash of the code and of its sources.
  std::string prefix;
  /// It calls the runtime.
  std::string llvm;
  std::string swift, header;
};

/// Gives nothing if it reports an error. The module must verify.
std::optional<ExportedCode>
exportDerivatives(const Module &module, ArrayRef<ExportedWitness> witnesses,
                  Diagnostics &diagnostics, const ExportOptions &options = {});

} // namespace witness

#endif // WITNESS_LOWER_EXPORT_H
