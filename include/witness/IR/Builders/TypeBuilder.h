// Makes types, signatures and configurations that are sure to print and
// re-read.

#ifndef WITNESS_IR_BUILDERS_TYPEBUILDER_H
#define WITNESS_IR_BUILDERS_TYPEBUILDER_H

#include "absl/status/status.h"
#include "witness/IR/Context.h"
#include "witness/IR/Witness.h"
#include "llvm/ADT/Twine.h"

namespace witness {

/// How a function value is represented.
enum class Representation : uint8_t {
  Thin,    ///< `@convention(thin)`: a plain function.
  Method,  ///< `@convention(method)`: the last parameter is `self`.
  C,       ///< `@convention(c)`
  Closure, ///< `@callee_guaranteed`
};

/// Parameters and results carry their conventions: see TypeBuilder::modified.
struct FunctionTypeSpec {
  ArrayRef<TypeId> parameters;
  ArrayRef<TypeId> results;
  Representation representation = Representation::Thin;
  TypeId signature;
  /// For `@substituted pattern (...) -> ... for <substitutions>`.
  TypeId pattern;
  ArrayRef<TypeId> substitutions;
};

/// Misuse gives an id that names nothing, which other calls accept and pass on.
/// So calls nest freely, and the first error waits in `takeStatus`.
class TypeBuilder {
public:
  explicit TypeBuilder(Context &context) : context(context) {}

  /// `Float`, `Array<Float>`, or a protocol.
  TypeId named(StringRef name, ArrayRef<TypeId> arguments = {});
  /// `base.name`: a nested or an associated type.
  TypeId member(TypeId base, StringRef name, ArrayRef<TypeId> arguments = {});
  /// `Builtin.name`, such as `FPIEEE32` or `Int1`.
  TypeId builtin(StringRef name);
  /// A tuple of one element is that element. Labels may be empty or left out.
  TypeId tuple(ArrayRef<TypeId> elements, ArrayRef<StringRef> labels = {});
  TypeId address(TypeId pointee);
  /// `@thin instance.Type`, or `@thick`.
  TypeId metatype(TypeId instance, bool isThick = false);
  /// A convention such as Modifier::InGuaranteed, or any other modifier that
  /// takes no arguments. Modifier::Differentiable is the reverse kind.
  TypeId modified(Modifier modifier, TypeId type);
  TypeId function(const FunctionTypeSpec &spec);
  TypeId function(ArrayRef<TypeId> parameters, ArrayRef<TypeId> results,
                  Representation representation = Representation::Thin) {
    return function({parameters, results, representation, {}, {}, {}});
  }

  /// `τ_depth_index`: generic parameters go by position.
  TypeId parameter(uint32_t depth, uint32_t index);
  /// The requirements `subject : protocol` and `left == right`.
  TypeId conformance(TypeId subject, TypeId protocol);
  TypeId sameType(TypeId left, TypeId right);
  /// Generic arguments, for Operand::substitutions.
  TypeId list(ArrayRef<TypeId> types);
  /// Takes the number of parameters at each depth.
  TypeId signature(ArrayRef<uint32_t> parameterCounts,
                   ArrayRef<TypeId> requirements = {});

  /// Indices count SIL parameters and results. They may come in any order.
  Configuration
  configuration(ArrayRef<uint32_t> parameters, ArrayRef<uint32_t> results,
                TypeId signature = {},
                DifferentiabilityKind kind = DifferentiabilityKind::Reverse);

  bool hasFailed() const { return !error.ok(); }
  /// Returns the first error since the last call, and forgets it.
  absl::Status takeStatus() { return std::exchange(error, absl::OkStatus()); }

  // These say whether an argument is fit for use, and record an error if not.
  bool checkType(TypeId type) {
    return checkNode(type, TypeKind::Named, TypeKind::InlineArray, "a type");
  }
  bool checkTypes(ArrayRef<TypeId> types) {
    return llvm::all_of(types, [&](TypeId type) { return checkType(type); });
  }
  /// Having no signature is fine.
  bool checkSignature(TypeId signature);
  bool checkConfiguration(const Configuration &configuration);
  bool checkIdentifier(StringRef name);
  bool checkSymbol(StringRef name);

  Context &context;

protected:
  friend class Cloner;
  friend class FunctionBuilder;

  /// Records an error, unless one is waiting. Returns false.
  bool fail(const llvm::Twine &message,
            absl::StatusCode code = absl::StatusCode::kInvalidArgument);
  bool checkDerivativeKind(DerivativeKind kind);
  bool checkNode(TypeId type, TypeKind first, TypeKind last, StringRef wanted);
  /// As checkTypes, and none may be an address.
  bool checkObjects(ArrayRef<TypeId> types);
  bool checkRequirements(ArrayRef<TypeId> requirements);
  bool checkKeyword(StringRef word);
  bool checkTypeName(StringRef name);
  /// A List of the first `count` generic parameters at a depth.
  TypeId parameterList(uint32_t depth, uint32_t count);
  TypeId withinLimits(TypeId type);

private:
  absl::Status error;
};

} // namespace witness

#endif // WITNESS_IR_BUILDERS_TYPEBUILDER_H
