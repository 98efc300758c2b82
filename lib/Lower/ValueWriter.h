// Writes one function in terms of values that have a layout.

#ifndef WITNESS_LIB_LOWER_VALUEWRITER_H
#define WITNESS_LIB_LOWER_VALUEWRITER_H

#include "Leaves.h"

namespace witness::lower {

class ModuleLowering;

/// A word for each leaf of the layout.
struct NativeValue {
  const MemoryLayout *layout = nullptr;
  SmallVector<Word, 2> words;
};
using NativeValues = SmallVector<NativeValue, 4>;

/// What a function takes and gives. docs/lowering.md has the convention. The
/// context and the error come last, so that a function may be called through a
/// type that has them although its own has not.
struct NativeSignature {
  SmallVector<const MemoryLayout *, 4> arguments;
  const MemoryLayout *result;
  /// Null unless it throws. Its value is then (result, error, whether it
  /// threw).
  const MemoryLayout *error = nullptr;
  bool hasContext = false;
};

/// After a failure its methods still give values, but the code is worthless.
class ValueWriter : public FunctionWriter {
public:
  explicit ValueWriter(ModuleLowering &parent);

  /// Keeps the first reason.
  void fail(const Twine &reason);
  ArrayRef<Leaf> leavesOf(const MemoryLayout &layout);
  /// Fails unless there can be values of the layout.
  void require(const MemoryLayout &layout) { std::ignore = leavesOf(layout); }

  NativeValue zero(const MemoryLayout &layout) { return assemble(layout, {}); }
  /// These give other layouts to the same bytes. Those that are missing are 0.
  NativeValue slice(const NativeValue &value, uint32_t offset,
                    const MemoryLayout &layout);
  NativeValue reshape(const NativeValue &value, const MemoryLayout &layout) {
    return slice(value, 0, layout);
  }
  NativeValue valueOf(const Word &word, const MemoryLayout &layout);
  Word wordOf(const NativeValue &value, IRType type, uint32_t offset = 0);

  /// A field, or the payload of a case.
  MemoryLayout::Field fieldOf(const MemoryLayout &layout, uint32_t index);
  NativeValue part(const NativeValue &whole, uint32_t index);
  NativeValue compose(const MemoryLayout &layout, ArrayRef<NativeValue> parts);
  NativeValue record(ArrayRef<NativeValue> parts);
  NativeValue makeCase(const MemoryLayout &layout, uint32_t index,
                       const NativeValue *payload);
  Word isCase(const NativeValue &value, uint32_t index);
  void injectCase(const MemoryLayout &layout, uint32_t index,
                  const Address &address);

  Word stackSlot(const MemoryLayout &layout) {
    return FunctionWriter::stackSlot(layout.size, layout.alignment);
  }
  Word spill(const NativeValue &value);
  NativeValue load(const MemoryLayout &layout, const Address &address);
  void store(const NativeValue &value, const Address &address);

  /// Calls the function `action` with each reference in the value.
  void visit(const NativeValue &value, const Word &action);
  void visitAt(const MemoryLayout &layout, const Address &address,
               const Word &action);
  void retain(const NativeValue &value) {
    visit(value, module.runtime(RuntimeFunction::Retain));
  }
  void release(const NativeValue &value) {
    visit(value, module.runtime(RuntimeFunction::Release));
  }

  /// An object with room for the contents, which it destroys.
  Word allocateBox(const MemoryLayout &contents);
  Word contentsOf(const Word &object) {
    return offset(object, MemoryLayouts::headerSize);
  }
  /// The descriptor of an object that is not Swift's.
  Word dynamicTypeOf(const Word &object);
  Word sizeOfObjects(const Word &descriptor);
  Word countOf(const Word &array);
  Word elementsOf(const Word &array);

  /// Adds the parameters of the function that is being written.
  NativeValues receive(const NativeSignature &signature);
  void give(const NativeValue &result);
  void define(StringRef linkage, const Twine &name);
  NativeValue call(const Word &entry, const NativeSignature &signature,
                   ArrayRef<NativeValue> arguments,
                   const Word &context = Word::zero(pointerType));
  using FunctionWriter::call;

  ModuleLowering &parent;
  MemoryLayouts &layouts;
  std::string failure;
  /// The last parameter, if the signature has one for it.
  Word ownContext;

private:
  /// A word at an offset, which may lie outside of the value that is made.
  using Piece = std::pair<int64_t, const Word *>;

  void addPieces(const NativeValue &value, int64_t offset,
                 SmallVectorImpl<Piece> &pieces);
  Word assemble(IRType type, int64_t offset, ArrayRef<Piece> pieces);
  NativeValue assemble(const MemoryLayout &layout, ArrayRef<Piece> pieces);
  /// The type of the one word that is returned, or void.
  Word directResultOf(const MemoryLayout &layout);
  bool isReturnedIndirectly(const MemoryLayout &layout);
  NativeValue fill(const MemoryLayout &layout,
                   function_ref<Word(const Leaf &)> passed);

  const MemoryLayout *ownResult = nullptr;
  Word resultAddress, errorAddress;
};

} // namespace witness::lower

#endif // WITNESS_LIB_LOWER_VALUEWRITER_H
