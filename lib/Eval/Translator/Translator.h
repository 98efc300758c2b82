// Turns SIL into steps, one label at a time, as a run reaches them.

#ifndef WITNESS_LIB_EVAL_TRANSLATOR_TRANSLATOR_H
#define WITNESS_LIB_EVAL_TRANSLATOR_TRANSLATOR_H

#include "../Emitter/Emitter.h"
#include "BodyFacts.h"
#include "ForeignCalls.h"
#include "Metatypes.h"
#include "witness/Eval/Builtins.h"
#include "witness/IR/Typed/KeyPathPattern.h"
#include "llvm/ADT/StringMap.h"

namespace witness::eval {

/// Goes on with the outcome of a call.
using Continuation = std::function<void(Value)>;
/// Lets a coroutine go on after its yield, and then goes on itself.
using Resumption = std::function<void(bool isAborted, Continuation)>;

/// The ways in which a call may end. Each is followed once, unless it says so.
struct Exits {
  Continuation onReturn, onThrow;
  std::function<void(ArrayRef<Value>, Resumption, bool isRepeated)> onYield;
};

/// A call that is being translated.
struct CallRequest {
  /// Passes the arguments of `type`, indirect results first.
  const Call *type;
  Values arguments;
  Exits exits;
  /// A List of generic arguments, or none.
  TypeId substitutions;
  /// Whether this is the body of a routine, and so cannot be a call of it.
  bool mustInline = false;
};

/// Unoptimized generic code is mostly small calls and copies between stack
/// slots. So small functions are inlined, constants are folded, and a coroutine
/// becomes a part of its caller. Where a type is known only at run time, what
/// follows is translated once for each type.
///
/// The steps for a label do not depend on what was translated before, so
/// neither does the number of steps that a run takes.
class Translator final : public CodeSource {
public:
  Translator(Specializer &specializer, CFunctions *cFunctions);

  /// The first word of a value of the function.
  uint64_t entryOf(const FunctionName &name);
  /// Null if there is no such entry.
  Routine *routineFor(uint64_t entry, TypeId substitutions, const Call &type);
  /// The start of that routine's frame: the context and the arguments.
  const MemoryLayout &parametersOf(const Call &type);

  const Destructor &destructorOf(const MemoryLayout &object) override;
  void createGlobal(uint32_t number, Machine &machine) override;

  /// The class of the storage of arrays of this element.
  TypeId arrayStorageOf(TypeId element);
  Pointer emptyArrayStorage(Machine &machine);

  size_t codeSize() const { return emit.size(); }

  Specializer &specializer;
  MemoryLayouts layouts{specializer};
  Metatypes metatypes;
  ForeignCalls foreign;

private:
  /// One inlined call, or the body of a routine.
  struct Activation {
    Exits exits;
    const Activation *caller;
    const Body *body;
    /// That of the call.
    Origin origin;
    unsigned depth;
    bool isLibrary;
    /// Whether each exit leads to a join, and so may be taken several times.
    bool isJoined = false;
    /// For an initializer: the instruction before which it returns.
    uint32_t end = UINT32_MAX;
  };

  struct BlockState {
    Join *join = nullptr;
    /// Blocks have the same region if no jump that the run decides lies between.
    uint32_t region = 0;
  };

  /// The values of an activation. A version is a copy of its `base` in which the
  /// blocks that `root` dominates are translated once more.
  struct Scope {
    const TypedBody &body() const { return instance->body; }

    Activation *activation;
    const Instance *instance;
    const BodyFacts *facts;
    llvm::MutableArrayRef<Value> values;
    llvm::MutableArrayRef<BlockState> blocks;
    Scope *base = nullptr;
    BlockId root;
  };

  /// Stands before an instruction.
  struct Cursor {
    Scope *scope;
    BlockId block;
    uint32_t position;
  };

  /// What the first word of a function value stands for.
  struct Entry {
    FunctionName name;
    /// The rest is for a closure: the type and the generic arguments of the
    /// function in it, and its entry unless that is first in the context.
    const Call *inner = nullptr;
    TypeId substitutions;
    uint64_t innerEntry = 0;
    const MemoryLayout *context = nullptr;
    bool isOnStack = false;
  };

  struct GlobalObject {
    /// A variable, or else the text of a literal.
    std::optional<Provided<Global>> variable;
    std::string text;
    /// Null if it starts as zeros.
    std::optional<absl::StatusOr<Routine *>> initializer;
    /// Whether `alloc_global` is what asks for it.
    bool isBeingAllocated = false;
  };

  struct KeyPath;

  // Translator.cpp
  void proceed();
  void translate(const Op &op);
  void translateOther(const Op &op);
  const TypedBody &body() const { return cursor.scope->body(); }
  const Module *client() const { return cursor.scope->instance->module; }
  Value valueOf(const OpOperand &used);
  Value operand(const Op &op, size_t n = 0) { return valueOf(op.operand(n)); }
  Values valuesOf(ArrayRef<OpOperand> operands);
  void define(const Op &op, Value value, unsigned result = 0);
  /// The first operand's bytes as the result.
  void forward(const Op &op);
  /// The `n`th `$T` that is written in the instruction.
  TypeId writtenType(const Op &op, unsigned n = 0);
  /// That of what an address points to.
  const MemoryLayout &pointeeOf(const OpOperand &address);
  Value refuseInstruction(const Op &op);

  // ControlFlow.cpp
  void activate(const Instance &instance, ArrayRef<Value> arguments, Exits exits);
  Scope *addScope(const Instance &instance, Exits exits);
  Scope *copyScope(const Scope &scope);
  void enter(Scope *scope, BlockId block, uint32_t region, ArrayRef<Value> arguments);
  /// Goes on along the `n`th edge of the terminator at the cursor.
  std::function<void(ArrayRef<Value>)> edge(size_t n, bool isDecided);
  /// Goes on after the instruction at the cursor, which gets the result.
  Continuation afterwards(const Op &op);
  /// Goes on from `at` in a new version.
  void startVersion(Cursor at, const Instance &instance);
  Continuation joined(Continuation next);
  Exits joined(Exits exits);
  const Exits &exits();
  void translateTerminator(const Op &op);
  void branchOn(Value condition, ArrayRef<Value> ifTrue = {}, ArrayRef<Value> ifFalse = {});
  void switchOnEnum(const Op &op);
  void switchOnValue(const Op &op, size_t n);
  void yield(const Op &op);

  // Aggregates.cpp
  void translateLiteral(const Op &op);
  void translatePart(const Op &op);
  void translateEnum(const Op &op);
  void selectEnum(const Op &op);
  const MemoryLayout &enumOf(const Op &op);
  Value tagOf(Value subject, bool isAddress, const MemoryLayout &layout);
  Value makeCase(const MemoryLayout &layout, uint32_t index, Value payload = {});
  Value isCase(Value tag, const MemoryLayout &layout, uint32_t index);
  Value reinterpret(Value value, const MemoryLayout &layout);

  // Objects.cpp
  void translateMemory(const Op &op);
  bool translateObject(const Op &op);
  bool translateExistential(const Op &op);
  void assign(Value value, Value address);
  Value box(Value contents, MemoryBlock::Kind kind = MemoryBlock::Kind::Box);
  void allocateObject(const Op &op);
  void deallocate(Value reference);
  Value strengthen(Value reference, bool isWeak);
  Value dynamicTypeOf(Value reference);
  Value dynamicSelf();
  void open(const Op &op, Value type, std::function<Value(TypeId)> project);
  void chooseType(Value type, std::function<void(TypeId)> sequel);
  Destructor findDestructor(const MemoryLayout &object);

  // Globals.cpp
  void translateGlobal(const Op &op);
  uint32_t findGlobal(NameId name, TypeId type, const Module *client);
  Value addressOfText(StringRef escaped);
  const std::string *textAt(Value pointer);
  Value makeStaticObject(const Op &op);
  bool createRuntimeGlobal(uint32_t number, Machine &machine);
  absl::StatusOr<Routine *> findInitializer(uint32_t number);
  absl::StatusOr<Routine *> findTopLevelInitializer(uint32_t number);

  // Calls.cpp
  Value functionValue(uint64_t entry, Value context = {});
  const Entry *findEntry(uint64_t entry) const;
  void translateReference(const Op &op);
  void translateApply(const Op &op);
  void endApply(const Op &op);
  void partialApply(const Op &op);
  void call(Value function, CallRequest request);
  void callSymbol(const FunctionRef &function, const Module *module, CallRequest request);
  void callClosure(const Entry &closure, Value context, CallRequest request);
  void callRoutine(Value function, const CallRequest &request);
  void callSpecialization(const Implementation &generic, CallRequest request);
  void callImplementation(const Implementation &implementation, Value function, CallRequest request);
  bool shouldInline(const Instance &instance, const CallRequest &request);
  const absl::StatusOr<Implementation> &resolve(uint64_t entry, TypeId substitutions);
  const BodyFacts &factsOf(const Instance &instance);
  bool isLibrary(const Module *module);
  Routine *routineFor(const Implementation &function);
  ArrayRef<TypeId> argumentsIn(TypeId substitutions) const {
    return substitutions ? context[substitutions].children() : ArrayRef<TypeId>();
  }

  // Arithmetic.cpp
  bool translateArithmetic(const Op &op, ArrayRef<Value> operands);
  Value computeLanes(TypedBuiltin builtin, const MemoryLayout &result, ArrayRef<Value> operands);
  Value computeScalar(TypedBuiltin builtin, const MemoryLayout &result, ArrayRef<Value> operands);
  Value computeDirectly(TypedBuiltin builtin, const MemoryLayout &result, ArrayRef<Value> operands);
  Value computeInteger(Builtin builtin, Value x, Value y);
  Value computeMath(TypedMathFunction function, const MemoryLayout &result, ArrayRef<Value> operands);
  Value select(Value condition, Value ifTrue, Value ifFalse);
  Value translateVector(Builtin builtin, const MemoryLayout &result, ArrayRef<Value> operands);
  bool convertInteger(const CallRequest &request);

  // Builtins.cpp
  void translateBuiltin(const Op &op);
  Value askAboutType(const Op &op, Builtin builtin, TypeId type);
  Value moveElements(Builtin builtin, const MemoryLayout &element, ArrayRef<Value> operands);
  Value translateLinearMapContext(Builtin builtin, ArrayRef<Value> operands, TypeId type);
  Value runOnce(const Op &op, ArrayRef<Value> operands);

  // RuntimeFunctions.cpp
  void callExternal(const Implementation &function, CallRequest request);
  StringRef linkNameOf(const Function &function);
  Value callRuntime(StringRef name, ArrayRef<TypeId> types, const CallRequest &request);
  Value allocateRaw(Value size, Value alignment);
  void freeRaw(Value pointer);
  void copyBytes(Value to, Value from, Value size);
  void fillBytes(Value to, Value byte, Value size);
  void failWithText(absl::StatusCode code, const CallRequest &request);
  bool mayDescribeItself(TypeId type);

  // Casts.cpp
  void translateCast(const Op &op);

  // KeyPaths.cpp
  void makeKeyPath(const Op &op);
  bool applyKeyPath(StringRef name, const CallRequest &request);
  struct Projection;
  void project(Projection projection, std::function<void(Projection)> sequel);
  void projectComputed(Projection projection, std::function<void(Projection)> sequel);

  Context &context = specializer.context;
  TypeRules &rules = specializer.rules;
  Emitter emit{layouts, context, constants, [this] { proceed(); }};
  Cursor cursor{};
  uint32_t numRegions = 0;

  std::deque<Activation> activations;
  std::deque<Resumption> resumptions;
  absl::node_hash_map<const Body *, BodyFacts> facts;
  absl::flat_hash_map<const Module *, bool> libraries;

  std::deque<Entry> entries;
  absl::flat_hash_map<FunctionName, uint64_t> namedEntries;
  absl::flat_hash_map<std::tuple<const Call *, TypeId, uint64_t, const MemoryLayout *, bool>, uint64_t> closureEntries;
  absl::node_hash_map<std::pair<uint64_t, TypeId>, absl::StatusOr<Implementation>> implementations;
  absl::flat_hash_map<std::tuple<uint64_t, TypeId, const Call *>, Routine *> routines;
  absl::node_hash_map<const MemoryLayout *, Destructor> destructors;

  std::deque<GlobalObject> globals;
  absl::flat_hash_map<std::pair<NameId, const Module *>, uint32_t> globalsByName;
  llvm::StringMap<uint32_t> globalsByText;
  std::vector<std::shared_ptr<KeyPath>> keyPaths;
};

} // namespace witness::eval

#endif // WITNESS_LIB_EVAL_TRANSLATOR_TRANSLATOR_H
