// Generates the derivatives that witnesses lack. docs/differentiate.md says
// what it covers.

#ifndef WITNESS_DIFFERENTIATE_DIFFERENTIATE_H
#define WITNESS_DIFFERENTIATE_DIFFERENTIATE_H

#include "witness/IR/Module.h"
#include "witness/Support/Diagnostics.h"

namespace witness {

class Toolchain;

/// A function that is to get a witness, unless it has one, and both
/// derivatives.
struct DerivativeRequest {
  NameId function;
  /// The indices of SIL parameters. Without any, all that are differentiable.
  SmallVector<uint32_t, 2> parameters;
};

struct DifferentiateOptions {
  /// Without any, every witness of the module gets what it lacks.
  ArrayRef<DerivativeRequest> requests;
  /// The modules that this one uses, with their bodies and witnesses.
  ArrayRef<const Module *> imports;
  /// Supplies the standard library. Without one, the prelude does.
  Toolchain *toolchain = nullptr;
  /// Also replaces the derivatives that a compiler has made.
  bool replaces = false;
  /// Makes it an error, and no warning, if a witness cannot be done.
  bool isStrict = false;
  /// Whether the module has just been compiled with `losslessSwiftcFlags`.
  bool hasSources = false;
};

/// They keep swiftc from inlining a function that has a registered derivative,
/// and from forwarding a value past a `@noDerivative` property.
inline constexpr StringRef losslessSwiftcFlags[] = {
    "-Xllvm", "-sil-disable-pass=mandatory-inlining", "-Xllvm",
    "-sil-disable-pass=mandatory-redundant-load-elimination"};

/// The module must verify. Gives the keys of the requests' witnesses, in order.
/// It gives nothing, and leaves the module as it was, if it reports an error.
std::optional<SmallVector<WitnessKey>>
differentiate(Module &module, Diagnostics &diagnostics,
              const DifferentiateOptions &options = {});

/// Whether someone wrote that derivative of the module's witness, so that it is
/// never replaced. One that only traps does not count.
bool hasHandWrittenDerivative(const Module &module, const Witness &witness,
                              DerivativeKind kind);

} // namespace witness

#endif // WITNESS_DIFFERENTIATE_DIFFERENTIATE_H
