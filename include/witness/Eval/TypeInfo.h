// What the interpreter knows of a type that has no generic parameters.

#ifndef WITNESS_EVAL_TYPEINFO_H
#define WITNESS_EVAL_TYPEINFO_H

#include "witness/Eval/Scalar.h"

namespace witness {

enum class TypeClass : uint8_t {
  Unknown,
  Real,
  Integer,
  Bool,
  // These have members.
  Tuple,
  Struct,
  Class,
  Enum,
  Optional,    ///< Also an optional's tangent.
  Range,       ///< Its members are the bounds.
  ClosedRange, ///< Likewise.
  // These have an element.
  Array, ///< Also a slice, which starts at 0.
  ArrayTangent,
  Vector,     ///< A SIMD vector or an inline array.
  Dictionary, ///< Its keys are scalars, or enums without payloads.
  // The rest.
  String,
  Metatype, ///< Its element is the instance type.
  Function,
};

struct TypeInfo;

/// A stored property, a tuple's element, or a case with its payload.
struct MemberInfo {
  StringRef name;
  const TypeInfo *type = nullptr;
  bool isNoDerivative = false;
  bool isBoxed = false;
};

/// How a function takes and gives values.
struct Convention {
  struct Entry {
    const TypeInfo *type = nullptr;
    bool isIndirect = false;
    bool isInout = false;
    bool isNoDerivative = false;
  };

  /// The formal results and then the inout parameters, which is how a witness
  /// counts results.
  SmallVector<const TypeInfo *, 4> semanticResults() const;

  SmallVector<Entry, 4> parameters, results;
  bool isCoroutine = false, isDifferentiable = false;
};

struct TypeInfo {
  bool is(TypeClass other) const { return kind == other; }
  bool isNumber() const { return isIn(TypeClass::Real, TypeClass::Integer); }
  bool isScalar() const { return isIn(TypeClass::Real, TypeClass::Bool); }
  bool isEnum() const { return isIn(TypeClass::Enum, TypeClass::Optional); }
  bool isArray() const {
    return isIn(TypeClass::Array, TypeClass::ArrayTangent);
  }
  bool isRange() const {
    return isIn(TypeClass::Range, TypeClass::ClosedRange);
  }
  /// Whether a value is one of each member.
  bool isRecord() const {
    return isIn(TypeClass::Tuple, TypeClass::Class) || isRange();
  }
  /// Whether a value is a row of elements.
  bool isList() const { return isIn(TypeClass::Array, TypeClass::Dictionary); }
  bool isIn(TypeClass first, TypeClass last) const {
    return kind >= first && kind <= last;
  }

  TypeClass kind = TypeClass::Unknown;
  /// Canonical.
  TypeId type;
  ScalarType scalar;
  bool isSigned = true;
  /// A vector's number of elements.
  uint32_t lanes = 0;
  /// A class's start with those of its superclass.
  SmallVector<MemberInfo, 2> members;
  /// Also of a range, and what an optional wraps.
  const TypeInfo *element = nullptr;
  /// A dictionary's, whose elements are its values.
  const TypeInfo *key = nullptr;
  /// A function's.
  Convention convention;
};

} // namespace witness

#endif // WITNESS_EVAL_TYPEINFO_H
