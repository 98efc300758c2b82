// Writes LLVM IR as text.

#ifndef WITNESS_LIB_LOWER_IRWRITER_H
#define WITNESS_LIB_LOWER_IRWRITER_H

#include "witness/Eval/Builtins.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/ADT/Twine.h"

#include <deque>

namespace witness::lower {

using llvm::Twine;

enum class RuntimeFunction : uint8_t {
#define RUNTIME(Id, ...) Id,
#include "witness/Runtime/Runtime.def"
};

struct IRType {
  enum class Kind : uint8_t { Void, Integer, Float, Pointer, Overflowing };

  static constexpr IRType integer(uint32_t bits) {
    return {Kind::Integer, bits};
  }
  static constexpr IRType of(ScalarType type, uint32_t lanes = 0) {
    return {type.isFloat ? Kind::Float : Kind::Integer, type.width, lanes};
  }

  bool is(Kind other) const { return kind == other; }
  IRType lane() const { return {kind, bits}; }
  /// Integers of that width, in as many lanes.
  IRType withBits(uint32_t width) const {
    return {Kind::Integer, width, lanes};
  }
  /// The type in memory, where a flag fills a byte.
  IRType stored() const {
    return is(Kind::Integer) ? withBits(llvm::alignTo(bits, 8)) : *this;
  }
  /// In bytes.
  uint32_t size() const { return stored().bits / 8 * std::max(lanes, 1U); }
  std::string spell() const;
  /// The suffix of an intrinsic that is overloaded on it.
  std::string overload() const;

  friend bool operator==(IRType, IRType) = default;

  /// An Overflowing integer comes with a flag.
  Kind kind = Kind::Void;
  uint32_t bits = 0;
  /// 0 unless it is a vector.
  uint32_t lanes = 0;
};

inline constexpr IRType voidType, flagType = IRType::integer(1),
                                  sizeType = IRType::integer(64),
                                  pointerType{IRType::Kind::Pointer, 64};

/// An LLVM operand.
struct Word {
  static Word pointer(std::string text) {
    return {pointerType, std::move(text)};
  }
  static Word size(int64_t value) { return integer(sizeType, value); }
  /// These two put it in every lane.
  static Word integer(IRType type, int64_t value);
  static Word number(IRType type, Scalar value);
  static Word zero(IRType type);

  /// Such as `i64 %v1`.
  std::string typed() const {
    return type.spell() + " " + attributes.str() + text;
  }

  IRType type;
  std::string text;
  /// Of a parameter or an argument. Empty, or ends in a space.
  StringRef attributes;
};

/// Memory of one class is never memory of another.
enum class AliasClass : uint8_t { Any, ArrayHeader, Data };

struct Address {
  Address(Word pointer, AliasClass aliasClass = AliasClass::Any)
      : pointer(std::move(pointer)), aliasClass(aliasClass) {}

  Word pointer;
  AliasClass aliasClass;
};

/// `@"name"`, whatever bytes the name has.
std::string globalName(const Twine &name);

/// An array of bytes, with its type.
std::string spellBytes(StringRef bytes);

class ModuleWriter {
public:
  /// Adds a line, unless the global of that name has one.
  void declare(StringRef name, const Twine &line);
  bool isDeclared(StringRef name) const { return declared.contains(name); }
  /// A name for something that the lowering makes up. No symbol has it.
  std::string freshName(StringRef role);
  Word string(StringRef bytes);
  Word runtime(RuntimeFunction function);

  size_t size() const { return globals.size() + functions.size(); }
  std::string finish() const;

  /// Those of every function that is defined.
  std::string attributes = "nounwind";

private:
  friend class FunctionWriter;

  std::string globals, functions;
  llvm::StringSet<> declared;
  llvm::StringMap<Word> strings;
  uint32_t numNames = 0;
};

class FunctionWriter {
public:
  explicit FunctionWriter(ModuleWriter &module)
      : module(module), current(addBlock()) {}

  /// Adds the function to the module. `linkage` is empty, or ends in a space.
  /// Only the type and the attributes of `result` count.
  void finish(StringRef linkage, const Twine &name, const Word &result = {});
  Word addParameter(IRType type, StringRef attributes = "");

  struct Block {
    struct Phi {
      Word word;
      std::string incoming;
    };

    std::string label, code;
    SmallVector<Phi, 0> phis;
    bool isReached = false;
  };
  Block *addBlock();
  /// All come before the first jump to the block.
  Word addPhi(Block *block, IRType type);
  void jump(Block *target, ArrayRef<Word> arguments = {});
  void branch(const Word &condition, Block *ifTrue, Block *ifFalse);
  /// The arm goes on to what is written next.
  void when(const Word &condition, function_ref<void()> arm);
  /// Runs `body` for each index from 0 up to `count`.
  void repeat(const Word &count, function_ref<void(const Word &)> body);
  void ret(const Word &result = {});
  void trap(StringRef reason);
  void trapIf(const Word &condition, StringRef reason);

  void emit(const Twine &instruction);
  Word emit(IRType type, const Twine &instruction);
  Word binary(StringRef operation, const Word &x, const Word &y);
  /// `predicate` is such as `icmp eq`.
  Word compare(StringRef predicate, const Word &x, const Word &y);
  Word select(const Word &condition, const Word &ifTrue, const Word &ifFalse);
  Word extractLane(const Word &vector, const Word &index);
  Word insertLane(const Word &vector, const Word &lane, const Word &index);
  /// These do nothing to a word that has the type.
  Word cast(StringRef operation, const Word &word, IRType type);
  Word resize(const Word &word, IRType type, bool isSigned = false);
  /// Between a word and the integer that its bytes in memory are.
  Word toBits(const Word &word);
  Word fromBits(const Word &bits, IRType type);

  Word call(const Word &result, const Word &callee, ArrayRef<Word> arguments);
  /// Declares the callee too.
  Word callExternal(IRType result, const Twine &name, ArrayRef<Word> arguments,
                    StringRef attributes = "");
  Word callRuntime(RuntimeFunction function, ArrayRef<Word> arguments);

  /// It lasts as long as the call.
  Word stackSlot(uint32_t size, uint32_t alignment);
  Word offset(const Word &pointer, int64_t bytes);
  Word element(const Word &pointer, const Word &index, uint32_t stride);
  Word alignUp(const Word &size, uint32_t alignment);
  Word loadWord(IRType type, const Address &address, uint32_t alignment = 8);
  void storeWord(const Word &word, const Address &address,
                 uint32_t alignment = 8);
  void moveBytes(const Word &to, const Word &from, const Word &size);

  ModuleWriter &module;

private:
  Word freshWord(IRType type) {
    return {type, "%v" + std::to_string(numNames++)};
  }

  std::deque<Block> blocks;
  SmallVector<Word> parameters;
  std::string slots;
  /// Checks with one message share a block.
  llvm::StringMap<Block *> traps;
  uint32_t numNames = 0;

public:
  Block *current;
};

/// The builtin may be on vectors. It gives a value and perhaps a flag, or
/// nothing if it is not supported.
SmallVector<Word, 2> emitBuiltin(FunctionWriter &writer, TypedBuiltin builtin,
                                 ArrayRef<Word> operands);

} // namespace witness::lower

#endif // WITNESS_LIB_LOWER_IRWRITER_H
