// One interface for code that is written once, and then computed or recorded.
// docs/contexts.md lists the operations.

#ifndef WITNESS_EVAL_EXECUTIONCONTEXT_H
#define WITNESS_EVAL_EXECUTIONCONTEXT_H

#include "witness/Eval/RuntimeValue.h"
#include "witness/IR/Builders/FunctionBuilder.h"
#include "witness/IR/TypeSystem/TypeSystem.h"

#include <map>
#include <variant>

namespace witness {

/// A number, a struct of numbers or a closure. It lasts as long as its
/// execution context, whose handles are numbered from 0 as they are made.
using Handle = LocalRef<struct HandleTag>;
using Handles = SmallVector<Handle, 2>;

using Attribute = std::variant<double, int64_t, std::string, TypeId>;

/// What to do. It may be executed any number of times, in any context.
struct Operation {
  friend auto operator<=>(const Operation &, const Operation &) = default;

  Operation &set(StringRef key, Attribute value) {
    attributes[key.str()] = std::move(value);
    return *this;
  }
  /// Null unless the attribute is set, and is a T.
  template <typename T>
  const T *get(StringRef key) const {
    auto found = attributes.find(key.str());
    return found == attributes.end() ? nullptr : std::get_if<T>(&found->second);
  }

  std::string name;
  std::map<std::string, Attribute> attributes;
};

/// A finished trace. Its Context owns it.
struct TracedFunction {
  /// Adds the function and all that it calls to a module of the same Context,
  /// or else nothing. Doing so twice is harmless.
  absl::Status registerIn(Module &module) const;

  const Context *context;
  Function function;
  /// Those that were not traced are declarations.
  ArrayRef<const TracedFunction *> callees;
};

/// Checks each operation and works out its types, so an engine has only to
/// `run` it. A call that fails leaves the context fit for use.
class ExecutionContext {
public:
  /// Operations may use the functions of `scope`, and the structs that it has
  /// by now. It must outlive the context, which never changes it.
  explicit ExecutionContext(const Module &scope);
  virtual ~ExecutionContext();
  ExecutionContext(const ExecutionContext &) = delete;
  ExecutionContext &operator=(const ExecutionContext &) = delete;

  /// The name is that of a built-in operation or of a function.
  absl::StatusOr<Operation> createOperation(StringRef name) const;
  absl::StatusOr<Handles> execute(const Operation &operation,
                                  ArrayRef<Handle> inputs);
  absl::StatusOr<TypeId> typeOf(Handle handle) const;

  /// Makes a function an operation of this context alone.
  absl::Status registerFunction(const TracedFunction &function);

  // An engine that lacks one of these gives FailedPrecondition.

  virtual absl::StatusOr<RuntimeValue> read(Handle handle);
  /// For a handle that is a number.
  absl::StatusOr<double> readNumber(Handle handle);
  virtual absl::StatusOr<Handle> addParameter(TypeId type);
  /// Makes a function of the parameters and operations so far.
  virtual absl::StatusOr<const TracedFunction *>
  finalize(StringRef name, ArrayRef<Handle> results);

  Context &context;

protected:
  /// The inputs are valid and fit the operation. The outputs have their types,
  /// and are forgotten if this fails.
  virtual absl::Status run(const Operation &operation, ArrayRef<Handle> inputs,
                           ArrayRef<Handle> outputs) = 0;

  struct Step {
    Operation operation;
    Handles inputs, outputs;
  };

  /// Fails unless a handle can have this type.
  absl::StatusOr<Handle> addHandle(TypeId type);
  absl::StatusOr<SmallVector<TypeId, 4>>
  typesOf(ArrayRef<Handle> handles) const;
  /// Turns steps into SIL, without adding the function to any module.
  absl::StatusOr<const TracedFunction *> build(StringRef name,
                                               ArrayRef<Handle> parameters,
                                               ArrayRef<Step> steps,
                                               ArrayRef<Handle> results);
  /// The same for one step, with a parameter for each input even if they
  /// repeat.
  absl::StatusOr<const TracedFunction *> buildAlone(StringRef name, Step step);

  const Module &scope;
  /// The registered functions, and the declarations and tables of the scope.
  Module own;
  TypeSystem typeSystem;

private:
  bool isPlainData(TypeId type, uint32_t depth = 0);
  absl::Status checkType(TypeId type);
  absl::Status declareCallee(const Operation &operation);
  TypeId functionType(ArrayRef<TypeId> parameters, ArrayRef<TypeId> results);

  /// Declares what operations call, and holds each function as it is built.
  Module scratch;
  Builder builder{scratch};
  /// An address that no other execution context of the Context ever has.
  const void *identity;
  std::vector<TypeId> handleTypes;
  absl::flat_hash_map<NameId, const TracedFunction *> registered;
  absl::flat_hash_map<TypeId, bool> plainData;
};

/// Engines by name. It starts with `eager` and `tracing`.
class EngineRegistry {
public:
  using Result = absl::StatusOr<std::unique_ptr<ExecutionContext>>;
  using Factory = std::function<Result(const Module &scope)>;

  EngineRegistry();

  absl::Status add(StringRef name, Factory factory);
  Result create(StringRef name, const Module &scope) const;

private:
  std::map<std::string, Factory> factories;
};

} // namespace witness

#endif // WITNESS_EVAL_EXECUTIONCONTEXT_H
