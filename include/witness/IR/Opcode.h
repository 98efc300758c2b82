// The opcodes of SIL and what Opcodes.def says about each.

#ifndef WITNESS_IR_OPCODE_H
#define WITNESS_IR_OPCODE_H

#include "witness/IR/Phrase.h"
#include "witness/Support/LLVM.h"

namespace witness {

enum class Opcode : uint16_t {
#define OPCODE(Id, ...) Id,
#include "witness/IR/Opcodes.def"
  /// An opcode that is not in the table. Its mnemonic begins the shape.
  Unknown,
};
inline constexpr unsigned numKnownOpcodes = unsigned(Opcode::Unknown);

/// How many results an instruction has, and where their type comes from.
enum class ResultRule : uint8_t {
  None,
  Terminator, ///< None either, and the instruction ends its block.
  Any,        ///< Any number of results.
  // The rest have one result.
  One,         ///< The rule, if one is known, is particular to the opcode.
  FirstType,   ///< The first `$T`.
  LastType,    ///< The last `$T`.
  TypeAddress, ///< The address of the first `$T`.
  SymbolType,  ///< The type after the symbol.
  Operand,     ///< The type of the first value.
  Pointee,     ///< What the first value is the address of.
};

struct OpcodeInfo {
  StringRef mnemonic;
  ResultRule results;
  /// The operands, in the notation that Opcodes.def describes.
  StringRef syntax;

  bool isTerminator() const { return results == ResultRule::Terminator; }
  bool allowsResults(size_t count) const;
};

const OpcodeInfo &infoOf(Opcode opcode);

/// Whether types without a `$` stand first, and after `to` and `for`.
bool takesFormalTypes(Opcode opcode);

/// Whether an instruction may be written in this shape.
bool matchesSyntax(Opcode opcode, StringRef shapeText);

/// An unknown instruction's shape starts with its mnemonic. These two take that
/// off and put it back.
std::pair<StringRef, StringRef> splitMnemonic(StringRef shapeText);
std::string joinMnemonic(StringRef mnemonic, StringRef shapeText);

/// The mnemonic that `misspelled` most likely stands for, or an empty string.
StringRef suggestMnemonic(StringRef misspelled);

} // namespace witness

#endif // WITNESS_IR_OPCODE_H
