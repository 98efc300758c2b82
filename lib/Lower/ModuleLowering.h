// Finds what the roots reach, and gives each function and table its symbol.

#ifndef WITNESS_LIB_LOWER_MODULELOWERING_H
#define WITNESS_LIB_LOWER_MODULELOWERING_H

#include "IRWriter.h"
#include "absl/container/flat_hash_set.h"
#include "witness/Link/Symbols.h"
#include "witness/Lower/Lower.h"
#include "witness/Transform/Specializer.h"

namespace witness::lower {

class ModuleLowering {
public:
  ModuleLowering(Provider &provider, SearchPath &path, Diagnostics &diagnostics,
                 const LowerOptions &options);

  std::optional<std::string> run();

  /// The symbol of an instance of a function with a body, which is then lowered
  /// in its turn.
  std::string reach(FunctionId id, ArrayRef<TypeId> arguments = {});
  /// The symbol of a witness's table of lowered derivatives.
  absl::StatusOr<std::string> reach(const WitnessKey &key);

  const Module &module;
  Context &context;
  Diagnostics &diagnostics;
  ModuleList program;
  Specializer specializer;
  NativeTypes types;
  ModuleWriter writer;

private:
  /// Where a witness's derivatives are.
  enum class Home : uint8_t { Here, Swift, Both };

  Home homeOf(const Witness &witness) const;
  FunctionId findBody(NameId name) const;
  /// Reports an error, and gives an empty string, if there is no such symbol.
  std::string symbolOf(const Witness &witness, StringRef prefix);
  std::string claim(const Twine &symbol, Location location);
  std::string nativeTable(WitnessId id);
  void emitSwiftTable(const Witness &witness);

  bool isRoot(const Witness &witness) const;
  void reachRoots();

  ArrayRef<NameId> rootsInOrder;
  absl::flat_hash_set<NameId> roots;
  SearchPath &path;
  Provider &provider;
  SymbolNamer namer;
  /// By the function and a List of its generic arguments.
  absl::flat_hash_map<std::pair<FunctionId, TypeId>, std::string>
      functionSymbols;
  SideTable<WitnessId, std::optional<std::string>> nativeTables;
  /// In the order in which they were reached.
  std::vector<std::pair<FunctionId, TypeId>> functions;
  llvm::StringSet<> claimed;
};

} // namespace witness::lower

#endif // WITNESS_LIB_LOWER_MODULELOWERING_H
