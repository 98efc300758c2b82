// What the checks of witnesses and of bodies share.

#ifndef WITNESS_LIB_VERIFY_MODULECHECKS_H
#define WITNESS_LIB_VERIFY_MODULECHECKS_H

#include "DerivativeCheck.h"
#include "Unchecked.h"
#include "witness/IR/Typed/TypedModule.h"
#include "witness/Verify/Verifier.h"

namespace witness {

class ModuleChecks {
public:
  /// `context` is the module's, or an extension of it.
  ModuleChecks(const Module &module, Context &context, Diagnostics &diagnostics,
               const VerifyOptions &options, const Reading &reading);

  /// Says which item is being checked, for locations that show no text, and the
  /// type whose signature names the generic parameters in messages.
  void enter(StringRef kind, NameId name, TypeId type) {
    current = {kind, name};
    currentType = type;
  }

  template <typename... Arguments>
  [[gnu::cold, gnu::noinline]] Diagnostic &
  report(Diag kind, Location location, const Arguments &...arguments) {
    Diagnostic &diagnostic = diagnostics.report(kind, location, arguments...);
    if (current.first == "function" && current.second)
      diagnostic.function = context[current.second];
    if (!module.context.sources.hasText(location) && current.second)
      diagnostic.note({}, "in {0} '@{1}'", current.first,
                      context[current.second]);
    return diagnostic;
  }
  /// Points at a second place, if there is text to show.
  void noteAt(Diagnostic &diagnostic, Location location,
              const char *message) const;
  std::string spell(TypeId type) const;
  /// The same for a canonical type, with the current item's parameter names.
  std::string spellInScope(TypeId type) const;

  /// Checks `@name : $type` against the declaration. Either type is as written,
  /// and `type` may be missing.
  bool checkFunctionRef(const FunctionRef &reference,
                        bool mayBeUndeclared = false);
  bool checkGlobalRef(const FunctionRef &reference, bool isAddress);

  /// Reports an index list that is empty or out of range.
  bool checkIndices(const FunctionType &original,
                    const Configuration &configuration, Location location);

  /// Reports what is selected but has no tangent. If another file may give it
  /// one, that tangent is unknown instead.
  bool checkDifferentiable(Derivation &derivation, Location location);

  void checkDerivative(DerivativeCheck &check, const Derivation &derivation,
                       DerivativeKind kind, TypeId actual, Location location);

  /// Notes that the text does not decide something, because of `doubt`.
  void leaveUnchecked(Location location, TypeId doubt);
  /// The same for a key whose signature is too long to minimize.
  void leaveKeyUnchecked(Unchecked::Subject subject, Location location,
                         NameId original);

  const Module &module;
  Context &context;
  Diagnostics &diagnostics;
  const VerifyOptions &options;
  TypedModule typed;
  TangentSpaces &types;
  Unchecked unchecked;
  /// Whether some error is that of a 32-bit integer for a 64-bit one, or the
  /// other way round.
  bool mixesWordWidths = false;

private:
  bool checkReference(const FunctionRef &reference, const Symbol *declaration,
                      StringRef kind, TypeId written);
  bool mayConformElsewhere(TypeId type);

  std::pair<StringRef, NameId> current;
  TypeId currentType;
};

void checkWitness(ModuleChecks &checks, const Witness &witness);

} // namespace witness

#endif // WITNESS_LIB_VERIFY_MODULECHECKS_H
