// Turns the instructions of a body into operations on registers.

#ifndef WITNESS_LIB_EVAL_INTERPRETER_ROUTINEDECODER_H
#define WITNESS_LIB_EVAL_INTERPRETER_ROUTINEDECODER_H

#include "Loader.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/Twine.h"

namespace witness {

/// Value `n` has register `n`, unless it is the same as an earlier one. What
/// cannot run becomes an operation that says so, if it is ever reached.
class RoutineDecoder {
public:
  RoutineDecoder(Loader &loader, const Body &body, const Generics &generics,
                 Routine &routine)
      : loader(loader), context(loader.context), body(body), generics(generics),
        routine(routine), isUsed(body.values.size()) {}

  void run();

private:
  llvm::BitVector findDoomedBlocks() const;
  void decodeInstruction(const PhraseView &phrase);
  // Each of these says whether the opcode is one of its own.
  bool decodeValue(const PhraseView &phrase);
  bool decodeMemory(const PhraseView &phrase);
  bool decodeCall(const PhraseView &phrase);
  bool decodeTerminator(const PhraseView &phrase);
  void decodeField(const PhraseView &phrase);
  void checkConstruction(const PhraseView &phrase);
  void decodeCast(const PhraseView &phrase, Code code);
  void decodeMetatype(const PhraseView &phrase);
  void decodeSelect(const PhraseView &phrase, uint32_t subject);
  void decodeSwitch(const PhraseView &phrase, uint32_t subject);
  void decodeWitnessFunction(const PhraseView &phrase);
  bool captureIndirectArguments(const PhraseView &phrase);
  void decodeBuiltin(const PhraseView &phrase);
  bool decodeVectorBuiltin(StringRef name, const PhraseView &phrase);

  RoutineOp &emit(Code code, ArrayRef<uint32_t> operands, uint32_t index = 0);
  /// Gives the last operation a register of its own, and returns that.
  uint32_t intoTemporary();
  void addEdges(RoutineOp &op, const PhraseView &phrase);
  void emitUnsupported(const llvm::Twine &reason);
  void define(Datum constant, unsigned result = 0);
  void alias(uint32_t source, unsigned result = 0);
  uint32_t addRegister(Datum initial = {});
  uint32_t use(ValueId value);
  uint32_t operand(size_t n) {
    return n < values.size() ? values[n] : undefined;
  }
  uint32_t caseName(NameId member);
  bool mentionsDynamicSelf(TypeId type) const;
  static bool isTrackedAccess(const PhraseView &beginAccess) {
    return beginAccess.has(Flag::Dynamic) &&
           !beginAccess.has(Flag::NoNestedConflict);
  }
  TypeId instantiate(TypeId written) {
    return loader.types.instantiate(written, generics);
  }
  template <typename T>
  llvm::MutableArrayRef<T> keep(ArrayRef<T> elements) {
    T *kept = loader.allocator.Allocate<T>(elements.size());
    std::uninitialized_copy(elements.begin(), elements.end(), kept);
    return {kept, elements.size()};
  }

  Loader &loader;
  Context &context;
  const Body &body;
  const Generics &generics;
  Routine &routine;
  std::vector<uint32_t> registerOf;
  /// The values whose register some operation has been told.
  llvm::BitVector isUsed;
  /// The results of `begin_access` whose `end_access` is an operation.
  llvm::DenseSet<uint64_t> trackedAccesses;
  /// A register that is never set, and one that is never read.
  uint32_t undefined = 0, discarded = 0;

  // The instruction that is being decoded, and the registers of its operands.
  const Instruction *instruction = nullptr;
  SmallVector<uint32_t, 8> values;
  bool isDoomed = false;
};

} // namespace witness

#endif // WITNESS_LIB_EVAL_INTERPRETER_ROUTINEDECODER_H
