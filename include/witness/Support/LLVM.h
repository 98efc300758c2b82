// Brings the LLVM types that the whole project uses into its namespace.

#ifndef WITNESS_SUPPORT_LLVM_H
#define WITNESS_SUPPORT_LLVM_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringRef.h"

namespace llvm {
class raw_ostream; // NOLINT(readability-identifier-naming)
} // namespace llvm

namespace witness {
using llvm::ArrayRef;
using llvm::function_ref;
using llvm::raw_ostream;
using llvm::SmallVector;
using llvm::SmallVectorImpl;
using llvm::StringRef;
} // namespace witness

#endif // WITNESS_SUPPORT_LLVM_H
