// Calls the C functions that Swift sources import, through wrappers that the
// toolchain's clang builds.

#ifndef WITNESS_TOOLCHAIN_CFUNCTIONS_H
#define WITNESS_TOOLCHAIN_CFUNCTIONS_H

#include "witness/Toolchain/Toolchain.h"

#include <chrono>
#include <cstring>
#include <vector>

namespace witness {

enum class CType : uint8_t {
  Void,
  Bool,
  Int8,
  UInt8,
  Int16,
  UInt16,
  Int32,
  UInt32,
  Int64,
  UInt64,
  Float16,
  Float,
  Double,
  LongDouble,
};

struct CParameter {
  CType type;
  /// A pointer to one such scalar, which the function may read and write.
  bool isPointer = false;
};

struct CDeclaration {
  /// The name in C: a SIL function's `asmname`, or else its symbol.
  std::string name;
  CType result = CType::Void;
  SmallVector<CParameter, 4> parameters;
  /// The Swift module whose SIL declares it, since two may import different
  /// `static` functions of one name. If it is empty or not one of the sources,
  /// what all modules import is searched.
  std::string swiftModule;
};

/// A scalar's bytes as C has them, followed by zeros. A `_Float16` goes in and
/// out as the `uint16_t` of its bits.
struct alignas(16) CValue {
  template <typename T>
  static CValue of(T scalar) {
    static_assert(sizeof(T) <= sizeof(bytes));
    CValue value;
    std::memcpy(value.bytes, &scalar, sizeof(T));
    return value;
  }
  template <typename T>
  T as() const {
    T scalar;
    std::memcpy(&scalar, bytes, sizeof(T));
    return scalar;
  }

  unsigned char bytes[16] = {};
};

/// Where C functions are declared and defined, apart from the C library.
struct CSources {
  /// What one Swift module sees.
  struct Scope {
    std::string swiftModule;
    /// What relative paths start from.
    std::string folder;
    /// Header paths, module maps, macros and a bridging header, for clang.
    std::vector<std::string> flags;
    /// All that it imports. Those that are not clang modules are passed over.
    std::vector<std::string> imports;
  };
  /// A file of a C target.
  struct File {
    std::string path, folder;
    std::vector<std::string> flags;
  };

  /// Adds what this lacks.
  void merge(CSources other);

  std::vector<Scope> scopes;
  std::vector<File> files;
  /// Such as `-L` and `-l`.
  std::vector<std::string> linkerFlags;
};

/// A function that is ready to be called. It lives as long as its CFunctions.
struct CFunction;

/// Whether it provably only computes. Such a call takes nanoseconds, and any
/// other takes microseconds.
bool runsInProcess(const CFunction &function);

/// Builds the wrappers, or takes them from the cache. Thread-safe.
class CFunctions {
public:
  /// Does no work yet. The toolchain must outlive this.
  CFunctions(Toolchain &toolchain, CSources sources);
  ~CFunctions();

  /// Builds together those that are new. One that cannot be built does not
  /// affect the others; `find` says what was wrong with it.
  void prepare(ArrayRef<CDeclaration> declarations);

  /// Prepares the function by itself if need be. Keep the result: this takes a
  /// lock. The message of a failure names the function.
  absl::StatusOr<const CFunction *> find(const CDeclaration &declaration);

private:
  class State;
  std::unique_ptr<State> state;
};

/// Makes the calls of one thread. A function that provably only computes runs
/// in this process. All others run in a child process, which is started at the
/// first need, has C globals of its own, and whose output is dropped.
class CCaller {
public:
  /// A call that takes longer than `timeLimit` counts as hanging.
  explicit CCaller(
      std::chrono::milliseconds timeLimit = std::chrono::seconds(2));
  ~CCaller();

  /// `arguments` has a value for each parameter. For a pointer it is the
  /// pointee, and is updated. If the function crashes, exits or hangs, the
  /// status is Aborted and says so, and the next call starts as after `reset`.
  /// It is NotFound if nothing defines the function.
  absl::StatusOr<CValue> call(const CFunction &function,
                              llvm::MutableArrayRef<CValue> arguments);

  /// Gives all C globals their initial values again. Call it between jobs whose
  /// results must not depend on which thread ran what before. It costs nothing
  /// unless the child process was used since the last time.
  void reset();

private:
  class Child;
  std::chrono::milliseconds timeLimit;
  std::unique_ptr<Child> child;
};

} // namespace witness

#endif // WITNESS_TOOLCHAIN_CFUNCTIONS_H
