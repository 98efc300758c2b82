// Finds out what a module's text means where SIL prints two things alike.

#ifndef WITNESS_LIB_VERIFY_READINGS_H
#define WITNESS_LIB_VERIFY_READINGS_H

#include "witness/IR/Typed/TypedModule.h"

namespace witness {

/// What the module's symbols and entry blocks prove. This demangles every
/// function's name.
Reading findEvidentReading(const Module &module);

/// Whether a compiler printed it, for some target.
bool isCompilerOutput(const Module &module);

/// A reading with all that the module does not rule out.
struct LenientReading {
  LenientReading(const Module &module, ArrayRef<const Module *> imports,
                 const Reading &proven);

  Reading reading;
  /// What it supposes. Each completes "that is an error unless".
  SmallVector<std::string> suppositions;
};

} // namespace witness

#endif // WITNESS_LIB_VERIFY_READINGS_H
