// What must hold along each path through a body: which values must be ended,
// what each use needs to be alive, and what each op does to memory.

#ifndef WITNESS_LIB_VERIFY_OBLIGATIONS_H
#define WITNESS_LIB_VERIFY_OBLIGATIONS_H

#include "witness/IR/Typed/TypedBody.h"

namespace witness {

/// Something about a value that is true on some parts of a path.
struct Fact {
  enum class Kind : uint8_t {
    /// An owned value is not consumed yet, or a scope is not ended.
    Alive,
    /// A stack allocation is not freed.
    Allocated,
    /// The memory at an address holds a value.
    Initialized,
  };
  static constexpr unsigned numKinds = 3;

  Fact() = default;
  Fact(ValueId value, Kind kind)
      : index(value.index * numKinds + unsigned(kind)) {}
  friend bool operator==(Fact, Fact) = default;

  ValueId value() const { return ValueId(index / numKinds); }
  Kind kind() const { return Kind(index % numKinds); }

  uint32_t index;
};

/// Why a value must be ended.
enum class Scope : uint8_t { None, Owned, Borrow, Access, Coroutine };

/// How closely the contents of a stack slot or an indirect argument are known.
enum class Contents : uint8_t {
  /// It has a use that is not modelled, such as a projection.
  Unknown,
  /// It must be written before it is read, and need not be destroyed.
  Trivial,
  /// It is initialized and destroyed in turn.
  Managed,
};

enum class MemoryEffect : uint8_t {
  None,
  Read,
  Take,
  Initialize,
  Assign,
  Free
};

/// Nothing if it is not modelled. The operand must be an address.
std::optional<MemoryEffect> effectOn(const Op &op, size_t operand);

/// The body must verify apart from its lifetimes.
class Obligations {
public:
  struct OfValue {
    ArrayRef<Fact> needs() const {
      return ArrayRef(facts).take_front(numFacts);
    }

    /// The facts that a use needs, the innermost scope first. Those past these
    /// are needed where the inner ones end.
    std::array<Fact, 4> facts;
    /// The value that a use ends or accesses: the argument behind `borrowed`,
    /// the address behind `begin_access`, or else this one.
    ValueId reborrow, memory;
    uint8_t numFacts = 0;
    Scope scope = Scope::None;
    Contents contents = Contents::Unknown;
    bool isOnStack = false;
  };

  void compute(TypeRules &rules, const TypedBody &body);
  const OfValue &operator[](ValueId value) const { return values[value.index]; }

private:
  void addArgument(ValueId argument);
  void addResult(const Op &op, ValueId result);
  Scope scopeOf(const Op &op, ValueId result) const;
  void setScope(ValueId value, Scope scope);
  bool isOnStack(const Op &op, ValueId result) const;
  Contents contentsOf(ValueId address) const;
  bool hasOnlyWholeUses(ValueId address, unsigned depth = 0) const;
  bool hasUse(ValueId value, UseKind kind) const;
  void addNeed(ValueId value, Fact fact);
  void inheritNeeds(ValueId value, ValueId from);

  TypeRules *rules = nullptr;
  const TypedBody *body = nullptr;
  std::vector<OfValue> values;
};

} // namespace witness

#endif // WITNESS_LIB_VERIFY_OBLIGATIONS_H
