// Which items of a module refer to each function.

#ifndef WITNESS_TRANSFORM_SYMBOLUSES_H
#define WITNESS_TRANSFORM_SYMBOLUSES_H

#include "witness/IR/Module.h"

namespace witness {

/// It is made in time linear in the module, and is out of date once that
/// changes.
class SymbolUses {
public:
  explicit SymbolUses(const Module &module);

  /// The functions, globals, witnesses and tables that name it, each once, in
  /// the module's order. Debug scopes do not count.
  ArrayRef<Item> usersOf(FunctionId function) const {
    if (function.index >= users.size())
      return {};
    return users[function.index];
  }
  /// The functions that it names, each once.
  ArrayRef<FunctionId> usedBy(FunctionId function) const {
    if (function.index >= used.size())
      return {};
    return used[function.index];
  }

private:
  std::vector<SmallVector<Item, 1>> users;
  std::vector<SmallVector<FunctionId, 2>> used;
};

/// Removes the private, shared and external functions that nothing else needs.
/// Returns how many there were. The ids of the others change.
size_t removeDeadFunctions(Module &module);

} // namespace witness

#endif // WITNESS_TRANSFORM_SYMBOLUSES_H
