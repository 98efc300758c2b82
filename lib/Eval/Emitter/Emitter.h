// Writes steps, and leaves out those whose outcome it already knows.

#ifndef WITNESS_LIB_EVAL_EMITTER_EMITTER_H
#define WITNESS_LIB_EVAL_EMITTER_EMITTER_H

#include "../Machine/Machine.h"
#include "Value.h"

namespace witness::eval {

/// Goes on writing steps, up to a jump or until it has told the translator where
/// to go on.
using Sequel = std::function<void()>;

/// The inputs and the result of an action while it runs. A word can be read
/// from any input, whatever its size.
struct Invocation {
  Place operator[](size_t n) const { return machine[inputs[n]]; }
  uint64_t word(size_t n) const { return (*this)[n].read(); }
  Place result() const { return machine[output]; }

  Machine &machine;
  ArrayRef<Register> inputs;
  Register output;
};

/// A label that several jumps may lead to, with values.
struct Join {
  Label *label;
  Values parameters;
};

/// It knows nothing of SIL. Every member accepts any values: if they do not fit,
/// it writes a step that fails, and after that it writes nothing.
///
/// A new local exists only here, as the value that was stored to it. It gets
/// its bytes when its address is needed, or at the next join.
class Emitter {
public:
  /// `proceed` writes the rest of a label that a sequel has left open.
  Emitter(MemoryLayouts &layouts, const Context &context,
          std::vector<std::byte> &constants, Sequel proceed);

  // Values.cpp
  Value undefined(const MemoryLayout &layout) { return make(layout, {}); }
  Value constant(const MemoryLayout &layout, uint64_t bits);
  Value constant(const MemoryLayout &layout, Scalar number);
  Value unit() { return undefined(layouts.unit); }
  Value slice(Value whole, uint32_t offset, const MemoryLayout &layout);
  /// A field of a record, a payload of an enum, or an element of a row.
  Value part(Value whole, uint32_t index);
  /// The reverse of `part`, for a record or a row.
  Value compose(const MemoryLayout &layout, ArrayRef<Value> parts);
  Value record(ArrayRef<Value> fields);
  Value insert(Value whole, uint32_t offset, Value part);
  /// The same bytes, which must be as many.
  Value retype(Value value, const MemoryLayout &layout);
  /// Puts all its bytes in one place.
  Register read(Value value);
  /// A value in a register of its own, for a step to write to.
  Value fresh(const MemoryLayout &layout);
  static Register registerOf(Value fresh) {
    return fresh.pieces().empty() ? 0 : fresh.pieces()[0].source;
  }

  // Addresses.cpp
  Value addLocal(const MemoryLayout &layout);
  /// A local that holds the value, and does not own it.
  Value spill(Value value);
  /// Says that a local will not be read again. Other addresses are passed over.
  void endLocal(Value address);
  Value addressOfGlobal(uint32_t number);
  Value displace(Value pointer, int64_t distance);
  Value index(Value pointer, Value count, int64_t stride);
  Value load(Value address, const MemoryLayout &layout);
  void store(Value value, Value address);
  void retain(Value value) { count(value, Code::Retain); }
  void release(Value value) { count(value, Code::Release); }

  // Emitter.cpp
  Step &add(Code code, Register out = 0, Register x = 0, Register y = 0);
  /// Writes a step that computes `result` from one or two values.
  Value compute(Code code, const MemoryLayout &result, Value x, Value y = {});
  /// Writes a step that calls `action(Invocation)`.
  template <typename F>
  Value act(const MemoryLayout &result, ArrayRef<Value> inputs, F action);
  void trapIf(Value condition, StringRef message);
  /// Gives a value of no size, for the caller to go on with.
  Value fail(absl::Status failure);
  Value refuse(const llvm::Twine &reason) {
    return fail(absl::UnimplementedError(reason.str()));
  }
  Value refuseIllFormed(const llvm::Twine &what) {
    return refuse("the code is ill formed: " + what);
  }

  /// `start` gets what the first bytes of the frame hold.
  Routine *addRoutine(const MemoryLayout &parameters,
                      std::function<void(Value)> start);
  /// A label that only the next jump leads to.
  Label *fork(Sequel sequel);
  Join *addJoin(ArrayRef<const MemoryLayout *> layouts,
                std::function<void(ArrayRef<Value>)> sequel);
  void jump(const Join &join, ArrayRef<Value> arguments);
  void branch(Value condition, Sequel ifTrue, Sequel ifFalse);
  /// The last label is for all keys but those from `first` on.
  void switchOn(Value key, uint64_t first, ArrayRef<Label *> labels);
  /// Goes on in a way of its own for each word that `key` turns out to be.
  void choose(Value key, std::function<void(uint64_t)> sequel);
  /// Gives the result. `onError` may be empty if the callee cannot throw.
  Value call(Value entry, Value arguments,
             llvm::unique_function<Routine *(uint64_t)> findRoutine,
             const MemoryLayout &result, const MemoryLayout &error,
             std::function<void(Value)> onError);
  void leave(Code code, Value value);

  /// Whether the label still lacks its last step.
  bool isOpen() const { return routine; }
  /// The memory that all code takes.
  size_t size() const { return arena.getBytesAllocated() + bytesElsewhere; }

  Origin origin;
  /// The instructions that were inlined since the last join.
  uint32_t numInlined = 0;
  llvm::BumpPtrAllocator arena;

private:
  struct Local {
    const MemoryLayout *layout;
    Register bytes, address;
  };
  /// The locals that have no bytes yet, with their values, the oldest first.
  using Deferred = SmallVector<std::pair<int32_t, Value>, 4>;
  using Pieces = SmallVector<Piece, 8>;

  // Values.cpp
  Value make(const MemoryLayout &layout, ArrayRef<Piece> pieces);
  void appendRange(Pieces &pieces, Value value, uint32_t start, uint32_t end,
                   uint32_t destination);
  Register allocate(const MemoryLayout &layout);
  Register addConstant(uint64_t bits, uint32_t size);
  Register read(const Piece &piece);
  void copy(Value value, Register to);

  // Addresses.cpp
  Register readPointer(const Piece &piece);
  const Piece *asLocal(Value address, uint32_t size);
  Deferred::iterator findDeferred(int32_t local);
  void settle(int32_t local);
  Step &addAccess(Code code, Value address, uint32_t size, Register &pointer);
  void count(Value value, Code code);

  // Emitter.cpp
  Label *addLabel(Routine *owner, Deferred known, Sequel sequel);
  Step &end(Code code, Register x = 0);
  void addAction(Action action);

  MemoryLayouts &layouts;
  const Context &context;
  Sequel proceed;

  /// Null between labels.
  Routine *routine = nullptr;
  Label *label = nullptr;
  std::vector<Step> steps;
  Deferred deferred;
  /// Takes the steps that follow a failure.
  Step discarded{};

  std::vector<Local> locals;
  std::vector<std::byte> &constants;
  absl::flat_hash_map<std::pair<uint64_t, uint32_t>, Register> knownConstants;
  std::deque<Routine> routines;
  std::deque<Label> labels;
  std::deque<Join> joins;
  std::deque<Action> actions;
  std::deque<CallSite> sites;
  std::deque<Choice<Label>> choices;
  std::deque<absl::Status> failures;
  size_t bytesElsewhere = 0;
};

template <typename F>
Value Emitter::act(const MemoryLayout &result, ArrayRef<Value> inputs,
                   F action) {
  SmallVector<Register, 4> registers;
  for (Value input : inputs)
    registers.push_back(read(input));
  Value value = fresh(result);
  addAction([action = std::move(action), registers,
             output = registerOf(value)](Machine &machine) mutable {
    action(Invocation{machine, registers, output});
  });
  return value;
}

} // namespace witness::eval

#endif // WITNESS_LIB_EVAL_EMITTER_EMITTER_H
