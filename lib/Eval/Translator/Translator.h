// Turns SIL into steps, one label at a time, as a run reaches them.

#ifndef WITNESS_LIB_EVAL_TRANSLATOR_TRANSLATOR_H
#define WITNESS_LIB_EVAL_TRANSLATOR_TRANSLATOR_H

#include "../Emitter/Emitter.h"
#include "BodyFacts.h"
#include "ForeignCalls.h"
#include "witness/Eval/Builtins.h"
#include "witness/IR/Typed/KeyPathPattern.h"
#include "witness/Transform/Metatypes.h"
#include "llvm/ADT/StringMap.h"

namespace witness::eval {

/// Goes on with the outcome of a call.
using Continuation = std::function<void(Datum)>;
/// Lets a coroutine go on after its yield, and then goes on itself.
using Resumption = std::function<void(bool isAborted, Continuation)>;

/// The ways in which a call may end. Each is followed once, unless it says so.
struct Exits {
  Continuation onReturn, onThrow;
  std::function<void(ArrayRef<Datum>, Resumption, bool isRepeated)> onYield;
};

/// A call that is being translated.
struct CallRequest {
  /// Passes the arguments of `type`, indirect results first.
  const Call *type;
  Data arguments;
  Exits exits;
  /// A List of generic arguments, or none.
  TypeId substitutions;
  /// Whether this is the body of a routine, and so cannot be a call of it.
  bool mustInline = false;
  /// How many closures it has gone through.
  unsigned numClosures = 0;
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
  /// It gets what a routine's frame would hold, and the place of the result.
  using HostFunction =
      std::function<void(const Call &, Place frame, Place result)>;
  uint64_t addHostFunction(HostFunction function);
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
    /// Blocks have the same region if no jump that the run decides lies
    /// between.
    uint32_t region = 0;
  };

  /// The values of an activation. In a version, a part of its `base` is
  /// translated once more: the ops up to `end`, or else all that `root`
  /// dominates.
  struct Scope {
    const TypedBody &body() const { return instance->body; }
    Datum &operator[](ValueId id) {
      return id.index - firstValue < values.size()
                 ? values[id.index - firstValue]
                 : (*base)[id];
    }

    Activation *activation;
    const Instance *instance;
    const BodyFacts *facts;
    llvm::MutableArrayRef<Datum> values;
    llvm::MutableArrayRef<BlockState> blocks;
    Scope *base = nullptr;
    BlockId root;
    /// A version that ends has only the values that it defines.
    uint32_t start = 0, end = UINT32_MAX, firstValue = 0;
    /// Where it meets the other versions.
    Join **reunion = nullptr;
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
    /// Or else it is this.
    HostFunction host;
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
  Datum valueOf(const OpOperand &used);
  Datum operand(const Op &op, size_t n = 0) { return valueOf(op.operand(n)); }
  Data valuesOf(ArrayRef<OpOperand> operands);
  void define(const Op &op, Datum value, unsigned result = 0);
  /// The first operand's bytes as the result.
  void forward(const Op &op);
  /// The `n`th `$T` that is written in the instruction.
  TypeId writtenType(const Op &op, unsigned n = 0);
  /// That of what an address points to.
  const MemoryLayout &pointeeOf(const OpOperand &address);
  /// Refuses a layout that is not known, and gives it back.
  const MemoryLayout &requireKnown(const MemoryLayout &layout);
  /// Refuses a layout that has no such part.
  Datum addressOfPart(Datum whole, const MemoryLayout &layout, uint32_t index);
  Datum refuseInstruction(const Op &op);

  // ControlFlow.cpp
  void activate(const Instance &instance, ArrayRef<Datum> arguments,
                Exits exits);
  Scope *addScope(const Instance &instance, Exits exits);
  Scope *copyScope(const Scope &scope);
  void enter(Scope *scope, BlockId block, uint32_t region,
             ArrayRef<Datum> arguments);
  /// Goes on along the `n`th edge of the terminator at the cursor.
  std::function<void(ArrayRef<Datum>)> edge(size_t n, bool isDecided);
  /// Goes on after the instruction at the cursor, which gets the result.
  Continuation afterwards(const Op &op);
  /// Gives what goes on after the op at the cursor, each time in a new version.
  std::function<void(const Instance &)> versionMaker();
  void endVersion();
  Continuation joined(Continuation next);
  Exits joined(Exits exits);
  const Exits &exits();
  void translateTerminator(const Op &op);
  void branchOn(Datum condition, ArrayRef<Datum> ifTrue = {},
                ArrayRef<Datum> ifFalse = {});
  void switchOnEnum(const Op &op);
  void switchOnValue(const Op &op, size_t n);
  void yield(const Op &op);

  // Aggregates.cpp
  void translateLiteral(const Op &op);
  void translatePart(const Op &op);
  void translateEnum(const Op &op);
  void selectEnum(const Op &op);
  const MemoryLayout &enumOf(const Op &op);
  Datum tagOf(Datum subject, bool isAddress, const MemoryLayout &layout);
  Datum makeCase(const MemoryLayout &layout, uint32_t index,
                 Datum payload = {});
  Datum isCase(Datum tag, const MemoryLayout &layout, uint32_t index);
  Datum numberCase(Datum address, const MemoryLayout &layout);
  Datum reinterpret(Datum value, const MemoryLayout &layout);

  // Objects.cpp
  void translateMemory(const Op &op);
  bool translateObject(const Op &op);
  void assign(Datum value, Datum address);
  Datum box(Datum contents, MemoryBlock::Kind kind = MemoryBlock::Kind::Box);
  void allocateObject(const Op &op);
  void deallocate(Datum reference);
  Datum strengthen(Datum reference, bool isWeak);
  Datum dynamicTypeOf(Datum reference);
  Datum dynamicSelf();
  Datum typeOfValue(const Op &op);

  // Existentials.cpp
  bool translateExistential(const Op &op);
  Datum innermostTypeOf(Datum reference);
  Datum unshare(Datum reference);
  void open(const Op &op, Datum type, std::function<Datum(TypeId)> project);
  void chooseType(Datum type, std::function<void(TypeId)> sequel);

  // Destructors.cpp
  Routine *deinitializerOfStruct(const Implementation &deinitializer,
                                 const MemoryLayout &layout);
  void dropDeinitializer(const Op &op);
  Destructor findDestructor(const MemoryLayout &object);

  // Globals.cpp
  void translateGlobal(const Op &op);
  uint32_t findGlobal(NameId name, TypeId type, const Module *client);
  Datum addressOfText(StringRef escaped);
  const std::string *textAt(Datum pointer);
  Datum makeStaticObject(const Op &op);
  bool createRuntimeGlobal(uint32_t number, Machine &machine);
  absl::StatusOr<Routine *> findInitializer(uint32_t number);
  absl::StatusOr<Routine *> findTopLevelInitializer(uint32_t number);

  // Calls.cpp
  Datum functionValue(uint64_t entry, Datum context = {});
  const Entry *findEntry(uint64_t entry) const;
  void translateReference(const Op &op);
  void translateApply(const Op &op);
  void endApply(const Op &op);
  void partialApply(const Op &op);
  void call(Datum function, CallRequest request);
  void callSymbol(const FunctionRef &function, const Module *module,
                  CallRequest request);
  void callClosure(const Entry &closure, Datum context, CallRequest request);
  void callHost(const Entry &function, Datum captures,
                const CallRequest &request);
  void callRoutine(Datum function, const CallRequest &request);
  void callSpecialization(const Implementation &generic, CallRequest request);
  void callImplementation(const Implementation &implementation, Datum function,
                          CallRequest request);
  bool shouldInline(const Instance &instance, const CallRequest &request);
  const absl::StatusOr<Implementation> &resolve(uint64_t entry,
                                                TypeId substitutions);
  const BodyFacts &factsOf(const Instance &instance);
  bool isLibrary(const Module *module);
  Routine *routineFor(const Implementation &function);
  absl::Status lacksBody(NameId function) const;
  ArrayRef<TypeId> argumentsIn(TypeId substitutions) const {
    return substitutions ? context[substitutions].children()
                         : ArrayRef<TypeId>();
  }

  // Arithmetic.cpp
  bool translateArithmetic(const Op &op, ArrayRef<Datum> operands);
  Datum computeLanes(TypedBuiltin builtin, const MemoryLayout &result,
                     ArrayRef<Datum> operands);
  Datum computeScalar(TypedBuiltin builtin, const MemoryLayout &result,
                      ArrayRef<Datum> operands);
  Datum computeDirectly(TypedBuiltin builtin, const MemoryLayout &result,
                        ArrayRef<Datum> operands);
  Datum extendToWord(Builtin extension, Datum x);
  Datum signExtend(Datum x) { return extendToWord(Builtin::SExt, x); }
  Datum zeroExtend(Datum x) { return extendToWord(Builtin::ZExt, x); }
  Datum computeInteger(Builtin builtin, Datum x, Datum y);
  Datum computeMath(TypedMathFunction function, const MemoryLayout &result,
                    ArrayRef<Datum> operands);
  Datum select(Datum condition, Datum ifTrue, Datum ifFalse);
  Datum translateVector(Builtin builtin, const MemoryLayout &result,
                        ArrayRef<Datum> operands);
  bool convertInteger(const CallRequest &request);

  // Builtins.cpp
  void translateBuiltin(const Op &op);
  Datum askAboutType(const Op &op, Builtin builtin, TypeId type);
  Datum moveElements(Builtin builtin, const MemoryLayout &element,
                     ArrayRef<Datum> operands);
  Datum translateLinearMapContext(Builtin builtin, ArrayRef<Datum> operands,
                                  TypeId type);
  Datum runOnce(const Op &op, ArrayRef<Datum> operands);

  // RuntimeFunctions.cpp
  void callExternal(const Implementation &function, CallRequest request);
  StringRef linkNameOf(const Function &function);
  Datum callRuntime(StringRef name, ArrayRef<TypeId> types,
                    const CallRequest &request);
  Datum allocateRaw(Datum size, Datum alignment);
  void freeRaw(Datum pointer);
  void copyBytes(Datum to, Datum from, Datum size);
  void fillBytes(Datum to, Datum byte, Datum size);
  void failWithText(absl::StatusCode code, const CallRequest &request);
  bool mayDescribeItself(TypeId type);

  // NoDerivative.cpp
  Datum freeze(Datum value);
  bool isNoDerivative(const Op *op);
  bool isNonVarying(const Function &function) const;
  void freezeResults(CallRequest &request);

  // Casts.cpp
  /// Gives a copy of the value as the other type, and whether there is one.
  std::pair<Datum, Datum> cast(Datum source, TypeId from, TypeId to,
                               bool isExact = false);
  void translateCast(const Op &op);

  // KeyPaths.cpp
  Datum addKeyPath(KeyPath path, Data indices);
  void chooseKeyPath(Datum object, std::function<void(const KeyPath &)> sequel);
  void makeKeyPath(const Op &op);
  void appendKeyPaths(Datum root, Datum leaf, Continuation next);
  bool applyKeyPath(StringRef name, const CallRequest &request);
  struct Projection;
  void project(Projection projection, std::function<void(Projection)> sequel);
  void projectComputed(Projection projection,
                       const std::function<void(Projection)> &sequel);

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
  absl::flat_hash_map<
      std::tuple<const Call *, TypeId, uint64_t, const MemoryLayout *, bool>,
      uint64_t>
      closureEntries;
  absl::node_hash_map<std::pair<uint64_t, TypeId>,
                      absl::StatusOr<Implementation>>
      implementations;
  absl::flat_hash_map<std::tuple<uint64_t, TypeId, const Call *>, Routine *>
      routines;
  absl::node_hash_map<const MemoryLayout *, Destructor> destructors;

  std::deque<GlobalObject> globals;
  absl::flat_hash_map<std::pair<NameId, const Module *>, uint32_t>
      globalsByName;
  llvm::StringMap<uint32_t> globalsByText;
  std::vector<std::shared_ptr<KeyPath>> keyPaths;
};

} // namespace witness::eval

#endif // WITNESS_LIB_EVAL_TRANSLATOR_TRANSLATOR_H
