// Finds the initializers with which a program makes the values of a type.

#ifndef WITNESS_LIB_EVAL_GRADCHECK_INITIALIZERS_H
#define WITNESS_LIB_EVAL_GRADCHECK_INITIALIZERS_H

#include "absl/container/node_hash_map.h"
#include "witness/Eval/Interpreter.h"
#include "llvm/ADT/StringMap.h"

namespace witness {

/// A type may keep invariants, such as a count that is that of an array. Only
/// its own initializers make values that have them.
class Initializers {
public:
  explicit Initializers(Interpreter &interpreter) : interpreter(interpreter) {}

  /// Each gives the type or an optional of it. There are none if any values of
  /// its members will do, since one initializer only stores them.
  ArrayRef<Callable> of(const TypeInfo &type);

private:
  void index();
  SmallVector<Callable, 1> find(const TypeInfo &type);

  Interpreter &interpreter;
  /// By the unqualified name of the type.
  std::optional<llvm::StringMap<SmallVector<Provided<Function>, 1>>> byName;
  absl::node_hash_map<const TypeInfo *, SmallVector<Callable, 1>> known;
};

} // namespace witness

#endif // WITNESS_LIB_EVAL_GRADCHECK_INITIALIZERS_H
