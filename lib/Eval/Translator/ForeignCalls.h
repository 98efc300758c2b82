// Calls the C functions that Swift sources import.

#ifndef WITNESS_LIB_EVAL_TRANSLATOR_FOREIGNCALLS_H
#define WITNESS_LIB_EVAL_TRANSLATOR_FOREIGNCALLS_H

#include "../Emitter/Emitter.h"
#include "absl/container/flat_hash_set.h"
#include "witness/Toolchain/CFunctions.h"

namespace witness::eval {

class ForeignCalls {
public:
  /// Without `functions`, none can be called.
  ForeignCalls(Specializer &specializer, MemoryLayouts &layouts,
               CFunctions *functions)
      : specializer(specializer), layouts(layouts), functions(functions) {}

  /// Gives no value unless it is a C function.
  Datum call(Emitter &emit, const Provided<Function> &function,
             const Call &type, ArrayRef<Datum> arguments);

  /// Gives the C globals their first values again, and forgets a crash.
  void restart();

private:
  std::optional<CParameter> classify(TypeId type);
  std::optional<CDeclaration> declare(const Provided<Function> &function,
                                      const Call &type);
  bool isC(const Function &function) const;
  void prepareAllOf(const Module &module);

  Specializer &specializer;
  MemoryLayouts &layouts;
  CFunctions *functions;
  CCaller caller;
  /// A function that has crashed or hung would do so again, which takes
  /// seconds.
  absl::Status failure;
  absl::flat_hash_set<const Module *> prepared;
};

} // namespace witness::eval

#endif // WITNESS_LIB_EVAL_TRANSLATOR_FOREIGNCALLS_H
