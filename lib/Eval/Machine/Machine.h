// The state of a run: its memory, its frames and its first failure.

#ifndef WITNESS_LIB_EVAL_MACHINE_MACHINE_H
#define WITNESS_LIB_EVAL_MACHINE_MACHINE_H

#include "Code.h"
#include "Memory.h"
#include "witness/Eval/Partials.h"
#include "witness/Eval/RunOptions.h"
#include "llvm/ADT/Twine.h"

#include <cfloat>
#include <cmath>

namespace witness::eval {

/// How the objects of a class end.
struct Destructor {
  /// Takes the object, and frees it.
  Routine *routine = nullptr;
  /// Else the machine releases the fields, and these elements if it is the
  /// storage of an array.
  const MemoryLayout *element = nullptr;
  absl::Status failure;
};

/// What the machine asks of whoever makes its code.
class CodeSource {
public:
  virtual ~CodeSource() = default;

  virtual const Destructor &destructorOf(const MemoryLayout &object) = 0;
  /// Allocates a global, passes it to `Machine::setGlobal` and initializes it.
  virtual void createGlobal(uint32_t number, Machine &machine) = 0;

  /// What negative registers refer to.
  std::vector<std::byte> constants;
};

/// After a failure every member still returns, with a value that is harmless,
/// and the run stops at the end of the step.
class Machine {
public:
  Machine(CodeSource &source, const RunOptions &options)
      : options(options), source(source) {}

  /// Starts a call from outside.
  void start();
  /// Frees all memory.
  void reset();
  /// Also forgets what earlier frames have left in the stack.
  void clearStack() {
    stack.clear();
    stackShadow.clear();
  }

  enum class Outcome : uint8_t { Returned, Threw, Failed };
  /// `arguments` are the first bytes of the frame. What is returned or thrown
  /// goes to `result`. Neither is on the stack, which may move.
  Outcome call(Routine &routine, Place arguments = {}, uint32_t size = 0,
               Place result = {});

  bool isRunning() const { return !frames.empty(); }

  // Failures.
  bool hasFailed() const { return !status.ok(); }
  void fail(absl::Status failure);
  void trap(const llvm::Twine &message);
  /// For what cannot be computed rightly, and for ill-formed code.
  void refuse(const llvm::Twine &reason);
  void failAtMemoryLimit();
  /// Takes steps for work that is not one step each.
  bool spend(uint64_t count);

  // Registers of the current frame.
  Place operator[](Register at) {
    return at < 0 ? Place{source.constants.data() + ~at} : frame + at;
  }
  /// Adds a comparison to the trace, if there is one.
  void observe(bool outcome, double left, double right, bool isFloat) {
    if (options.trace)
      record(outcome, left - right, isFloat);
  }

  // Floats.cpp
  Scalar readScalar(Place place, ScalarType type) const;
  void writeScalar(Place place, Scalar number) const;
  bool carries() const { return options.carry != Carry::Nothing && isWide(); }
  /// Gives the result of an operation its slope.
  Scalar chain(Scalar result, ArrayRef<Scalar> operands,
               function_ref<Partials()> findPartials) const;
  bool hasSlope(Place place, const MemoryLayout &layout) const;
  /// Takes the slopes off a value, and off the arrays in it.
  void freeze(Place place, const MemoryLayout &layout);
  void note(bool Trace::*event) const {
    if (options.trace)
      options.trace->*event = true;
  }

  // Memory. Each of these fails the run if it gives null.
  Pointer allocate(MemoryBlock::Kind kind, uint64_t size,
                   const MemoryLayout *layout, uint32_t alignment = 1);
  Pointer allocate(MemoryBlock::Kind kind, const MemoryLayout &layout) {
    return allocate(kind, layout.size, &layout);
  }
  /// Copies the bytes of the value, and retains nothing.
  Pointer allocateCopy(MemoryBlock::Kind kind, Place value,
                       const MemoryLayout &layout);
  Place access(Pointer pointer, uint64_t size);
  /// The same for writing, with a shadow if one is wanted and of use.
  Place accessWithShadow(Pointer pointer, uint64_t size, bool wantsShadow);
  /// The counted block that a reference refers to.
  MemoryBlock *objectAt(Pointer reference);
  /// Frees a counted block, and releases nothing.
  void deallocate(Pointer reference);
  /// The class of an object, or the type in an existential.
  TypeId dynamicTypeOf(Pointer reference);
  Pointer globalAddress(uint32_t number);
  void setGlobal(uint32_t number, Pointer address) {
    globals[number] = address;
  }

  // References.cpp. What is released dies at the end of the step.
  void retain(Pointer reference);
  void release(Pointer reference) {
    if (!Memory::isUncounted(reference))
      released.push_back(reference);
  }
  void retain(Place value, const MemoryLayout &layout);
  void release(Place value, const MemoryLayout &layout);
  bool isAlive(Pointer reference);
  bool isUnique(Pointer reference) {
    MemoryBlock *block = memory.blockAt(reference);
    return block && block->count == 1;
  }

  // The accesses that Swift checks for exclusivity at run time.
  void beginAccess(Pointer address, bool modifies, bool isInstantaneous);
  void endAccess(Pointer address);

  const RunOptions &options;
  Memory memory;
  absl::Status status;
  Location failureLocation;
  uint64_t steps = 0;

private:
  struct Frame {
    Routine *routine;
    /// The step that led to it, if any did.
    const Step *caller;
    uint32_t base;
    /// How many entries of `exposed` and `released` belong to outer frames.
    uint32_t numExposed, numReleased;
  };
  struct Access {
    Pointer address;
    bool modifies;
  };

  bool isWide() const { return options.precision == Precision::Wide; }
  Outcome execute(Place result) {
    return carries() ? execute<true>(result) : execute<false>(result);
  }
  template <bool Carries>
  Outcome execute(Place result);
  const Step *push(Routine &routine, const Step *caller);
  void pop();
  const Step *enter(Label &label) {
    return LLVM_LIKELY(label.code) ? label.code : translate(label);
  }
  const Step *translate(Label &label);
  bool reserveStack(uint64_t size);
  void findFrame();
  Pointer expose(Place place, uint32_t size);
  void record(bool outcome, double margin, bool isFloat);

  /// A shadow counts for as long as it rounds to the float of `size` bytes.
  static bool isShadowOf(double wide, double value, uint32_t size) {
    return llvm::bit_cast<uint64_t>(size == sizeof(float) ? float(wide)
                                                          : wide) ==
           llvm::bit_cast<uint64_t>(value);
  }
  /// What an operand's slope adds to that of a result.
  double term(double partial, double slope) const {
    return slope == 0 ? 0
                      : (options.carry == Carry::Slopes ? partial
                                                        : std::abs(partial)) *
                            slope;
  }
  double roundingOf(double value) const {
    return options.carry == Carry::Errors
               ? DBL_EPSILON * std::abs(value) + DBL_MIN
               : 0;
  }
  double slopeOfConstant(double value, uint32_t size) const;
  bool freeze(Place place, const MemoryLayout &layout, bool clears,
              unsigned depth);
  /// From the last element of an array's storage to the first.
  void forEachElement(Pointer storage, const MemoryLayout &element,
                      function_ref<void(Place)> visit);

  /// Releases what this frame has let go of. It gives the step that comes next,
  /// which is the first of a deinitializer or else the one after `step`.
  const Step *finishReleases(const Step *step);
  const Step *destroy(Pointer reference, const Step *step);
  template <typename Visit>
  void forEachReference(Place value, const MemoryLayout &layout, Visit &&visit);

  CodeSource &source;
  std::vector<std::byte> stack, stackShadow;
  /// The bytes of the stack that count as used since the last reset.
  uint64_t stackCharged = 0;
  std::vector<Frame> frames;
  Place frame;
  /// Set before anything that may fail.
  const Step *current = nullptr;
  unsigned numNestedCalls = 0;

  std::vector<Pointer> globals, exposed, released;
  std::vector<Access> accesses;
};

extern template Machine::Outcome Machine::execute<false>(Place result);
extern template Machine::Outcome Machine::execute<true>(Place result);

} // namespace witness::eval

#endif // WITNESS_LIB_EVAL_MACHINE_MACHINE_H
