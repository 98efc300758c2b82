// Finds the code that a callee names, and decodes each instance of it once.

#ifndef WITNESS_LIB_EVAL_INTERPRETER_LOADER_H
#define WITNESS_LIB_EVAL_INTERPRETER_LOADER_H

#include "Routine.h"
#include "absl/status/statusor.h"

#include <deque>

namespace witness {

class Loader {
public:
  explicit Loader(Program &program)
      : program(program), context(program.context), types(program) {}

  Callee *add(const Callee &callee) { return &callees.emplace_back(callee); }
  Callee *symbol(NameId name, TypeId type, const Module *client);
  /// `arguments` is a List, or none.
  Callee *specialize(Callee *callee, TypeId arguments);

  /// Gives the callee a routine or a native binding.
  absl::Status resolve(Callee &callee);

  /// The function with which `self` meets a requirement such as
  /// `Differentiable.move`, if a witness table gives one that has a body.
  Callee *findWitnessMethod(const TypeInfo &self, NameId member);
  /// The same from the virtual table of a class.
  absl::StatusOr<Callee *> findClassMethod(TypeId type, NameId member,
                                           TypeId formalType);

  /// Whether printing a value of this type may call the program's code.
  bool mayDescribeItself(const TypeInfo &type);

  /// For a nominal type. No value of such a type may be made.
  bool hasObservableDeinitializer(const TypeInfo &type);
  /// Whether a struct or an enum with this unqualified name has a `deinit`.
  bool hasValueDeinitializer(NameId name) {
    return !tablesOf(TableKind::MoveOnlyDeinit, name).empty();
  }

  /// The routine that computes a global's static value, or null.
  Routine *findInitializer(NameId global, const Module *client);

  Program &program;
  Context &context;
  TypeTable types;
  /// For the operands and edges of routines.
  llvm::BumpPtrAllocator allocator;

private:
  struct Method {
    NameId symbol;
    const Module *module = nullptr;
    /// The type whose table it is in.
    TypeId conformer;
    bool isFromLibrary = false;
    /// Whether another function fits as well.
    bool isAmbiguous = false;
  };
  using ProvidedTable = std::pair<const Table *, const Module *>;

  absl::Status resolveSymbol(Callee &callee);
  absl::Status resolveRequirement(Callee &callee);
  absl::Status resolveDerivative(Callee &callee);
  absl::Status bindBody(Callee &callee, const Provided<Function> &function,
                        ArrayRef<TypeId> arguments);
  Method findMethod(const TypeInfo &self, NameId member, TypeId formalType);
  SmallVector<NameId, 1> findEntries(const Table &table, NameId member,
                                     TypeId formalType);
  /// The virtual tables, or the deinitializers, of the types with this name.
  ArrayRef<ProvidedTable> tablesOf(TableKind kind, NameId name);
  Callee *asMethodOf(const TypeInfo &type, NameId name, const Module *module);
  std::optional<Provided<Function>> findBody(NameId name, const Module *client);
  SmallVector<TypeId> argumentsOfMethod(const Function &function,
                                        const TypeInfo &self, TypeId conformer,
                                        ArrayRef<TypeId> own);
  ArrayRef<TypeId> argumentsOf(const Callee &callee) const {
    return callee.arguments ? context[callee.arguments].children()
                            : ArrayRef<TypeId>();
  }

  std::deque<Callee> callees;
  std::deque<Binding> bindings;
  absl::flat_hash_map<std::pair<NameId, const Module *>, Callee *> symbols;
  absl::node_hash_map<std::pair<const Body *, TypeId>, Routine> routines;
  absl::flat_hash_map<std::pair<TypeId, NameId>, Callee *> witnessMethods;
  absl::flat_hash_map<std::tuple<TypeId, NameId, TypeId>, Callee *>
      classMethods;
  absl::flat_hash_map<std::pair<TableKind, NameId>,
                      SmallVector<ProvidedTable, 1>>
      tables;
  bool hasIndexedTables = false;
  absl::flat_hash_map<TypeId, bool> observableDeinitializers;
  /// The operations of instances of generic functions.
  uint64_t numInstanceOps = 0;
};

/// Fills in the operations and registers of a routine that has its module.
void decode(Loader &loader, const Body &body, const Generics &generics,
            Routine &routine);

/// The demangled text of a symbol, in quotes.
std::string quoteSymbol(StringRef symbol);

bool isDeinitializer(StringRef symbol);

/// The reason to refuse a value of a type that has a deinitializer.
std::string deinitializerNeeded(StringRef type);

size_t countGenericParameters(const Context &context, TypeId functionType);

/// The generic arguments of a derivative, given those of its original. It has
/// none if its witness makes them all concrete.
ArrayRef<TypeId> argumentsOfDerivative(const Context &context, TypeId type,
                                       ArrayRef<TypeId> arguments);

} // namespace witness

#endif // WITNESS_LIB_EVAL_INTERPRETER_LOADER_H
