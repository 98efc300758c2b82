// Checks a module, however it was made. In a module that passes:
//
//  - every function, global and witness key is there once;
//  - every symbol that is referred to is declared, with the type that is given;
//  - every witness selects differentiable parameters and results, under a
//    signature that fits its original, and its derivatives have the right
//    types;
//  - every block ends in its only terminator, and every value dominates its
//    uses;
//  - operands, calls, branches and returns agree with their types, where those
//    are written or can be inferred;
//  - flags, members, cases and builtins exist, literals fit their types, and
//    switches are exhaustive;
//  - on every path that leaves a function, each owned value is consumed once,
//    each borrow, access and coroutine ends once, and the stack is freed in
//    order; and nothing is used after its end.
//
// What the text does not decide is one warning.

#ifndef WITNESS_VERIFY_VERIFIER_H
#define WITNESS_VERIFY_VERIFIER_H

#include "witness/IR/Typed/Reading.h"
#include "witness/Support/Diagnostics.h"

namespace witness {

struct VerifyOptions {
  /// Modules that declare the types which this one uses.
  ArrayRef<const Module *> imports;
  /// Makes it an error that something could not be checked.
  bool strict = false;
  /// False after the parser skipped items, so that what is missing because of
  /// that is not reported too.
  bool hasAllItems = true;
  TangentHook tangentHook;
  /// The most to use, or 0 for as many as there are cores. The diagnostics do
  /// not depend on it. With a hook there is only one.
  unsigned threads = 1;
  /// Lets builtins and flags from newer compilers pass, unchecked.
  bool allowUnknownInstructions = false;
  /// Other work, which may only read the module. If several threads check it,
  /// one of them first calls this.
  function_ref<void()> sideJob;
};

/// Returns whether no error was found. Without a hook it only reads the module
/// and its context, so other threads may read them too.
bool verify(const Module &module, Diagnostics &diagnostics,
            const VerifyOptions &options = {});

/// How `verify` reads the module, apart from what it only supposes: in the
/// usual way, unless that gives errors and the module proves another. It takes
/// as long as `verify`.
Reading findProvenReading(const Module &module,
                          const VerifyOptions &options = {});

} // namespace witness

#endif // WITNESS_VERIFY_VERIFIER_H
