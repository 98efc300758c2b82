// The names that people use for functions and their parameters.

#ifndef WITNESS_LINK_NAMES_H
#define WITNESS_LINK_NAMES_H

#include "witness/IR/Module.h"

#include <string>

namespace witness {

/// The symbols that `name` means, each once and in their order. It is a symbol,
/// with or without `@`; a symbol's text in any wording; or the end of a
/// qualified name, with or without labels or an accessor: `cube`, `cube(_:)`,
/// `Point.norm()`, `Shapes.cube`, `Point.x.getter`. Only the best matches are
/// given, so `norm` means `Point.norm()` only if no top-level function is
/// called that.
SmallVector<NameId> matchSymbols(const Context &context,
                                 ArrayRef<NameId> symbols, StringRef name);

/// Whether it has a body that is no copy of another module's.
bool isOwnDefinition(const Function &function);

/// The functions that `name` means; more than one if it is overloaded. The
/// module's own definitions hide those that it only uses.
SmallVector<FunctionId> findFunctions(const Module &module, StringRef name);

/// The originals of the module's witnesses that `name` means.
SmallVector<NameId> findOriginals(const Module &module, StringRef name);

/// Such as `Point.norm()`. A symbol that is not mangled stays as it is.
std::string demangledName(StringRef symbol);

/// Names for symbols that one report shows together. Those that `demangledName`
/// does not tell apart get their types, and failing that their modules too.
class DistinctNames {
public:
  DistinctNames(const Context &context, ArrayRef<NameId> symbols);
  /// For the originals of the modules' witnesses.
  DistinctNames(const Context &context, ArrayRef<const Module *> modules);

  std::string operator[](NameId symbol) const;

private:
  const Context &context;
  absl::flat_hash_map<NameId, std::string> names;
};

/// A name for each parameter of the function's SIL type, such as `x` or `self`,
/// from the debug names in its body or else the labels in its symbol. It is
/// empty where neither tells. `@out` results are not parameters.
SmallVector<std::string> parameterNames(const Context &context,
                                        const Function &function);

/// The same from the symbol alone, for a function with `count` parameters.
SmallVector<std::string> parameterNames(StringRef symbol, size_t count);

} // namespace witness

#endif // WITNESS_LINK_NAMES_H
