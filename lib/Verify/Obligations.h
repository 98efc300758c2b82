// What must hold along each path through a body: which values must be ended,
// what each use needs to be alive, and which memory is followed.

#ifndef WITNESS_LIB_VERIFY_OBLIGATIONS_H
#define WITNESS_LIB_VERIFY_OBLIGATIONS_H

#include "MemoryCells.h"
#include "Unchecked.h"

namespace witness {

/// Something about a value that is true on some parts of a path.
struct Fact {
  enum class Kind : uint8_t {
    /// An owned value is not consumed yet, or a scope is not ended.
    Alive,
    /// A stack allocation is not freed.
    Allocated,
    /// A cell holds a value. The index is that of the cell, not of a value.
    Initialized,
  };
  static constexpr unsigned numKinds = 3;

  Fact() = default;
  Fact(ValueId value, Kind kind)
      : index(value.index * numKinds + unsigned(kind)) {}
  static Fact ofCell(uint32_t cell) {
    return {ValueId(cell), Kind::Initialized};
  }
  friend bool operator==(Fact, Fact) = default;

  ValueId value() const { return ValueId(index / numKinds); }
  Kind kind() const { return Kind(index % numKinds); }

  uint32_t index;
};

/// Why a value must be ended.
enum class Scope : uint8_t { None, Owned, Borrow, Access, Coroutine };

/// Whether a function type has an attribute such as `@yield_many`.
bool hasAttribute(const Context &context, TypeId function, Modifier attribute);
/// Whether a result of the op is the token of a `begin_apply`.
bool isToken(const Op &op, ValueId result);

/// The body must verify apart from its lifetimes.
class Obligations {
public:
  struct OfValue {
    /// The value that a use ends: the argument behind `borrowed`, or else this
    /// one.
    ValueId ended;
    uint32_t firstNeed = 0;
    uint8_t numNeeds = 0;
    Scope scope = Scope::None;
    bool isOnStack = false;
    /// Whether it has a use whose meaning is not known, and which may end it.
    bool mayEndUnseen = false;
  };

  /// An op at which lifetimes are not followed in full.
  struct Gap {
    const Op *op;
    Unchecked::Cause cause;
  };

  void compute(TypeRules &rules, const TypedBody &body);
  const OfValue &operator[](ValueId value) const { return values[value.index]; }
  /// The facts that a use needs, the innermost scope first.
  ArrayRef<Fact> needsOf(ValueId value) const {
    return ArrayRef(needs).slice((*this)[value].firstNeed,
                                 (*this)[value].numNeeds);
  }
  /// Whether the fact must be false by the time that the function is left.
  bool mustEnd(Fact fact) const {
    return fact.kind() == Fact::Kind::Alive
               ? !(*this)[fact.value()].mayEndUnseen
               : fact.kind() == Fact::Kind::Allocated;
  }

  std::vector<Gap> gaps;
  MemoryCells cells;

private:
  void addArgument(ValueId argument);
  void addResult(const Op &op, ValueId result);
  Scope scopeOf(const Op &op, ValueId result) const;
  void setScope(ValueId value, Scope scope);
  bool isOnStack(const Op &op, ValueId result) const;
  // These return false if a need is dropped.
  bool addNeed(ValueId value, Fact fact);
  bool inheritNeeds(ValueId value, ValueId from);
  void inheritNeeds(ValueId value, const Op &op, ArrayRef<OpOperand> parts);
  void track(ValueId root, bool isLent = false);

  TypeRules *rules = nullptr;
  const TypedBody *body = nullptr;
  std::vector<OfValue> values;
  /// Those of each value lie in a row.
  std::vector<Fact> needs;
};

} // namespace witness

#endif // WITNESS_LIB_VERIFY_OBLIGATIONS_H
