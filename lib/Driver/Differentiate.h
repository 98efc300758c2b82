// The options that select derivatives, for the commands that generate them.

#ifndef WITNESS_LIB_DRIVER_DIFFERENTIATE_H
#define WITNESS_LIB_DRIVER_DIFFERENTIATE_H

#include "Command.h"
#include "witness/Differentiate/Differentiate.h"

namespace witness {

class DifferentiateFlags {
public:
  explicit DifferentiateFlags(Command &command);

  /// Makes Swift sources compile to SIL that has lost no call. Unless
  /// `keepsSwifts`, swiftc generates no derivatives; else only if it refuses
  /// one.
  static void askForLosslessSil(SessionOptions &options, bool keepsSwifts);

  struct Result {
    /// Null if there were errors.
    std::unique_ptr<Module> module;
    /// Those of `--function`, in order.
    SmallVector<WitnessKey> keys;
    Location file;
  };
  /// It sees the module as it was read, and may add to the requests.
  using Preparation =
      function_ref<void(const Module &, SmallVectorImpl<DerivativeRequest> &)>;
  /// Reads and verifies the sole input, and differentiates it.
  absl::StatusOr<Result> run(Session &session, bool replaces,
                             Preparation prepare = nullptr) const;

  cl::list<std::string> functions, parameters;
};

} // namespace witness

#endif // WITNESS_LIB_DRIVER_DIFFERENTIATE_H
