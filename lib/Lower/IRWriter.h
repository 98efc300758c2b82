// Writes LLVM IR as text, in terms of values that are lists of leaves.

#ifndef WITNESS_LIB_LOWER_IRWRITER_H
#define WITNESS_LIB_LOWER_IRWRITER_H

#include "NativeTypes.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/Twine.h"

namespace witness::lower {

using llvm::Twine;

enum class RuntimeFunction : uint8_t {
#define RUNTIME(Id, ...) Id,
#include "witness/Runtime/Runtime.def"
};

/// An LLVM operand.
struct Word {
  static Word pointer(std::string text) { return {"ptr", std::move(text)}; }
  static Word size(uint64_t bytes) { return {"i64", std::to_string(bytes)}; }

  /// Such as `i64 %v1`.
  std::string typed() const { return type + " " + text; }

  std::string type, text;
};

/// A word for each leaf of the type.
struct NativeValue {
  /// A value whose leaves are all zero.
  static NativeValue zero(const NativeType *type);

  NativeValue member(size_t index) const;

  const NativeType *type = nullptr;
  SmallVector<Word, 1> words;
};

/// `@"name"`, whatever bytes the name has.
std::string globalName(const Twine &name);

class ModuleWriter {
public:
  /// Adds a line, unless the global of that name has one.
  void declare(StringRef name, const Twine &line);
  bool isDeclared(StringRef name) const { return declared.contains(name); }
  /// A name for something that the lowering makes up. No symbol has it.
  std::string freshName(StringRef role);
  Word string(StringRef bytes);
  /// The function that releases what is in memory of this type, or null.
  Word destroyerOf(const NativeType *type);
  /// A function that traps, whatever it is given.
  Word missingDerivative();

  size_t size() const { return globals.size() + functions.size(); }
  std::string finish() const;

private:
  friend class FunctionWriter;

  std::string globals, functions;
  llvm::StringSet<> declared;
  llvm::StringMap<Word> strings;
  absl::flat_hash_map<const NativeType *, Word> destroyers;
  uint32_t numNames = 0;
};

class FunctionWriter {
public:
  /// `linkage` is empty, or ends in a space.
  FunctionWriter(ModuleWriter &module, StringRef linkage, StringRef name,
                 const NativeSignature &signature);
  /// Adds the function to the module.
  void finish();

  void emit(const Twine &instruction);
  Word emit(StringRef type, const Twine &instruction);
  Word freshWord(StringRef type);
  NativeValue freshValue(const NativeType *type);
  std::string freshLabel();
  void startBlock(StringRef label);

  /// Declares the callee too. A `void` one gives no word worth having.
  Word callExternal(StringRef result, StringRef name, ArrayRef<Word> arguments,
                    StringRef attributes = "", StringRef resultAttributes = "");
  Word callRuntime(RuntimeFunction function, ArrayRef<Word> arguments);
  /// `callee` is a thin function or a closure.
  NativeValue call(const NativeValue &callee, const NativeSignature &signature,
                   ArrayRef<NativeValue> arguments);
  void ret(const NativeValue &result);
  void branch(const Word &condition, StringRef ifTrue, StringRef ifFalse);
  void trap(StringRef reason);
  void trapIf(const Word &condition, StringRef reason);

  Word stackSlot(const NativeType *type);
  /// An object that has room for the type, and destroys it.
  Word allocate(const NativeType *contents);
  Word contentsOf(const Word &object);
  Word offset(const Word &address, uint32_t bytes);
  NativeValue load(const NativeType *type, const Word &address);
  void store(const NativeValue &value, const Word &address);
  void retain(const NativeValue &value);
  void release(const NativeValue &value);

  ModuleWriter &module;
  SmallVector<NativeValue, 4> arguments;
  /// The last parameter, if the signature has one for it.
  const Word context = Word::pointer("%context");
  std::string currentLabel = "entry";
  /// The code so far, after the entry block's allocations.
  std::string body;

private:
  void count(RuntimeFunction function, const NativeValue &value);

  std::string header;
  uint32_t numNames = 0;
};

} // namespace witness::lower

#endif // WITNESS_LIB_LOWER_IRWRITER_H
