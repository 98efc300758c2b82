// How SIL types are held in registers and in memory.
//
// A value is a flat list of scalars and pointers, its leaves. So building and
// taking apart aggregates costs no code, and any C compiler can make the calls.

#ifndef WITNESS_LIB_LOWER_NATIVETYPES_H
#define WITNESS_LIB_LOWER_NATIVETYPES_H

#include "absl/container/node_hash_map.h"
#include "witness/Eval/Scalar.h"
#include "witness/IR/FunctionType.h"
#include "witness/IR/Typed/TypeRules.h"

#include <deque>
#include <map>

namespace witness::lower {

/// Such as `i64` or `float`.
std::string llvmTypeOf(ScalarType type);

/// Lowered code holds no longer `Builtin.IntLiteral` than this.
inline constexpr ScalarType literalType = ScalarType::integer(64);

/// How C widens an integer that is narrower than `int` when it passes one.
enum class Extension : uint8_t { None, Sign, Zero };

struct Leaf {
  std::string llvmType;
  /// Also its alignment.
  uint32_t size;
  /// Whether it is null or a reference to one of the runtime's objects.
  bool isCounted = false;
  Extension extension = Extension::None;
  uint32_t offset = 0;
};

struct NativeType {
  enum class Kind : uint8_t {
    Scalar,
    /// A raw pointer, an object or a thin function.
    Pointer,
    Address,
    Box,
    Metatype,
    /// A function and its context.
    Closure,
    /// A struct, a tuple, or an original with its JVP and VJP.
    Aggregate,
    /// A tag, and then leaves that the cases share.
    Enum,
  };

  struct Member {
    const NativeType *type;
    /// Where the member's leaves are among those of the whole.
    SmallVector<uint32_t, 2> leaves;
    /// A case has none.
    uint32_t offset = 0;
  };

  bool needsDestroying() const {
    return llvm::any_of(leaves, std::mem_fn(&Leaf::isCounted));
  }
  bool hasSameLeaves(const NativeType &other) const;

  Kind kind = Kind::Aggregate;
  std::vector<Leaf> leaves;
  std::vector<Member> members;
  uint32_t size = 0, alignment = 1;
  /// What an address or a box holds.
  const NativeType *pointee = nullptr;
  /// What a metatype stands for.
  TypeId instance;
};

/// What a call passes: a pointer to the result if it is indirect, the leaves of
/// the arguments, and a closure's context.
struct NativeSignature {
  bool hasIndirectResult() const { return result->leaves.size() > 1; }

  /// The addresses of `@out` results come first.
  SmallVector<const NativeType *, 4> arguments;
  const NativeType *result;
  /// How the last arguments are passed.
  ArrayRef<Passed> parameters;
  bool hasContext = false, consumesContext = false;
};

/// Makes each type once. An error says why a type cannot be lowered.
class NativeTypes {
public:
  using Result = absl::StatusOr<const NativeType *>;

  explicit NativeTypes(TypeRules &rules);

  /// Takes SIL types and the formal types of members alike.
  Result lower(TypeId type);
  absl::StatusOr<NativeSignature> signatureOf(TypeId functionType);

  /// A builtin integer has no sign, and is passed as a signed one.
  const NativeType *scalar(ScalarType type, bool isUnsigned = false);
  const NativeType *address(const NativeType *pointee);
  Result tuple(ArrayRef<const NativeType *> elements);

  const NativeType *empty, *pointer, *object, *closure;
  /// A `@noescape` closure, which does not own its context.
  const NativeType *borrowedClosure;

private:
  const NativeType *keep(NativeType type);
  absl::Status refuse(TypeId type, StringRef reason) const;
  Result compute(TypeId type);
  Result lowerFunction(const FunctionType &function);
  Result lowerNominal(TypeId type);
  Result layOut(NativeType::Kind kind, std::vector<NativeType::Member> members);

  Context &context;
  TypeRules &rules;
  std::deque<NativeType> all;
  absl::node_hash_map<TypeId, Result> lowered;
  std::map<std::tuple<bool, uint8_t, Extension>, const NativeType *> scalars;
  absl::flat_hash_map<const NativeType *, const NativeType *> addresses;
  absl::node_hash_map<std::vector<const NativeType *>, Result> tuples;
  uint32_t depth = 0;
};

} // namespace witness::lower

#endif // WITNESS_LIB_LOWER_NATIVETYPES_H
