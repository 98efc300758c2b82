// Writes steps, and leaves out those whose outcome it already knows.

#ifndef WITNESS_LIB_EVAL_EMITTER_EMITTER_H
#define WITNESS_LIB_EVAL_EMITTER_EMITTER_H

#include "../Machine/Machine.h"
#include "Datum.h"

namespace witness::eval {

/// Goes on writing steps, up to a jump or until it has told the translator
/// where to go on.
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
  Data parameters;
};

/// It knows nothing of SIL. Every member accepts any values: if they do not
/// fit, it writes a step that fails, and after that it writes nothing.
///
/// A new local exists only here, as the value that was stored to it. It gets
/// its bytes when its address is needed, or at the next join.
class Emitter {
public:
  /// `proceed` writes the rest of a label that a sequel has left open.
  Emitter(MemoryLayouts &layouts, const Context &context,
          std::vector<std::byte> &constants, Sequel proceed);

  // Data.cpp
  Datum undefined(const MemoryLayout &layout) { return make(layout, {}); }
  Datum constant(const MemoryLayout &layout, uint64_t bits);
  Datum constant(const MemoryLayout &layout, Scalar number);
  Datum unit() { return undefined(layouts.unit); }
  Datum slice(Datum whole, uint32_t offset, const MemoryLayout &layout);
  /// A field of a record, a payload of an enum, or an element of a row.
  Datum part(Datum whole, uint32_t index);
  /// The reverse of `part`, for a record or a row.
  Datum compose(const MemoryLayout &layout, ArrayRef<Datum> parts);
  Datum record(ArrayRef<Datum> fields);
  Datum insert(Datum whole, uint32_t offset, Datum part);
  /// The same bytes, which must be as many.
  Datum retype(Datum value, const MemoryLayout &layout);
  /// Puts all its bytes in one place.
  Register read(Datum value);
  /// A value in a register of its own, for a step to write to.
  Datum fresh(const MemoryLayout &layout);
  static Register registerOf(Datum fresh) {
    return fresh.pieces().empty() ? 0 : fresh.pieces()[0].source;
  }

  // Addresses.cpp
  Datum addLocal(const MemoryLayout &layout);
  /// A local that holds the value, and does not own it.
  Datum spill(Datum value);
  /// Says that a local will not be read again. Other addresses are passed over.
  void endLocal(Datum address);
  Datum addressOfGlobal(uint32_t number);
  Datum displace(Datum pointer, int64_t distance);
  Datum index(Datum pointer, Datum count, int64_t stride);
  Datum load(Datum address, const MemoryLayout &layout);
  void store(Datum value, Datum address);
  void retain(Datum value) { count(value, Code::Retain); }
  void release(Datum value) { count(value, Code::Release); }

  // Emitter.cpp
  Step &add(Code code, Register out = 0, Register x = 0, Register y = 0);
  /// Writes a step that computes `result` from one or two values.
  Datum compute(Code code, const MemoryLayout &result, Datum x, Datum y = {});
  /// Writes a step that calls `action(Invocation)`.
  template <typename F>
  Datum act(const MemoryLayout &result, ArrayRef<Datum> inputs, F action);
  void trapIf(Datum condition, StringRef message);
  /// Gives a value of no size, for the caller to go on with.
  Datum fail(absl::Status failure);
  Datum refuse(const llvm::Twine &reason) {
    return fail(absl::UnimplementedError(reason.str()));
  }
  Datum refuseIllFormed(const llvm::Twine &what);

  /// `start` gets what the first bytes of the frame hold.
  Routine *addRoutine(const MemoryLayout &parameters,
                      std::function<void(Datum)> start);
  /// A label that only the next jump leads to.
  Label *fork(Sequel sequel);
  Join *addJoin(ArrayRef<const MemoryLayout *> layouts,
                std::function<void(ArrayRef<Datum>)> sequel);
  void jump(const Join &join, ArrayRef<Datum> arguments);
  void branch(Datum condition, Sequel ifTrue, Sequel ifFalse);
  /// The last label is for all keys but those from `first` on.
  void switchOn(Datum key, uint64_t first, ArrayRef<Label *> labels);
  /// Goes on in a way of its own for each word that `key` turns out to be.
  void choose(Datum key, std::function<void(uint64_t)> sequel);
  /// Gives the result. `onError` may be empty if the callee cannot throw.
  Datum call(Datum entry, Datum arguments,
             llvm::unique_function<Routine *(uint64_t)> findRoutine,
             const MemoryLayout &result, const MemoryLayout &error,
             std::function<void(Datum)> onError);
  void leave(Code code, Datum value);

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
  using Deferred = SmallVector<std::pair<int32_t, Datum>, 4>;
  using Pieces = SmallVector<Piece, 8>;

  // Data.cpp
  Datum make(const MemoryLayout &layout, ArrayRef<Piece> pieces);
  void appendRange(Pieces &pieces, Datum value, uint32_t start, uint32_t end,
                   uint32_t destination);
  Register allocate(const MemoryLayout &layout);
  Register addConstant(uint64_t bits, uint32_t size);
  Register read(const Piece &piece);
  void copy(Datum value, Register to);

  // Addresses.cpp
  Register readPointer(const Piece &piece);
  const Piece *asLocal(Datum address, uint32_t size);
  Deferred::iterator findDeferred(int32_t local);
  void settle(int32_t local);
  Step &addAccess(Code code, Datum address, uint32_t size, Register &pointer);
  void count(Datum value, Code code);

  // Emitter.cpp
  Label *addLabel(Routine *owner, Deferred known, Sequel sequel);
  Step &end(Code code, Register x = 0);
  /// `size` is about how many bytes it moves.
  void addAction(Action action, uint32_t size);
  std::string describePlace() const;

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
Datum Emitter::act(const MemoryLayout &result, ArrayRef<Datum> inputs,
                   F action) {
  SmallVector<Register, 4> registers;
  uint32_t size = result.size;
  for (Datum input : inputs) {
    registers.push_back(read(input));
    size = std::max(size, input.size());
  }
  Datum value = fresh(result);
  addAction(
      [action = std::move(action), registers,
       output = registerOf(value)](Machine &machine) mutable {
        action(Invocation{machine, registers, output});
      },
      size);
  return value;
}

} // namespace witness::eval

#endif // WITNESS_LIB_EVAL_EMITTER_EMITTER_H
