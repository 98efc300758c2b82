// What the C handles hold, and the conversions between C and C++.
//
// A conversion never fails: what is null, foreign or out of range becomes a
// value that the C++ API refuses, so the checks are written only there.

#ifndef WITNESS_LIB_CAPI_WRAP_H
#define WITNESS_LIB_CAPI_WRAP_H

#include "witness-c/Witness.h"
#include "witness/Witness.h"
#include "llvm/ADT/IntrusiveRefCntPtr.h"

struct WitnessStatus {
  absl::StatusCode code = absl::StatusCode::kOk;
  std::string message;
};

// Each handle holds on to the one that it was made in.

struct WitnessContext : llvm::RefCountedBase<WitnessContext> {
  witness::Context context;
  witness::TypeBuilder types{context};
};

struct WitnessModule : llvm::RefCountedBase<WitnessModule> {
  llvm::IntrusiveRefCntPtr<WitnessContext> owner;
  std::unique_ptr<witness::ModuleEditor> editor;
};

struct WitnessFunction {
  llvm::IntrusiveRefCntPtr<WitnessModule> owner;
  witness::FunctionBuilder builder;
};

struct WitnessSearchPath {
  llvm::IntrusiveRefCntPtr<WitnessContext> owner;
  /// One of these two holds the modules.
  llvm::IntrusiveRefCntPtr<WitnessModule> importer;
  std::optional<witness::ModuleSet> own;
};

namespace witness::capi {

[[gnu::cold]] void keepFirstError(WitnessStatus *status,
                                  const absl::Status &error);
/// Returns whether `result` is OK.
inline bool report(WitnessStatus *status, const absl::Status &result) {
  if (!result.ok())
    keepFirstError(status, result);
  return result.ok();
}
[[gnu::cold]] bool reportNull(WitnessStatus *status);
bool checkIndex(WitnessStatus *status, size_t index, size_t count);

/// Whether a call may go on with these pointers.
template <typename... Pointers>
bool mayRun(WitnessStatus *status, Pointers... pointers) {
  if (status && status->code != absl::StatusCode::kOk)
    return false;
  return (pointers && ...) || reportNull(status);
}

/// Runs `write` on a stream that goes to a C callback.
void writeThrough(WitnessWriter writer, void *userData,
                  function_ref<void(raw_ostream &)> write);

template <typename Enum>
Enum unwrapEnum(int32_t number) {
  return Enum(std::min<uint32_t>(number, UINT8_MAX));
}

inline StringRef unwrap(const char *text) { return text ? text : StringRef(); }
inline ValueRef unwrap(WitnessValue value) {
  return {value.function, value.index};
}
inline BlockRef unwrap(WitnessBlock block) {
  return {block.function, block.index};
}

inline TypeId unwrap(const Context &context, WitnessType type) {
  if (type.context == &context)
    return TypeId(type.id);
  return type.context ? TypeId(TypeId::none - 1) : TypeId();
}

inline Configuration unwrap(const Context &context,
                            const WitnessConfiguration &configuration) {
  const uint32_t *ids = configuration.ids;
  if (configuration.context != &context)
    return {};
  return {DifferentiabilityKind(ids[0]), IndexSubsetId(ids[1]),
          IndexSubsetId(ids[2]), TypeId(ids[3])};
}

/// A null array that should have elements gives one that is all zeros.
template <typename T>
ArrayRef<T> arrayOf(const T *elements, size_t count) {
  static constexpr T missing{};
  return elements || !count ? ArrayRef(elements, count) : ArrayRef(missing);
}

template <typename T, typename Convert>
auto convertAll(const T *elements, size_t count, Convert convert) {
  SmallVector<decltype(convert(*elements)), 8> converted;
  for (const T &element : arrayOf(elements, count))
    converted.push_back(convert(element));
  return converted;
}

inline auto unwrap(const char *const *texts, size_t count) {
  return convertAll(texts, count,
                    [](const char *text) { return unwrap(text); });
}

/// Nearly every instruction takes values, so these are not copied.
inline ArrayRef<ValueRef> unwrap(const WitnessValue *values, size_t count) {
  static_assert(sizeof(ValueRef) == sizeof(WitnessValue) &&
                offsetof(ValueRef, index) == offsetof(WitnessValue, index));
  return arrayOf(reinterpret_cast<const ValueRef *>(values), count);
}

inline auto unwrap(const Context &context, const WitnessType *types,
                   size_t count) {
  return convertAll(types, count,
                    [&](WitnessType type) { return unwrap(context, type); });
}

inline ModuleSet &unwrap(WitnessSearchPath *searchPath) {
  return searchPath->own ? *searchPath->own
                         : searchPath->importer->editor->imports;
}
inline Provider &unwrap(WitnessProvider *provider) {
  return *reinterpret_cast<Provider *>(provider);
}

inline WitnessProvider *wrap(Provider *provider) {
  return reinterpret_cast<WitnessProvider *>(provider);
}
inline WitnessString wrap(StringRef text) { return {text.data(), text.size()}; }
inline WitnessValue wrap(ValueRef value) {
  return {value.function, value.index};
}
inline WitnessBlock wrap(BlockRef block) {
  return {block.function, block.index};
}

inline WitnessString wrap(const Context &context, NameId name) {
  return wrap(name ? context[name] : "");
}

inline WitnessType wrap(const Context &context, TypeId type) {
  return type ? WitnessType{&context, type.index} : WitnessType{};
}

inline WitnessConfiguration wrap(const Context &context,
                                 const Configuration &configuration) {
  return {&context,
          {uint32_t(configuration.kind), configuration.parameters.index,
           configuration.results.index, configuration.signature.index}};
}

/// Empty and zero for what was not read from a text.
struct Position {
  WitnessString file;
  uint32_t line, column;
};
Position resolve(Context &context, Location location);

/// Gives what a TypeBuilder has made, or reports why it has not.
template <typename T>
auto wrapBuilt(TypeBuilder &builder, const T &built, WitnessStatus *status) {
  auto wrapped = wrap(builder.context, built);
  return !builder.hasFailed() || report(status, builder.takeStatus())
             ? wrapped
             : decltype(wrapped){};
}

} // namespace witness::capi

#endif // WITNESS_LIB_CAPI_WRAP_H
