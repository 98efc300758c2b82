// Makes instances of generic functions, and finds the function that a call of a
// requirement, a method or a derivative runs.

#ifndef WITNESS_TRANSFORM_SPECIALIZER_H
#define WITNESS_TRANSFORM_SPECIALIZER_H

#include "witness/IR/Typed/TypedModule.h"
#include "witness/Transform/CallLabels.h"
#include "witness/Transform/Namespaces.h"
#include "witness/Transform/Program.h"

namespace witness {

/// A function or a static initializer, typed with concrete types.
struct Instance {
  NameId name() const { return body.symbol().name; }

  /// Where the names in it are looked up.
  const Module *module;
  Substitution substitution;
  TypedBody body;
};

/// What a function value stands for, apart from generic arguments.
struct FunctionName {
  enum class Kind : uint8_t { Symbol, Requirement, Method, Derivative };

  friend bool operator==(const FunctionName &, const FunctionName &) = default;
  template <typename H>
  friend H AbslHashValue(H state, const FunctionName &function) {
    return H::combine(std::move(state), function.kind, function.derivative,
                      WitnessKey{function.name, function.configuration},
                      function.type, function.self, function.client,
                      function.label);
  }

  Kind kind = Kind::Symbol;
  /// A symbol, a member's path, or the original's symbol.
  NameId name;
  /// The SIL type of a symbol, or the Swift type of a member.
  TypeId type;
  const Module *client = nullptr;
  /// The conforming type, or the class whose table has the method.
  TypeId self;
  DerivativeKind derivative = DerivativeKind::VJP;
  Configuration configuration;
  /// A member's first argument label, where that is known.
  NameId label;
};

/// The function that a call runs, which may have no body.
struct Implementation {
  Provided<Function> function;
  SmallVector<TypeId, 2> arguments;
  /// Set if the call names a specialization that has no body, and this is the
  /// generic function. That may take and give by address what the call, which
  /// has this type, passes directly.
  TypeId specializedType;
};

/// All types in here are canonical and concrete, and have the names that
/// Namespaces gives. A failure is Unimplemented unless a limit is passed.
class Specializer {
public:
  /// The program's declarations and tables must no longer change.
  /// `hasSources` says that it has just been compiled from Swift files.
  explicit Specializer(Program &program, bool hasSources = false);

  /// For a FunctionRef, a WitnessFunction or a Method op. A `class_method`'s
  /// `self` is left for the caller, who knows the object.
  std::optional<FunctionName> nameOf(const Instance &instance, const Op &op);

  /// `arguments` are those of the `apply`.
  absl::StatusOr<Implementation> resolve(const FunctionName &name,
                                         ArrayRef<TypeId> arguments);
  /// The function that destroys and frees an object, if the class has a table.
  std::optional<Implementation> findDeinitializer(TypeId type);
  /// Whether a struct or an enum has a `deinit`.
  bool hasValueDeinitializer(TypeId type);

  /// The symbol must have a body. Instances last as long as the specializer.
  absl::StatusOr<const Instance *> instantiate(const Symbol &symbol,
                                               const Module *module,
                                               ArrayRef<TypeId> arguments = {});
  /// The same instance, where an `@opened` type is known to be `concrete`.
  absl::StatusOr<const Instance *> open(const Instance &instance,
                                        NameId identifier, TypeId concrete);

  /// Whether it has stopped making instances of generic functions.
  bool isFull() const { return numInstanceOps > 1 << 23; }

  /// A type as a module writes it, outside of any generic context.
  TypeId resolveWritten(TypeId written, const Module *client);
  /// How a function of that written type is called.
  const Call *callOf(TypeId written, const Module *client,
                     ArrayRef<TypeId> arguments);

  /// The bound is a protocol, a class, or a composition of such.
  Verdict conforms(TypeId type, TypeId bound);
  /// Whether the generic arguments meet a requirement of the signature.
  Verdict meets(TypeId requirement, const Signature &signature,
                ArrayRef<TypeId> arguments);
  bool isClass(TypeId type);
  /// None at the root, and for what is no class.
  TypeId superclassOf(TypeId type);
  /// Whether the toolchain's modules are where the type comes from.
  bool isFromLibrary(TypeId type);

  Program &program;
  Context &context;

private:
  Namespaces namespaces;
  std::optional<CallLabels> labels;
  Module noItems{context};
  TypedModule typed;

public:
  TypeSystem &typeSystem = typed.typeSystem;
  TypeRules &rules = typed.rules;
  /// Whether the library's types have no conformances but those in its tables.
  bool hasWholeLibrary = false;

private:
  using ProvidedTable = std::pair<const Table *, const Module *>;

  absl::StatusOr<Implementation> resolveSymbol(const FunctionName &name,
                                               ArrayRef<TypeId> arguments);
  std::optional<Implementation> findGenericOrigin(const FunctionName &name);
  absl::StatusOr<Implementation> resolveDerivative(const FunctionName &name,
                                                   ArrayRef<TypeId> arguments);
  absl::StatusOr<const Instance *>
  instantiate(const Symbol &symbol, const Module *module, Substitution with);

  // Dispatch.cpp
  absl::StatusOr<Implementation> resolveRequirement(const FunctionName &name,
                                                    ArrayRef<TypeId> arguments);
  absl::StatusOr<Implementation> resolveMethod(const FunctionName &name,
                                               ArrayRef<TypeId> arguments);
  SmallVector<NameId, 1> findEntries(const Table &table,
                                     const FunctionName &member);
  ArrayRef<ProvidedTable> tablesOf(TableKind kind, TypeId type);
  TypeId receiverOf(const Provided<Function> &method);
  bool isTableOf(const ProvidedTable &table, TypeId type);

  // Conformances.cpp
  Verdict conformsToProtocol(TypeId type, TypeId protocol);

  absl::node_hash_map<std::tuple<const Body *, TypeId, TypeId>, Instance>
      instances;
  size_t numInstanceOps = 0;
  std::optional<absl::flat_hash_map<std::pair<TableKind, std::string>,
                                    SmallVector<ProvidedTable, 1>>>
      tablesByName;
  absl::flat_hash_map<std::pair<TypeId, TypeId>, Verdict> conformances;
  absl::flat_hash_map<const Module *, bool> libraries;
};

/// The demangled name of a symbol, in quotes.
std::string quoteSymbol(StringRef symbol);

size_t countGenericParameters(const Context &context, TypeId functionType);

} // namespace witness

#endif // WITNESS_TRANSFORM_SPECIALIZER_H
