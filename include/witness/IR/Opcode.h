// The opcodes of SIL and what Opcodes.def says about each.

#ifndef WITNESS_IR_OPCODE_H
#define WITNESS_IR_OPCODE_H

#include "witness/IR/Phrase.h"
#include "witness/Support/LLVM.h"

#include <array>

namespace witness {

enum class Opcode : uint16_t {
#define OPCODE(Id, ...) Id,
#include "witness/IR/Opcodes.def"
  /// An opcode that is not in the table. Its mnemonic begins the shape.
  Unknown,
};
inline constexpr unsigned numKnownOpcodes = unsigned(Opcode::Unknown);

/// How many results an instruction has, and where their type comes from.
enum class ResultRule : uint8_t {
  None,
  Terminator, ///< None either, and the instruction ends its block.
  Any,        ///< Any number of results.
  // The rest have one result.
  One,         ///< The rule, if one is known, is that of the OpKind.
  FirstType,   ///< The first `$T`.
  LastType,    ///< The last `$T`.
  WrittenLast, ///< The last `$T`, be it after a value.
  TypeAddress, ///< The address of the first `$T`.
  SymbolType,  ///< The type after the symbol.
  Operand,     ///< The type of the first value.
  Destination, ///< The type of the second value.
  Pointee,     ///< What the first value is the address of.
  Category,    ///< The only type of the result's TypeCategory.
};

/// Opcodes of one kind do the same, as far as most passes care. Where a kind
/// works on values and on addresses, the operand's type tells which.
enum class OpKind : uint8_t {
  /// The opcode is not in the table.
  Unknown,
  /// The opcode's row says all that is known about it.
  Other,
  /// Changes nothing at run time, as `debug_value`.
  Marker,
  /// Gives its first operand, as `begin_borrow`.
  Identity,
  /// Gives its operand's bits another type.
  Convert,

  Literal,
  Metatype,
  Global,
  Builtin,
  CondFail,

  Tuple,
  Struct,
  Enum,
  TupleElement,
  Field,
  Payload,
  InjectEnum,
  SelectEnum,
  Destructure,

  AllocStack,
  DeallocStack,
  AllocBox,
  DeallocBox,
  ProjectBox,
  AllocRef,
  Load,
  Store,
  CopyAddr,
  DestroyAddr,
  RetainAddr,
  BeginAccess,
  /// Ends an access or a borrow.
  EndScope,
  Copy,
  Retain,
  Release,

  FunctionRef,
  Method,
  ThinToThick,
  Apply,
  BeginApply,
  EndApply,
  PartialApply,

  WitnessFunction,
  /// Makes a `@differentiable` function.
  Bundle,
  /// Takes its original, its JVP or its VJP.
  Unbundle,
  LinearBundle,

  Branch,
  CondBranch,
  SwitchEnum,
  SwitchValue,
  TryApply,
  OtherBranch,
  Yield,
  Return,
  Throw,
  Unwind,
  Unreachable,
};

/// The most that an instruction may do besides giving its results.
enum class Effects : uint8_t {
  None,
  Reads,
  Traps,
  /// Anything: it may write, allocate, count references or call.
  Writes,
};

/// What an instruction does with its operands in ownership SSA, and who owns
/// its results. Unless a rule says otherwise, operands are only used, and
/// results have no ownership.
enum class OwnershipRule : uint8_t {
  Use,
  Ignore,     ///< The operands need not even be alive.
  Produce,    ///< The results are owned.
  Copy,       ///< The same, of the first operand.
  Consume,    ///< Consumes the first operand.
  ConsumeAll, ///< Consumes every operand.
  Move,       ///< Consumes the first operand, and the results are owned.
  Forward,    ///< The results take over the ownership of the first operand.
  ForwardAll, ///< The same for all operands.
  Project,    ///< The result is a part of a guaranteed first operand.
  Interior,   ///< The result is an address within the first operand.
  Borrow,     ///< The result is a scope, within the first operand's lifetime.
  EndScope,   ///< Ends the scope that the first operand is.
  Load,       ///< The result is owned, unless the load is `[trivial]`.
  Call,       ///< As the conventions of the callee, or of the function, say.
  Branch,     ///< As the arguments of the successors say.
  Alias,      ///< The result is unowned: nothing keeps it alive.
  Escape,     ///< The results' ownership is not modelled.
  Unknown,    ///< Nor is that of the operands.
};

/// Where an instruction may stand.
enum class Habitat : uint8_t {
  Any,
  Ossa,   ///< In `[ossa]` functions.
  NoOssa, ///< In the others.
  Raw,    ///< In raw SIL.
};

/// What an instruction needs of the type of an operand or of its result.
enum class TypeCategory : char {
  Any = '-',
  Address = 'a',
  /// Any type but an address, as are all that follow.
  Object = 'o',
  Trivial = 't',
  NonTrivial = 'r',
  /// One that is a single counted reference.
  Reference = 'k',
  Function = 'f',
  Metatype = 'm',
  BuiltinInteger = 'i',
  BuiltinFloat = 'd',
  Condition = 'c',
  RawPointer = 'p',
  BridgeObject = 'g',
  Box = 'b',
  Class = 'l',
  Existential = 'e',
  /// The type that an existential has when it is opened.
  Opened = 'h',
  /// A `@sil_weak`, `@sil_unowned` or `@sil_unmanaged` reference.
  Storage = 's',
  // A capital is the address of such a type.
  ExistentialAddress = 'E',
  OpenedAddress = 'H',
  StorageAddress = 'S',
};

/// A row of Opcodes.def, which describes the notations.
struct OpcodeInfo {
  bool isTerminator() const { return results == ResultRule::Terminator; }
  bool allowsResults(size_t count) const;
  TypeCategory categoryOfOperand(size_t index) const {
    return operandCategories[std::min(index, operandCategories.size() - 1)];
  }

  StringRef mnemonic, syntax, flags;
  ResultRule results;
  OpKind kind;
  Effects effects;
  OwnershipRule ownership;
  Habitat habitat;
  /// The last stands for all further operands.
  std::array<TypeCategory, 3> operandCategories;
  TypeCategory resultCategory;
  bool requiresFlag, takesSymbols;
  /// Whether the syntax ends in `...`, so that anything may follow.
  bool isOpenEnded;
  /// Whether the type after the first operand is a formal type if it is the
  /// only one, as in `init_existential_ref %0 : $Formal, $any P`.
  bool annotatesFormally;
};

namespace detail {
extern const OpcodeInfo opcodeTable[numKnownOpcodes + 1];
} // namespace detail

inline const OpcodeInfo &infoOf(Opcode opcode) {
  return detail::opcodeTable[size_t(opcode)];
}

/// Whether types without a `$` stand first, and after `to` and `for`.
bool takesFormalTypes(Opcode opcode);

/// Whether an instruction may be written in this shape.
bool matchesSyntax(Opcode opcode, StringRef shapeText);

/// What is wrong with the flags in a shape, to follow the mnemonic in a
/// message. Empty if nothing is.
std::string findFlagFault(Opcode opcode, StringRef shapeText,
                          bool allowsUnknown);

/// An unknown instruction's shape starts with its mnemonic. These two take that
/// off and put it back.
std::pair<StringRef, StringRef> splitMnemonic(StringRef shapeText);
std::string joinMnemonic(StringRef mnemonic, StringRef shapeText);

/// The mnemonic that `misspelled` most likely stands for, or an empty string.
StringRef suggestMnemonic(StringRef misspelled);

} // namespace witness

#endif // WITNESS_IR_OPCODE_H
