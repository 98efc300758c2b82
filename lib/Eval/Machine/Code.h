// What the machine runs: steps on the bytes of a frame.

#ifndef WITNESS_LIB_EVAL_MACHINE_CODE_H
#define WITNESS_LIB_EVAL_MACHINE_CODE_H

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "witness/IR/Ids.h"
#include "witness/Support/LLVM.h"
#include "llvm/ADT/FunctionExtras.h"

namespace witness::eval {

class Machine;
struct Step;

/// An offset in the frame. The complement of a negative one is an offset among
/// the constants.
using Register = int32_t;

/// Moving so many bytes counts as one step.
inline constexpr uint64_t bytesPerStep = 64;

/// A sequence of steps that ends in a jump. It is made when it is first
/// reached.
struct Label {
  const Step *code = nullptr;
  llvm::unique_function<void()> translate;
};

/// Its frame starts with the function's context, and then come the arguments.
struct Routine {
  Label *entry = nullptr;
  /// It grows as more labels are reached.
  uint32_t frameSize = 0;
};

/// A jump to a label for each value of a key, or a call of a routine for each.
template <typename T>
struct Choice {
  /// Null if the key is not valid.
  T *find(uint64_t key) {
    if (key != lastKey || !last) {
      auto found = known.find(key);
      last = found != known.end() ? found->second : known[key] = make(key);
      lastKey = key;
    }
    return last;
  }

  llvm::unique_function<T *(uint64_t)> make;
  absl::flat_hash_map<uint64_t, T *> known;
  uint64_t lastKey = 0;
  T *last = nullptr;
};

struct CallSite {
  Choice<Routine> routines;
  /// Null if the callee must not throw.
  Label *onError = nullptr;
  Register error = 0;
};

struct JumpTable {
  /// The key of the first label. The last is for all other keys.
  uint64_t first;
  ArrayRef<Label *> labels;
};

/// All that is too rare to have a code of its own.
using Action = llvm::unique_function<void(Machine &)>;

enum class Code : uint8_t {
  // out = x, or out = *(x + y), or *(out + y) = x, where y is a number.
  CopyByte,
  CopyWord,
  Copy,
  LoadWord,
  Load,
  StoreWord,
  Store,
  /// out = x + y * stride, as pointers.
  Index,
  /// out = the address of the `size` bytes at x, for as long as the frame
  /// lives.
  Expose,
  /// out = the address of global number x.
  Global,
  Retain,
  Release,
  IsUnique,

  // On words. A checked one gives its flag after the result.
  Add,
  Subtract,
  Multiply,
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRight,
  CheckedAdd,
  CheckedSubtract,
  CheckedMultiply,
  Equal,
  Unequal,
  Less,
  LessOrEqual,
  Below,
  BelowOrEqual,
  // On bytes.
  AndByte,
  OrByte,
  XorByte,
  // On floats of `size` bytes, which is 4 or 8.
  FloatAdd,
  FloatSubtract,
  FloatMultiply,
  FloatDivide,
  FloatNegate,
  FloatEqual,
  FloatUnequal,
  FloatLess,
  FloatLessOrEqual,

  /// Traps if x is set.
  Check,
  /// Notes that the function with the name x runs.
  Mark,
  Act,
  /// out = the routine for entry y, given the `size` bytes at x.
  Call,

  // These end a label's steps, which count as y.
  Jump,
  /// Goes to the first label if x is 0, and else to the second.
  Branch,
  /// On the `size` bytes at x.
  Switch,
  Choose,
  Return,
  Throw,
  Fail,
};

/// The instruction that a step comes from.
struct Origin {
  /// Within the library, that of the call which was inlined, if any.
  Location location;
  /// Whether every way from there ends in `unreachable`.
  bool isDoomed = false;
  /// Whether comparisons of integers are of interest to a trace.
  bool isUsersCode = false;
  /// For messages. This is the innermost, even in the library.
  NameId function;
};

struct Step {
  Code code;
  /// Whether the bytes that it moves have a shadow.
  bool hasShadow = false;
  bool isDoomed = false, isUsersCode = false;
  Location location;
  Register out = 0, x = 0, y = 0;
  uint32_t size = 0;
  union {
    int64_t stride = 0;
    Label *label;
    const JumpTable *table;
    Choice<Label> *choice;
    CallSite *site;
    Action *action;
    const absl::Status *failure;
  };
};
static_assert(sizeof(Step) == 32);

} // namespace witness::eval

#endif // WITNESS_LIB_EVAL_MACHINE_CODE_H
