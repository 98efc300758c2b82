// What the builder of wrappers and their callers agree on.

#ifndef WITNESS_LIB_TOOLCHAIN_CFUNCTION_H
#define WITNESS_LIB_TOOLCHAIN_CFUNCTION_H

#include "witness/Toolchain/CFunctions.h"

namespace witness {

/// CServer.c has these limits too.
inline constexpr size_t maxCParameters = 64;
inline constexpr size_t maxCPointers = 8;

/// A wrapper takes the arguments, the place for the result, and then a pointer
/// for each parameter that is one. Those are apart from the arguments so that
/// the optimized code shows whether they are used as arrays.
using CWrapper = void (*)(CValue *, CValue *, void *, void *, void *, void *,
                          void *, void *, void *, void *);

struct CFunction {
  CDeclaration declaration;
  /// Set if it may run in this process.
  CWrapper direct = nullptr;
  /// Otherwise, the program that makes the call, and what it loads.
  std::string server, library, wrapper;
  /// Whether a library must define the function, since no header does.
  bool isExternal = false;
  /// A likely reason, should it turn out to have no definition.
  std::string targetError;
};

struct CTypeInfo {
  StringRef spelling;
  uint8_t size;
};
CTypeInfo infoOf(CType type);

} // namespace witness

#endif // WITNESS_LIB_TOOLCHAIN_CFUNCTION_H
