// A body with its meaning: what each instruction does, the type, ownership and
// uses of each value, and its control flow.

#ifndef WITNESS_IR_TYPED_TYPEDBODY_H
#define WITNESS_IR_TYPED_TYPEDBODY_H

#include "witness/IR/Typed/Loops.h"
#include "witness/IR/Typed/TypeRules.h"

namespace witness {

class TypedModule;

/// Outside of `[ossa]` functions, every value has None.
enum class Ownership : uint8_t {
  /// It needs no destroying: it is trivial, an address, or a case like `nil`.
  None,
  Owned,
  Guaranteed,
  Unowned,
  /// The text does not say whether its type is trivial, or how it was made.
  Unknown,
};

/// What an instruction does to the lifetime of an operand.
enum class UseKind : uint8_t {
  /// The value must be alive.
  Use,
  /// The same, and it must not be an owned one.
  Project,
  Consume,
  /// Ends a borrow, an access or a coroutine.
  EndScope,
  /// The value need not be alive.
  Ignore,
  Unknown,
};

/// An operand of an op. Types are canonical in the function's scope. They are
/// none, or have `some` parts, where the modules do not decide them.
struct OpOperand {
  operator ValueId() const { return value; }

  /// None for `undef`.
  ValueId value;
  /// The type that is written with it, or else that of the value.
  TypeId type;
  UseKind use = UseKind::Use;
};

/// A `case #Enum.name` of a switch or a select. The nth goes with the nth
/// successor, or with the nth operand after the subject. A default comes last.
struct Case {
  NameId path;
  /// In the enum's declaration, or Op::unresolved.
  uint32_t index;
};

struct Op {
  static constexpr uint32_t unresolved = UINT32_MAX;

  Opcode opcode() const { return source->opcode; }
  const OpcodeInfo &info() const { return infoOf(opcode()); }
  bool is(OpKind other) const { return kind == other; }
  template <typename... Others>
  bool has(Flag flag, Others... others) const {
    return flags.has(flag, others...);
  }
  /// Gives `undef` of no type past the last.
  OpOperand operand(size_t n) const {
    return n < operands.size() ? operands[n] : OpOperand();
  }
  size_t numResults() const { return source->numResults; }
  /// None past the last. A result that is not named has no id either.
  ValueId result(unsigned n = 0) const {
    return n < numResults() ? source->result(n) : ValueId();
  }
  /// Those of the opcode, refined by the builtin and by the operands' uses.
  Effects effects() const;
  /// Whether it is needed only for the uses of its results.
  bool isRemovableIfUnused() const;

  const Instruction *source;
  ArrayRef<OpOperand> operands;
  Flags flags;
  /// What the op has resolved, by its kind. Each is null if it is not known.
  union {
    /// Struct, Enum, Field, Payload, InjectEnum, SelectEnum, SwitchEnum, and
    /// Destructure of a struct.
    const Aggregate *aggregate = nullptr;
    /// Apply, BeginApply, TryApply and PartialApply.
    const Call *call;
    const BuiltinSignature *builtin;
  };
  /// That of the first result, even if it is not named.
  TypeId type;
  /// Of a field, a case or an element; of the first of `cases`; or the id of a
  /// FunctionRef's function or a WitnessFunction's witness.
  uint32_t index = unresolved;
  BlockId block;
  OpKind kind;
};

struct Use {
  const Op *op;
  uint32_t operand;
};

/// A call of a function that is known by name.
struct DirectCall {
  FunctionId callee;
  StringRef name;
  /// As CallTypes::arguments.
  ArrayRef<OpOperand> arguments;
};

/// What makes one instance of a body. Its types are canonical and concrete.
struct Substitution {
  /// For the function's generic parameters.
  SmallVector<TypeId, 2> arguments;
  /// For `@opened` types, by their identifiers. One without an identifier is
  /// for all but those that come after it.
  SmallVector<std::pair<NameId, TypeId>, 0> opened;
  /// Gives the body's own spelling of a type that of the whole program.
  std::function<TypeId(TypeId)> rename;
};

/// TypedModule::decode fills one in. It is valid for as long as that module
/// lives, and it may be filled in again, which reuses its memory. Every query
/// takes constant time, once the analysis behind it has run.
///
/// Any body can be decoded. Only in one that verifies do the parts agree.
class TypedBody {
public:
  TypedBody() = default;
  TypedBody(TypedBody &&) = default;
  TypedBody &operator=(TypedBody &&) = default;

  /// Shares in the ownership of the module that decodes it.
  explicit TypedBody(std::shared_ptr<const TypedModule> module)
      : keptModule(std::move(module)) {}

  /// Whether it has been filled in, with the names and types of this context.
  bool isDecodedIn(const Context &other) const { return context == &other; }
  /// The function or the global.
  const Symbol &symbol() const { return owner; }
  /// It has no blocks if the symbol is only declared.
  const Body &body() const { return *record; }
  bool hasOwnership() const { return isOssa; }
  /// The function's own type, seen from inside. Null for a global.
  const Call *signature() const { return own ? &*own : nullptr; }
  GenericEnvironment &environment() const { return *generics; }

  /// In layout order, as are the blocks' ids.
  ArrayRef<Op> ops() const { return allOps; }
  ArrayRef<Op> opsOf(BlockId block) const {
    return ops().slice((*this)[block].firstInstruction,
                       (*this)[block].numInstructions);
  }
  bool contains(const Op &op) const {
    return !std::less()(&op, ops().begin()) && std::less()(&op, ops().end());
  }
  /// Its position in `ops`, for tables with an entry for each.
  uint32_t indexOf(const Op &op) const { return &op - allOps.data(); }
  size_t numValues() const { return values.size(); }
  /// None past the last. The function's own are those of the entry block.
  ValueId argument(uint32_t n, BlockId block = BlockId(0)) const {
    return block.index < numBlocks() && n < (*this)[block].numArguments
               ? (*this)[block].argument(n)
               : ValueId();
  }
  size_t numBlocks() const { return body().blocks.size(); }
  const Block &operator[](BlockId block) const {
    return body().blocks[block.index];
  }
  /// Whether any op is of one of these kinds.
  template <typename... Kinds>
  bool hasAny(Kinds... kinds) const {
    return kindsPresent & (maskOf(kinds) | ...);
  }

  Location locationOf(const Op &op) const {
    return body().locationOf(*op.source);
  }
  /// Also of an opcode that is not in the table.
  StringRef mnemonicOf(const Op &op) const;
  /// The operands as they are written: symbols, strings, numbers and types.
  PhraseView phraseOf(const Op &op) const {
    return context->view(body(), *op.source);
  }
  /// A type that is written in the body, in the form that the others have.
  TypeId resolve(TypeId written) const;
  /// Empty unless it is a SwitchEnum or a SelectEnum.
  ArrayRef<Case> casesOf(const Op &op) const;
  /// The operands that an edge of a `br` or a `cond_br` passes.
  ArrayRef<OpOperand> argumentsOf(const Edge &edge) const {
    return opsOf(edge.from).back().operands.slice(edge.firstArgument,
                                                  edge.numArguments);
  }
  /// Sees through borrows, copies and conversions of the callee.
  std::optional<DirectCall> matchCall(const Op &op) const;

  // An id that names no value is taken for `undef`.
  TypeId typeOf(ValueId value) const { return lookUp(value).type; }
  Ownership ownershipOf(ValueId value) const { return lookUp(value).ownership; }
  /// Null for a block's argument, and for `undef`.
  const Op *definitionOf(ValueId value) const {
    return lookUp(value).definition;
  }
  BlockId blockOf(ValueId value) const { return lookUp(value).block; }
  /// Whether a guaranteed block argument continues a borrow scope.
  bool isReborrow(ValueId value) const { return lookUp(value).isReborrow; }
  /// In layout order.
  ArrayRef<Use> uses(ValueId value) const;

  const Cfg &cfg() const { return graph; }
  const Dominators &dominators() const { return tree; }
  const Loops &loops() const;

private:
  friend class BodyDecoder;
  friend class OwnershipDecoder;

  struct ValueInfo {
    const Op *definition;
    TypeId type;
    BlockId block;
    Ownership ownership;
    bool isReborrow;
  };

  const ValueInfo &lookUp(ValueId value) const {
    static constexpr ValueInfo undefined{};
    return value.index < values.size() ? values[value.index] : undefined;
  }
  static constexpr uint64_t maskOf(OpKind kind) {
    static_assert(unsigned(OpKind::Unreachable) < 64);
    return uint64_t(1) << unsigned(kind);
  }
  TypeId obscureParameters(TypeId type) const;
  TypeId closeOpened(TypeId type) const;

  std::shared_ptr<const TypedModule> keptModule;
  Context *context = nullptr;
  TypeRules *rules = nullptr;
  Symbol owner;
  static constexpr Body noBlocks{};
  const Body *record = &noBlocks;
  /// The signature that names the generic parameters, if any has a name.
  TypeId scope;
  /// Null unless this is an instance.
  const Substitution *substitution = nullptr;
  const Signature *substituted = nullptr;
  /// Whether two types print alike in the body, one of them a parameter.
  bool hasShadowing = false;
  bool isOssa = false;
  GenericEnvironment *generics = nullptr;
  std::optional<Call> own;
  uint64_t kindsPresent = 0;

  std::vector<Op> allOps;
  std::vector<OpOperand> operands;
  /// Each op's come after one without a path, whose index is their number.
  std::vector<Case> cases;
  std::vector<ValueInfo> values;
  Cfg graph;
  Dominators tree;

  // Computed when they are first asked for.
  mutable bool hasUses = false, hasLoops = false;
  mutable std::vector<uint32_t> firstUse;
  mutable std::vector<Use> allUses;
  mutable Loops loopForest;
};

} // namespace witness

#endif // WITNESS_IR_TYPED_TYPEDBODY_H
