// The properties that the fuzzers check. Each aborts if its property fails.

#ifndef WITNESS_TEST_FUZZ_TARGETS_H
#define WITNESS_TEST_FUZZ_TARGETS_H

#include "llvm/ADT/StringRef.h"

namespace witness::fuzz {

/// Any text gives diagnostics or a module, and any module can be verified.
void text(llvm::StringRef input);

/// Any bytes give a refusal or a module, also when their checksums are right.
void binary(llvm::StringRef input);

/// Any text can be demangled, and a key that is read can be mangled or refused.
void demangle(llvm::StringRef input);

/// Any module that parses survives printing and storing.
void roundTrip(llvm::StringRef input);

} // namespace witness::fuzz

#endif // WITNESS_TEST_FUZZ_TARGETS_H
