// The options that say what to write of a module, and how.

#ifndef WITNESS_LIB_DRIVER_EMIT_H
#define WITNESS_LIB_DRIVER_EMIT_H

#include "Command.h"

namespace witness {

enum class Emit : uint8_t { Sil, Binary, Json, Llvm, Dot, None };

class EmitFlags {
public:
  explicit EmitFlags(Command &command);

  absl::Status checkUsage(const SessionOptions &options) const;

  bool storesAsItIs() const {
    return format == Emit::Binary && !stripsBodies && extracted.empty() &&
           !isForSwiftc;
  }

  /// Applies `--for-swiftc`, `--extract` and `--strip-bodies`. For
  /// `--emit=llvm` it also lowers the module, since that can find faults.
  void reduce(std::unique_ptr<Module> &module, Session &session, Location file);

  /// Writes any format but Dot, which is not made from a module.
  absl::Status emit(const Module &module, Session &session,
                    raw_ostream &os) const;

  OutputFlag output;
  cl::opt<Emit> format;

private:
  cl::opt<bool> stripsBodies, isForSwiftc;
  cl::list<std::string> extracted;
  absl::flat_hash_map<const Module *, std::string> lowered;
};

} // namespace witness

#endif // WITNESS_LIB_DRIVER_EMIT_H
