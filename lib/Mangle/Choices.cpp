// The immediates that are one of a few spellings, and the words for each.

#include "Rules.h"

namespace witness::mangle {

/// `p` stands for the storage itself.
constexpr Choice accessors[] = {
    {"g", "getter"},
    {"s", "setter"},
    {"M", "modify"},
    {"r", "read"},
    {"p", ""},
    {"G", "getter"},
    {"i", "init"},
    {"w", "willset"},
    {"W", "didset"},
    {"x", "modify2"},
    {"y", "read2"},
    {"b", "borrow"},
    {"z", "mutate"},
    {"m", "materializeForSet"},
    {"au", "unsafeMutableAddressor"},
    {"aO", "owningMutableAddressor"},
    {"ao", "nativeOwningMutableAddressor"},
    {"aP", "nativePinningMutableAddressor"},
    {"lu", "unsafeAddressor"},
    {"lO", "owningAddressor"},
    {"lo", "nativeOwningAddressor"},
    {"lp", "nativePinningAddressor"},
};

constexpr Choice fixities[] = {
    {"i", "infix"},
    {"p", "prefix"},
    {"P", "postfix"},
};

constexpr Choice allocations[] = {
    {"C", "__allocating_"},
    {"c", ""},
};

constexpr Choice derivativeKinds[] = {
    {"f", "forward-mode derivative"},
    {"r", "reverse-mode derivative"},
    {"d", "differential"},
    {"p", "pullback"},
};

constexpr Choice witnessKinds[] = {
    {"f", "forward-mode"},
    {"r", "reverse-mode"},
    {"d", "normal"},
    {"l", "linear"},
};

constexpr Choice representations[] = {
    {"t", "@thin "},
    {"T", "@thick "},
    {"o", "@objc_metatype "},
};

constexpr Choice outlinedKinds[] = {
    {"r", "read-only object"},
    {"", "variable"},
};

constexpr Choice errorFlags[] = {
    {"_", ""},
    {"0_", " nonzero on error"},
    {"1_", " zero on error"},
};

constexpr Choice serializedFlags[] = {
    {"q", ", serialized"},
    {"", ""},
};

constexpr Choice valueWitnesses[] = {
    {"al", "allocateBuffer"},
    {"ca", "assignWithCopy"},
    {"ta", "assignWithTake"},
    {"de", "deallocateBuffer"},
    {"xx", "destroy"},
    {"XX", "destroyBuffer"},
    {"Xx", "destroyArray"},
    {"CP", "initializeBufferWithCopyOfBuffer"},
    {"Cp", "initializeBufferWithCopy"},
    {"cp", "initializeWithCopy"},
    {"TK", "initializeBufferWithTakeOfBuffer"},
    {"Tk", "initializeBufferWithTake"},
    {"tk", "initializeWithTake"},
    {"pr", "projectBuffer"},
    {"xs", "storeExtraInhabitant"},
    {"xg", "getExtraInhabitantIndex"},
    {"Cc", "initializeArrayWithCopy"},
    {"Tt", "initializeArrayWithTakeFrontToBack"},
    {"tT", "initializeArrayWithTakeBackToFront"},
    {"ug", "getEnumTag"},
    {"up", "destructiveProjectEnumData"},
    {"ui", "destructiveInjectEnumTag"},
    {"et", "getEnumTagSinglePayload"},
    {"st", "storeEnumTagSinglePayload"},
};

llvm::ArrayRef<Choice> getChoices(Operand operand) {
  switch (operand) {
  case Operand::Accessor:
    return accessors;
  case Operand::Fixity:
    return fixities;
  case Operand::Allocation:
    return allocations;
  case Operand::DerivativeKind:
    return derivativeKinds;
  case Operand::WitnessKind:
    return witnessKinds;
  case Operand::Representation:
    return representations;
  case Operand::OutlinedKind:
    return outlinedKinds;
  case Operand::ErrorFlag:
    return errorFlags;
  case Operand::Serialized:
    return serializedFlags;
  case Operand::ValueWitness:
    return valueWitnesses;
  default:
    return {};
  }
}

} // namespace witness::mangle
